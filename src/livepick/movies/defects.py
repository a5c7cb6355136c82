"""Finding a detector's bad pixels in the sum of a movie, and covering them."""

from dataclasses import dataclass

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.movies.robust import level_and_spread

SIGMAS = 6
LINE_NEIGHBOURS = 15
LINE_RATIO = 2.0


@dataclass(frozen=True)
class Repair:
    """Each bad pixel takes the value of a good one nearby, which keeps the noise even."""

    bad: Array  # flat indices
    donors: Array

    def apply(self, image: Array) -> None:
        image.put(self.bad, image.take(self.donors))


def find_defects(total: Array) -> Array:
    """Hot and dead pixels, rows and columns of `total`, an unaligned float32 sum."""
    excess = cv2.medianBlur(total, 5)
    np.subtract(total, excess, out=excess)
    level, sigma = level_and_spread(total)[0], level_and_spread(excess)[1]
    if not sigma:
        return np.zeros(total.shape, bool)
    counted = level > 0 and np.mean(total[::16] < 0) < 0.01
    # Few counts have a longer upper tail than a Gaussian; sigma² / level is one electron.
    skew = SIGMAS * sigma**2 / level if counted else 0
    bad: Array = excess > SIGMAS * sigma + skew
    bad |= excess < -SIGMAS * sigma
    if counted:
        if level > 4 * sigma:  # so many electrons that none at all is no accident
            bad |= (total == 0) & (excess < -4 * sigma)
        bad[_odd_lines(total.mean(axis=1), sigma / np.sqrt(total.shape[1]))] = True
        bad[:, _odd_lines(total.mean(axis=0), sigma / np.sqrt(total.shape[0]))] = True
    return bad


def plan_repair(bad: Array, rng: np.random.Generator) -> Repair:
    """Donors are drawn from a square that widens until it holds a good pixel."""
    indices = np.flatnonzero(bad)
    donors = indices.copy()
    pending = np.arange(len(indices))
    reach = 2.0
    while pending.size and reach < 100 * max(bad.shape):
        span = min(int(reach), max(bad.shape))
        y, x = (
            np.clip(position + rng.integers(-span, span + 1, pending.size), 0, side - 1)
            for position, side in zip(
                np.unravel_index(indices[pending], bad.shape), bad.shape, strict=True
            )
        )
        good = ~bad[y, x]
        donors[pending[good]] = (y * bad.shape[1] + x)[good]
        pending = pending[~good]
        reach *= 1.3
    return Repair(indices, donors)


def _odd_lines(means: Array, sigma: float) -> Array:
    padded = np.pad(means, LINE_NEIGHBOURS // 2, mode="reflect")
    usual = np.median(np.lib.stride_tricks.sliding_window_view(padded, LINE_NEIGHBOURS), axis=1)
    far = (means * LINE_RATIO < usual) | (means > usual * LINE_RATIO)
    odd: Array = far & (np.abs(means - usual) > SIGMAS * sigma)
    return odd
