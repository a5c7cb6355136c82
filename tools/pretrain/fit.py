"""Fits the untaught picker's network on simulated scenes and writes its weights.

Usage: python tools/pretrain/fit.py src/livepick/picking/harmonic/untaught.npz
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from molecules import random_views
from numpy.lib.stride_tricks import sliding_window_view
from scenes import SIDE, random_scene
from scipy.special import expit

from livepick.picking.harmonic import network as net
from livepick.picking.spacing import nearest

CHANNELS, STEM_CHANNELS, CONTEXT, OUTPUTS = 32, 16, 48, 5
BATCH = 6
PRESENCE_WEIGHT = 0.04
REACH = 0.28  # a cell answers for a centre within this many diameters
CELLS = np.mgrid[: SIDE // net.CELL, : SIDE // net.CELL][::-1].transpose(1, 2, 0)

Weights = dict[str, np.ndarray]
Example = tuple[np.ndarray, np.ndarray, np.ndarray]  # detail, shading, wanted outputs


def make_example(rng: np.random.Generator, views: np.ndarray) -> Example:
    scene = random_scene(rng, views)
    points = (CELLS.reshape(-1, 2) + 0.5) * net.CELL - 0.5
    index = nearest(points, scene.centres, REACH * net.SPAN)[1]
    near = index >= 0
    wanted = np.zeros((len(points), OUTPUTS))
    wanted[:, net.CENTRE] = near
    wanted[near, net.OFFSET] = (scene.centres[index[near]] - points[near]) / net.CELL
    wanted[:, net.SIZE] = np.log(scene.size)
    wanted[:, net.JUNK] = scene.junk.ravel()
    parts = *net.normalise(scene.pixels), wanted.reshape(*CELLS.shape[:2], OUTPUTS)
    return tuple(part.astype(np.float16) for part in parts)


def examples(rng: np.random.Generator) -> Iterator[Example]:
    """An endless stream. A scene costs as much as a step on it, so each serves several times."""
    molecules = [random_views(rng) for _ in range(200)]
    pool = [make_example(rng, views) for views in molecules * 4]
    while True:
        if rng.random() < 0.25:
            if rng.random() < 0.1:
                molecules[rng.integers(len(molecules))] = random_views(rng)
            pool.append(make_example(rng, molecules[rng.integers(len(molecules))]))
            del pool[:-4000]
        yield turned(rng, pool[rng.integers(len(pool))])


def turned(rng: np.random.Generator, example: Example) -> Example:
    """One of the eight mirror images and right-angle turns."""
    parts = [part.astype(np.float32) for part in example]
    for _ in range(rng.integers(4)):
        parts = [np.rot90(part) for part in parts]
        parts[2][..., net.OFFSET] = parts[2][..., net.OFFSET][..., ::-1] * (1, -1)
    if rng.random() < 0.5:
        parts = [part[:, ::-1] for part in parts]
        parts[2][..., net.OFFSET] *= (-1, 1)
    return tuple(np.ascontiguousarray(part) for part in parts)


def initial_weights(rng: np.random.Generator) -> Weights:
    def draw(inputs: int, outputs: int, gain: float) -> np.ndarray:
        return rng.normal(0, gain / np.sqrt(inputs), (inputs, outputs))

    weights = {
        "stem": draw(net.STEM**2, STEM_CHANNELS, 1),
        "stem_bias": np.zeros(STEM_CHANNELS),
        "merge": draw(4 * STEM_CHANNELS, CHANNELS, 1),
        "shading": rng.normal(0, 0.2, CHANNELS),
        "head": draw(CHANNELS, OUTPUTS, 0.1),
        "head_bias": np.array([-2.5, 0, 0, 0, -3]),
        "presence": np.zeros(CONTEXT),
    }
    for layer in range(len(net.DILATIONS)):
        weights[f"filters{layer}"] = draw(9 * CHANNELS, CHANNELS, 0.5)
        weights[f"context{layer}"] = draw(CONTEXT + CHANNELS + 3 * net.OCTAVES + 1, CONTEXT, 0.5)
        weights[f"gain{layer}"] = draw(CONTEXT, CHANNELS, 0.1)
        weights[f"shift{layer}"] = draw(CONTEXT, CHANNELS, 0.1)
        weights[f"bias{layer}"] = np.zeros(CHANNELS)
    return {name: value.astype(np.float32) for name, value in weights.items()}


def loss_and_slope(outputs: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per output channel the mean loss, and its derivative by the outputs.

    Cross-entropy for centres and junk; squared error, near centres only, for offsets and size.
    """
    slope = outputs - wanted
    loss = slope**2 / 2
    weight = wanted[..., net.CENTRE, None] * np.array([0, 1, 1, 8, 0], np.float32)
    for channel, importance in ((net.CENTRE, 1), (net.JUNK, 0.25)):
        logit, truth = outputs[..., channel], wanted[..., channel]
        slope[..., channel] = expit(logit) - truth
        loss[..., channel] = np.logaddexp(0, logit) - truth * logit
        weight[..., channel] = importance
    weight /= wanted[..., 0].size
    return (loss * weight).sum(axis=(0, 1)), slope * weight


def gradients(weights: Weights, example: Example) -> tuple[np.ndarray, Weights]:
    """The losses on one example, and by back-propagation the gradient of their sum."""
    detail, shading, wanted = example
    trace: list[net.Layer] = []
    outputs, hidden, presence = net.run(weights, detail, shading, trace)
    loss, slope = loss_and_slope(outputs, wanted)
    patches = net.cell_patches(detail)
    stem = net.stem_features(weights, patches)
    stem, hidden, slope = (a.reshape(shading.size, -1) for a in (stem, hidden, slope))
    present = wanted[..., net.CENTRE].max()
    loss = np.append(loss, PRESENCE_WEIGHT * (np.logaddexp(0, presence) - present * presence))
    doubt = np.float32(PRESENCE_WEIGHT * (expit(presence) - present))
    ones = np.ones(shading.size, np.float32)
    found = {"head": hidden.T @ slope, "head_bias": ones @ slope}
    found["presence"], context_slope = doubt * trace[-1].context, doubt * weights["presence"]
    slope = (slope @ weights["head"].T) * (hidden > 0)
    for layer, dilation in reversed(list(enumerate(net.DILATIONS))):
        active, evidence, context = trace[layer]
        active, filters = active.reshape(shading.size, -1), weights[f"filters{layer}"]
        around = neighbourhoods(slope.reshape(*shading.shape, -1), dilation)
        gain, by_filters = 1 + context @ weights[f"gain{layer}"], adjoint(around.T @ active)
        found[f"filters{layer}"], found[f"bias{layer}"] = by_filters * gain, ones @ slope
        for name, total in (
            (f"shift{layer}", found[f"bias{layer}"]),
            (f"gain{layer}", np.sum(by_filters * filters, axis=0)),
        ):
            found[name] = np.outer(context, total)
            context_slope = context_slope + weights[name] @ total
        context_slope *= 1 - context**2
        found[f"context{layer}"] = np.outer(evidence, context_slope)
        evidence_slope = weights[f"context{layer}"] @ context_slope
        context_slope, mean_slope, _ = np.split(evidence_slope, [CONTEXT, CONTEXT + CHANNELS])
        back = around @ adjoint(filters * gain)
        back += mean_slope / shading.size
        back *= active > 0
        slope += back
    found["shading"], found["merge"] = shading.ravel() @ slope, stem.T @ slope
    slope = ((slope @ weights["merge"].T) * (stem > 0)).reshape(-1, STEM_CHANNELS)
    places = sliding_window_view(patches, (net.STEM, net.STEM), (2, 3))[:, :, ::2, ::2]
    found["stem"] = places.reshape(len(slope), -1).T @ slope
    found["stem_bias"] = np.tile(ones, 4) @ slope
    return loss, found


def neighbourhoods(grid: np.ndarray, dilation: int) -> np.ndarray:
    """A row for each cell, of its 3×3 neighbours' channels."""
    padded = np.pad(grid, ((dilation, dilation), (dilation, dilation), (0, 0)))
    windows = sliding_window_view(padded, (2 * dilation + 1,) * 2, (0, 1))
    return np.moveaxis(windows[..., ::dilation, ::dilation], 2, -1).reshape(-1, 9 * CHANNELS)


def adjoint(filters: np.ndarray) -> np.ndarray:
    """The filters that carry a gradient back through `filters`."""
    return filters.reshape(9, CHANNELS, CHANNELS)[::-1].transpose(0, 2, 1).reshape(-1, CHANNELS)


def orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """The same directions with all singular values near 1, as in the Muon optimiser."""
    values, vectors = np.linalg.eigh(matrix.T @ matrix)
    return matrix @ (vectors / np.sqrt(np.abs(values) + 1e-5 * values[-1] + 1e-20) @ vectors.T)


def fit(
    rng: np.random.Generator, weights: Weights, steps: int, rate: float
) -> Iterator[np.ndarray]:
    """Improve `weights` in place, yielding each step's losses. Muon for matrices, else Adam."""
    stream = examples(rng)
    momentum = {name: np.zeros_like(value) for name, value in weights.items()}
    power = {name: np.zeros_like(value) for name, value in weights.items()}
    for step in range(1, steps + 1):
        losses, found = zip(*(gradients(weights, next(stream)) for _ in range(BATCH)), strict=True)
        pace = rate * min(step / 50, 1, 1.4 * (1 - step / steps) + 0.01)
        for name, value in weights.items():
            gradient = sum(one[name] for one in found)
            momentum[name] += 0.08 * (gradient - momentum[name])
            if name.startswith(("stem", "merge", "filters")) and value.ndim == 2:
                value -= pace * (orthogonalised(momentum[name] + 0.08 * gradient) + 0.02 * value)
            else:
                power[name] += max(0.01, 1 / step) * (gradient**2 - power[name])
                value -= 0.15 * pace * momentum[name] / np.sqrt(power[name] + 1e-16)
        yield np.mean(losses, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--rate", type=float, default=0.015)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--start", type=Path, help="weights to go on from")
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    weights = dict(np.load(args.start)) if args.start else initial_weights(rng)
    recent = []
    for step, loss in enumerate(fit(rng, weights, args.steps, args.rate), 1):
        recent.append(loss)
        if step % 250 == 0 or step == args.steps:
            print(step, np.mean(recent, axis=0).round(4), flush=True)
            recent.clear()
            np.savez(args.out, **weights)


if __name__ == "__main__":
    main()
