"""The cascade's compiled loops.

The last axis of each array runs over points and is the innermost loop, which the compiler turns
into vector instructions.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from livepick.arrays import Array

Kernel = TypeVar("Kernel", bound=Callable[..., None])


def _compiled(function: Kernel) -> Kernel:
    return cast(Kernel, numba.njit(cache=True, fastmath=True, error_model="numpy")(function))


@_compiled
def gather(pixels: Array, centres: Array, offsets: Array, patches: Array) -> None:
    for k in range(len(offsets)):
        for p in range(len(centres)):
            patches[k, p] = pixels[np.uint64(centres[p] + offsets[k])]


@_compiled
def cell_means(patches: Array, cells: Array, pixels: Array, weights: Array, out: Array) -> None:
    out.fill(0)
    for k in range(len(weights)):
        target, source, weight = out[cells[k]], patches[pixels[k]], weights[k]
        for p in range(len(target)):
            target[p] += weight * np.float32(source[p])


@_compiled
def ring_histograms(
    patches: Array, orbit_ends: Array, rings: Array, orbits: Array, weights: Array, out: Array
) -> None:
    """`out` is (rings, grey levels less the last, points)."""
    points = patches.shape[1]
    counts = np.empty((len(orbit_ends), points), np.uint8)
    out.fill(0)
    for level in range(out.shape[1]):
        counts.fill(0)
        orbit, grey = 0, np.uint8(level)
        for k in range(len(patches)):
            orbit += k == orbit_ends[orbit]
            count, source = counts[orbit], patches[k]
            for p in range(points):
                count[p] += source[p] == grey
        for k in range(len(weights)):
            target, count, weight = out[rings[k], level], counts[orbits[k]], weights[k]
            for p in range(points):
                target[p] += weight * np.float32(count[p])


@_compiled
def _correlate(first: Array, second: Array, shift: int, out: Array) -> None:
    """Mean over s of first[s] · second[s + shift], around the circle."""
    sectors = len(first)
    weight = np.float32(1 / sectors)
    for p in range(len(out)):
        out[p] = 0
    for s in range(sectors):
        one, other = first[s], second[s + shift - (sectors if s + shift >= sectors else 0)]
        for p in range(len(out)):
            out[p] += weight * one[p] * other[p]


@_compiled
def ring_correlations(cells: Array, pairs: Array, out: Array) -> None:
    sectors = cells.shape[1]
    for n in range(len(pairs)):
        for shift in range(sectors):
            _correlate(cells[pairs[n, 0]], cells[pairs[n, 1]], shift, out[n * sectors + shift])


@_compiled
def sector_correlations(cells: Array, out: Array) -> None:
    """Per offset, the mean and autocorrelation of the Pearson correlations between sectors."""
    rings, sectors, points = cells.shape
    profiles = np.empty((sectors, rings, points), np.float32)
    pearson = np.empty((sectors, points), np.float32)
    means, powers = np.empty(points, np.float32), np.empty(points, np.float32)
    for s in range(sectors):
        means.fill(0)
        for r in range(rings):
            for p in range(points):
                means[p] += cells[r, s, p] * np.float32(1 / rings)
        for r in range(rings):
            for p in range(points):
                profiles[s, r, p] = cells[r, s, p] - means[p]
        _correlate(profiles[s], profiles[s], sectors - sectors, powers)
        for p in range(points):
            powers[p] = np.float32(1) / np.sqrt(powers[p] + np.float32(1e-6))
        for r in range(rings):
            for p in range(points):
                profiles[s, r, p] *= powers[p]
    for offset in range(1, sectors // 2 + 1):
        row = (offset - 1) * (sectors // 2 + 2)
        out[row].fill(0)
        for s in range(sectors):
            _correlate(profiles[s], profiles[(s + offset) % sectors], sectors - sectors, pearson[s])
            for p in range(points):
                out[row, p] += pearson[s, p] * np.float32(1 / sectors)
        for shift in range(sectors // 2 + 1):
            _correlate(pearson, pearson, shift, out[row + 1 + shift])


@_compiled
def count_levels(levels: Array, weights: Array, out: Array) -> None:
    """Add each vector's `weights` (one per classifier) to `out[feature, its level]`."""
    for f in range(len(levels)):
        for p in range(len(weights)):
            target, source = out[f, levels[f, p]], weights[p]
            for m in range(len(source)):
                target[m] += source[m]


@_compiled
def sum_tables(levels: Array, table: Array, out: Array) -> None:
    """Add `table[feature, its level]` over all features to each point's row of `out`."""
    for f in range(len(levels)):
        for p in range(len(out)):
            target, source = out[p], table[f, levels[f, p]]
            for m in range(len(source)):
                target[m] += source[m]


@_compiled
def sum_four(levels: Array, table: Array, out: Array) -> None:
    """`sum_tables` for four columns, which fit in registers. `out` is (4, points)."""
    for p in range(out.shape[1]):
        a = b = c = d = np.float32(0)
        for f in range(len(levels)):
            level = levels[f, p]
            a += table[f, level, 0]
            b += table[f, level, 1]
            c += table[f, level, 2]
            d += table[f, level, 3]
        out[0, p], out[1, p], out[2, p], out[3, p] = a, b, c, d


@_compiled
def quantise(features: Array, low: Array, gain: Array, top: int, out: Array) -> None:
    for f in range(len(features)):
        source, target, shift, factor = features[f], out[f], low[f], gain[f]
        for p in range(len(source)):
            level = min(max((source[p] - shift) * factor, np.float32(0)), np.float32(top))
            target[p] = np.int32(level)
