"""Finding the way in which a gain reference fits a movie, from the pattern in the movie's sum."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from livepick.arrays import Array
from livepick.movies.robust import level_and_spread

WINDOW = 768  # side of the central square that is compared
SCALES = 5
EVIDENCE = 12.0  # log-likelihood by which the data must overrule the gain as given
OUTLIER_SIGMAS = 6


@dataclass(frozen=True)
class GainFit:
    """Clockwise quarter turns, then a flip of the rows: RELION's --gain_rot and --gain_flip 1."""

    turns: int = 0
    flipped: bool = False
    reciprocal: bool = False

    def orient(self, image: Array) -> Array:
        turned = np.rot90(image, -self.turns)
        return turned[::-1] if self.flipped else turned

    def multiplier(self, gain: Array) -> Array:
        """What to multiply each frame by; 0 where the gain marks a defect."""
        oriented = np.array(self.orient(gain), np.float32, order="C")
        usable = np.isfinite(oriented) & (oriented > 0)
        oriented[~usable] = 0
        return np.reciprocal(oriented, out=oriented, where=usable) if self.reciprocal else oriented

    def __str__(self) -> str:
        steps = [
            f"turned {90 * self.turns}° clockwise" * bool(self.turns),
            "flipped upside down" * self.flipped,
            "inverted" * self.reciprocal,
        ]
        return ", then ".join(filter(None, steps)) or "used as given"


def fit_gain(total: Array, gain: Array, reciprocal: bool = False) -> GainFit | None:
    """The orientation under which `gain` best flattens `total`, a sum of uncorrected frames.

    `reciprocal` is the convention to assume where the data cannot tell. None means that the sum
    is flatter without the gain: it is already corrected, or from another detector.
    """
    level, spread = level_and_spread(_centre(total))
    if level <= 0:  # not counts
        return None
    margin = OUTLIER_SIGMAS * spread
    observed = _centre(total).clip(level - margin, level + margin) / level

    fits = [
        GainFit(turns, flipped, inverse)
        for inverse, flipped, turns in product(
            (reciprocal, not reciprocal), (False, True), range(4)
        )
        if GainFit(turns).orient(gain).shape == total.shape
    ]
    misfits = [_misfit(observed - _response(fit, gain)) for fit in fits]
    best = int(np.argmin(misfits))
    if misfits[best] > _misfit(observed) + EVIDENCE:
        return None
    return fits[best if misfits[best] < misfits[0] - EVIDENCE else 0]


def _centre(image: Array) -> Array:
    top, left = (max(side - WINDOW, 0) // 2 for side in image.shape)
    return image[top : top + WINDOW, left : left + WINDOW]


def _response(fit: GainFit, gain: Array) -> Array:
    """The relative counts that even illumination would give."""
    multiplier = GainFit(reciprocal=fit.reciprocal).multiplier(_centre(fit.orient(gain)))
    usable = multiplier > 0
    typical = np.median(multiplier[usable][::17]) if usable.any() else 1
    response = np.divide(typical, multiplier, out=np.ones_like(multiplier), where=usable)
    return response.clip(0, 4)


def _misfit(residual: Array) -> float:
    """Negative log-likelihood of the differences between neighbours, over several scales.

    Each scale has its own variance, so those that the specimen dominates count for little.
    """
    misfit = 0.0
    for _ in range(SCALES):
        if min(residual.shape) < 2:
            break
        for _axis in range(2):
            first, second = residual[:-1:2], residual[1::2]
            variance = np.square(first - second).mean(dtype=np.float64)
            misfit += first.size / 2 * float(np.log(variance + 1e-12))
            residual = (first + second).T
    return misfit
