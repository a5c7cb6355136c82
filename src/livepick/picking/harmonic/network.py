"""A small convolutional network that finds particles of a given size without any labels.

It looks at an image in which a particle spans SPAN pixels and answers on a grid of cells. Every
layer also sees the mean of the one before over the whole image: that is how it tells what kind of
particle this micrograph holds. tools/pretrain fits the weights, on simulated images only.
"""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from livepick.arrays import Array

SPAN = 16  # pixels per particle diameter
CELL = 4  # pixels per cell
DILATIONS = (1, 1, 2, 4, 1, 2, 1)
STEM = 6  # width of the first layer's filters
OCTAVES = 4
CENTRE, OFFSET, SIZE, JUNK = 0, slice(1, 3), 3, 4  # output channels

_BAND_CELLS = 512  # their neighbourhoods fit the processor's cache


def normalise(pixels: Array) -> tuple[Array, Array]:
    """Detail per pixel and shading per cell, in units of the image's typical detail.

    Both sides of `pixels` must be multiples of CELL.
    """
    rows, columns = pixels.shape
    cells = cv2.resize(pixels, (columns // CELL, rows // CELL), interpolation=cv2.INTER_AREA)
    shading = cv2.GaussianBlur(cells, (0, 0), 1.2 * SPAN / CELL, borderType=cv2.BORDER_REFLECT)
    detail = pixels - cv2.resize(shading, (columns, rows), interpolation=cv2.INTER_LINEAR)
    sample = np.abs(detail[1::3, 1::3])
    unit = max(1.2 * float(np.quantile(sample, 0.6)), 0.05 * float(sample.mean()), 1e-3)
    shading -= np.median(shading)
    return 2 * np.arcsinh(detail / (2 * unit)), np.arcsinh(shading / unit)


def neighbourhoods(grid: Array, dilation: int) -> Array:
    """A (rows, columns, 3, 3, channels) view of each cell's neighbours, zero past the border."""
    rows, columns, channels = grid.shape
    padded = np.zeros((rows + 2 * dilation, columns + 2 * dilation, channels), np.float32)
    padded[dilation:-dilation, dilation:-dilation] = grid
    down, across, deep = padded.strides
    strides = down, across, down * dilation, across * dilation, deep
    return as_strided(padded, (rows, columns, 3, 3, channels), strides, writeable=False)


def stem_patches(detail: Array) -> Array:
    """A (rows, columns, 2, 2, STEM, STEM) view: four overlapping patches for each cell."""
    padded = np.pad(detail, (STEM - 2) // 2)
    down, across = padded.strides
    shape = detail.shape[0] // CELL, detail.shape[1] // CELL, 2, 2, STEM, STEM
    strides = CELL * down, CELL * across, 2 * down, 2 * across, down, across
    return as_strided(padded, shape, strides, writeable=False)


def _multiply(patches: Array, filters: Array) -> Array:
    """Apply (inputs, outputs) filters to a view of patches, copying only a band at a time."""
    rows, columns = patches.shape[:2]
    result = np.empty((rows, patches[0].size // len(filters), filters.shape[1]), np.float32)
    step = max(1, _BAND_CELLS // columns)
    for row in range(0, rows, step):
        band = patches[row : row + step].reshape(-1, len(filters))
        np.matmul(band, filters, out=result[row : row + step].reshape(len(band), -1))
    return result.reshape(rows, columns, -1)


def _mean_cell(grid: Array) -> Array:
    flat = grid.reshape(-1, grid.shape[-1])
    return np.asarray(np.full(len(flat), 1 / len(flat), np.float32) @ flat)


def describe_texture(detail: Array) -> Array:
    """Per octave, how strong the detail is and how far its dark and bright tails reach."""
    summary = []
    for _ in range(OCTAVES):
        coarser = cv2.pyrDown(detail)
        band = detail - cv2.pyrUp(coarser, dstsize=detail.shape[::-1])
        values = np.sort(band[:: 3 if band.size > 50_000 else 1], axis=None)
        levels = values[(np.array([0.04, 0.2, 0.5, 0.8, 0.96]) * values.size).astype(int)]
        dark, low, high, bright = np.abs(levels[[0, 1, 3, 4]] - levels[2]) + 1e-3
        summary += [
            np.log(low + high),
            4 * np.log(dark / bright),
            np.log((dark + bright) / (low + high) / 2),
        ]
        detail = coarser
    return np.array(summary, np.float32)


class Response(NamedTuple):
    outputs: Array  # (rows, columns, channels)
    hidden: Array  # the last hidden layer, likewise
    presence: float  # log-odds that the image holds any particles


class Layer(NamedTuple):
    """What back-propagation needs to know of one layer."""

    active: Array
    filtered: Array
    evidence: Array
    context: Array


def run(
    weights: Mapping[str, Array], detail: Array, shading: Array, trace: list[Layer] | None = None
) -> Response:
    """Apply the network to what `normalise` gave. `trace` collects the layers, for training."""
    state = _multiply(stem_features(weights, detail), weights["merge"])
    state += shading[..., None] * weights["shading"]
    texture, context = describe_texture(detail), np.zeros_like(weights["presence"])
    for layer, dilation in enumerate(DILATIONS):
        active = np.maximum(state, 0)
        evidence = np.concatenate([context, _mean_cell(active), texture, [1]], dtype=np.float32)
        context = np.tanh(evidence @ weights[f"context{layer}"])
        filtered = _multiply(neighbourhoods(active, dilation), weights[f"filters{layer}"])
        if trace is not None:
            trace.append(Layer(active, filtered.copy(), evidence, context))
        filtered *= 1 + context @ weights[f"gain{layer}"]
        state += filtered
        state += context @ weights[f"shift{layer}"] + weights[f"bias{layer}"]
    hidden = np.maximum(state, 0, out=state)
    outputs = _multiply(hidden, weights["head"]) + weights["head_bias"]
    return Response(outputs, hidden, float(context @ weights["presence"]))


def stem_features(weights: Mapping[str, Array], detail: Array) -> Array:
    features = _multiply(stem_patches(detail), weights["stem"])
    features += np.tile(weights["stem_bias"], 4)
    return np.maximum(features, 0, out=features)
