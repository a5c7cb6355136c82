"""Runs a cascade over the grid: every second point first, then all those around the best."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.picking.cascade.features import describe_batches
from livepick.picking.cascade.preprocess import Prepared
from livepick.picking.cascade.stages import EVEN_WEIGHTS, Cascade
from livepick.picking.spacing import suppress

Region = Callable[[Array], Array]  # which of these points, in full pixels, belong to it

_PEAKS_PER_SQUARE_DIAMETER = 2.0  # twice as many as particles can be packed
_NEIGHBOURS = np.mgrid[-1:2, -1:2].reshape(2, -1).T


class Peaks(NamedTuple):
    xy: Array  # in full pixels
    evidence: Array

    def spaced(self, distance_px: float, weights: Array = EVEN_WEIGHTS) -> "Peaks":
        """Best first, less those too near a better one."""
        return self.take(suppress(self.xy, self.evidence @ weights, distance_px))

    def take(self, rows: Array) -> "Peaks":
        return Peaks(self.xy[rows], self.evidence[rows])


def scan(cascade: Cascade, image: Prepared, region: Region | None = None) -> Peaks:
    """The local peaks of merit that pass the votes, in `region` and a narrow rim around it."""
    step = max(1.0, image.diameter * cascade.settings.grid_step)
    peaks = _coarse_peaks(cascade, image, 2 * step, region)
    around = image.inside(peaks[:, None] + step * _NEIGHBOURS)
    evidence = _evidence(cascade, image, around.reshape(-1, 2))
    evidence = evidence.reshape(*around.shape[:2], len(EVEN_WEIGHTS))
    merits = evidence @ EVEN_WEIGHTS
    # The better half of a neighbourhood places and ranks a pick more steadily than its best point.
    shares = np.maximum(merits - np.sort(merits)[:, [len(_NEIGHBOURS) // 2]], 1e-9)[..., None]
    shares /= shares.sum(axis=1, keepdims=True)
    xy = (shares * around).sum(axis=1)
    kept = image.margin(xy) >= cascade.margin
    if cascade.settings.veto and len(xy):
        best = around[np.arange(len(around)), merits.argmax(axis=1)]
        kept &= np.hstack([*map(cascade.passes, describe_batches(image, best, cascade.settings))])
    return Peaks(image.to_full(xy), (shares * evidence).sum(axis=1)).take(kept)


def _evidence(cascade: Cascade, image: Prepared, points: Array) -> Array:
    return cascade.evidence(describe_batches(image, points, cascade.settings))


def grid_points(image: Prepared, step: float) -> Array:
    """(rows, columns, 2) x, y."""
    ys, xs = (np.arange(min(step, side - 1) / 2, side - 0.5, step) for side in image.grey.shape)
    return np.stack(np.meshgrid(xs, ys), axis=-1)


def _coarse_peaks(cascade: Cascade, image: Prepared, step: float, region: Region | None) -> Array:
    grid = grid_points(image, step)
    examined = np.ones(grid.shape[:2], bool)
    if region:  # with a rim, or its edge would make peaks of its own
        within = region(image.to_full(grid.reshape(-1, 2))).reshape(examined.shape)
        examined = cv2.dilate(within.astype(np.uint8), np.ones((5, 5))) > 0
    merits = np.full(examined.shape, -np.inf, np.float32)
    merits[examined] = _evidence(cascade, image, image.inside(grid[examined])) @ EVEN_WEIGHTS
    peaks = examined & (merits >= cv2.dilate(merits, np.ones((3, 3))))
    area = examined.sum() * (step / image.diameter) ** 2
    best = np.argsort(-merits[peaks], kind="stable")[: int(area * _PEAKS_PER_SQUARE_DIAMETER) + 1]
    return np.asarray(grid[peaks][best])
