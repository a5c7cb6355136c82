"""A small convolutional network that finds particles of a given size without any labels.

It looks at an image in which a particle spans SPAN pixels and answers on a grid of cells. Every
layer also sees the mean of the one before over the whole image: that is how it tells what kind of
particle this micrograph holds. tools/pretrain fits the weights, on simulated images only.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from livepick.arrays import Array

SPAN = 16  # pixels per particle diameter
CELL = 4  # pixels per cell
DILATIONS = (1, 1, 2, 4, 1, 2, 1)
STEM = 6  # width of the first layer's filters
PATCH = STEM + 2
PAD = max(DILATIONS)
OCTAVES = 4
CENTRE, OFFSET, SIZE, JUNK = 0, slice(1, 3), 3, 4  # output channels

_BAND_CELLS = 3000  # their neighbourhoods fit the processor's cache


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
    return 2 * _compress(detail / (2 * unit)), _compress(shading / unit)


def _compress(values: Array) -> Array:
    """The inverse hyperbolic sine, several times faster than NumPy's."""
    return np.asarray(np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values))


def _bands(grid: Array) -> Iterator[tuple[int, int]]:
    rows, columns = grid.shape[:2]
    return pairwise([*range(0, rows, max(1, _BAND_CELLS // columns)), rows])


def add_convolution(target: Array, padded: Array, filters: Array, dilation: int) -> None:
    """Add to `target` the 3×3 convolution of a grid that has PAD zeros all round.

    Only a cell's left and right neighbours are copied: those above and below are other rows of
    the same copy.
    """
    columns, channels = target.shape[1:]
    grid = padded[PAD - dilation :, PAD - dilation :]
    down, across, deep = grid.strides
    shape = len(target) + 2 * dilation, columns, 3, channels
    triples = as_strided(grid, shape, (down, across, across * dilation, deep), writeable=False)
    for start, stop in _bands(target):
        band = triples[start : stop + 2 * dilation].reshape(-1, 3 * channels)
        sums = target[start:stop].reshape(-1, channels)
        for row, part in enumerate(filters.reshape(3, -1, channels)):
            sums += band[row * dilation * columns :][: len(sums)] @ part


def cell_patches(detail: Array) -> Array:
    """A (rows, columns, PATCH, PATCH) view of the pixels in and around each cell."""
    padded = np.pad(detail, (PATCH - CELL) // 2)
    return sliding_window_view(padded, (PATCH, PATCH))[::CELL, ::CELL]


def stem_features(weights: Mapping[str, Array], patches: Array) -> Array:
    """Per cell, the first layer's filters at four places within its patch."""
    filters = np.zeros((PATCH, PATCH, 2, 2, len(weights["stem_bias"])), np.float32)
    for y, x in product((0, 1), repeat=2):
        place = filters[2 * y : 2 * y + STEM, 2 * x : 2 * x + STEM, y, x]
        place[:] = weights["stem"].reshape(place.shape)
    features = patches.reshape(-1, PATCH**2) @ filters.reshape(PATCH**2, -1)
    features += np.tile(weights["stem_bias"], 4)
    return np.asarray(np.maximum(features, np.zeros_like(features[0]), out=features))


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
    evidence: Array
    context: Array


def run(
    weights: Mapping[str, Array], detail: Array, shading: Array, trace: list[Layer] | None = None
) -> Response:
    """Apply the network to what `normalise` gave. `trace` collects the layers, for training."""
    (rows, columns), channels = shading.shape, len(weights["shading"])
    state, patches = shading[..., None] * weights["shading"], cell_patches(detail)
    for start, stop in _bands(state):
        merged = stem_features(weights, patches[start:stop]) @ weights["merge"]
        state[start:stop] += merged.reshape(-1, columns, channels)
    padded = np.zeros((rows + 2 * PAD, columns + 2 * PAD, channels), np.float32)
    active, lines = padded[PAD:-PAD, PAD:-PAD], state.reshape(rows, -1)
    texture, context = describe_texture(detail), np.zeros_like(weights["presence"])
    for layer, dilation in enumerate(DILATIONS):
        np.maximum(state, np.zeros_like(state[0]), out=active)  # faster than against a scalar
        total = np.ones(padded.size // channels, np.float32) @ padded.reshape(-1, channels)
        evidence = np.concatenate([context, total / shading.size, texture, [1]], dtype=np.float32)
        context = np.tanh(evidence @ weights[f"context{layer}"])
        if trace is not None:
            trace.append(Layer(active.copy(), evidence, context))
        filters = weights[f"filters{layer}"] * (1 + context @ weights[f"gain{layer}"])
        add_convolution(state, padded, filters, dilation)
        lines += np.tile(context @ weights[f"shift{layer}"] + weights[f"bias{layer}"], columns)
    hidden = np.maximum(state, np.zeros_like(state[0]), out=state)
    outputs = hidden @ weights["head"] + weights["head_bias"]
    return Response(outputs, hidden, float(context @ weights["presence"]))
