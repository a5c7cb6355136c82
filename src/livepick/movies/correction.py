"""Motion correction in two passes over a movie, with one full-size frame in memory at a time.

The first pass keeps the plain sum, which shows the gain's orientation and the bad pixels, and a
small copy of each frame, which shows the drift. The second adds up the corrected frames.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.movies.alignment import estimate_drift
from livepick.movies.defects import Repair, find_defects, plan_repair
from livepick.movies.gain import GainFit, fit_gain
from livepick.movies.pattern import finest_detail, pattern_share, remove_pattern
from livepick.movies.summing import Dose, sum_frames

SMALL_PIXELS = 1200**2  # per small copy
ALL_SMALL_PIXELS = 80_000_000
ABSURD = 1e14  # a pixel value whose square would overflow a float32 sum


@dataclass(frozen=True)
class Movie:
    shape: tuple[int, int]
    count: int
    read: Callable[[int], Array]


@dataclass(frozen=True)
class Detector:
    gain: Array | None = None  # in any orientation
    gain_divides: bool = False  # assumed where the data cannot tell
    defects: Array | None = None  # True for bad pixels, oriented like the frames
    upsampling: int = 1  # frame pixels per side of a gain or defect pixel


@dataclass(frozen=True)
class Corrected:
    pixels: Array
    drift: Array | None  # (n, 2) x and y in pixels of the sum; None if nothing could be aligned
    gain_fit: GainFit | None  # None if no gain was applied


def correct_movie(
    movie: Movie,
    detector: Detector,
    rng: np.random.Generator,
    binning: int = 1,
    dose: Dose | None = None,
) -> Corrected:
    """The sum of the frames, aligned on the first."""
    budget = min(SMALL_PIXELS, ALL_SMALL_PIXELS / movie.count)
    factor = math.ceil(math.sqrt(math.prod(movie.shape) / budget))
    third = max(movie.count // 3, 1)
    total = np.zeros(movie.shape, np.float32)
    small, details = [], {}
    for done, frame in enumerate(_stream(movie), 1):
        total += frame
        small.append(_shrink(frame, factor).copy())
        if done in (third, movie.count - third, movie.count):
            details[done] = finest_detail(_shrink(total, detector.upsampling))
    del frame

    raw_sum = _shrink(total, factor).copy()
    fit, multiplier, repair = _calibrate(total, detector, rng)
    share = 0.0
    if fit is None and movie.count > 1:
        late = details[movie.count] - details[movie.count - third]
        bad = np.array(np.unravel_index(repair.bad, movie.shape)) // detector.upsampling
        share = pattern_share(details[third], late, bad, movie.count / third)
    remove_pattern(small, raw_sum, _shrink(total, factor), share)
    del total, details
    drift = estimate_drift(small)

    positions = np.zeros((movie.count, 2)) if drift is None else drift * factor
    pixels = sum_frames(_stream(movie, multiplier, repair), movie.shape, positions, binning, dose)
    return Corrected(pixels, None if drift is None else positions / binning, fit)


def _stream(
    movie: Movie, multiplier: Array | None = None, repair: Repair | None = None
) -> Iterator[Array]:
    """Each frame as float32, in one buffer that the next overwrites."""
    frame = np.empty(movie.shape, np.float32)
    for index in range(movie.count):
        stored = movie.read(index)
        if stored.dtype.kind == "f" and not -ABSURD < stored.min() <= stored.max() < ABSURD:
            sane = np.abs(stored) < ABSURD  # false for NaN too
            stored = np.where(sane, stored, stored[sane].mean() if sane.any() else 0)
        if multiplier is None:
            np.copyto(frame, stored)
        else:
            np.multiply(stored, multiplier, out=frame)
        del stored
        if repair:
            repair.apply(frame)
        yield frame


def _shrink(image: Array, factor: int) -> Array:
    if factor == 1:
        return image
    height, width = (max(side // factor, 1) for side in image.shape)
    whole = image[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def _calibrate(
    total: Array, detector: Detector, rng: np.random.Generator
) -> tuple[GainFit | None, Array | None, Repair]:
    """Work out the correction of each frame, and apply it to `total` in place."""

    def on_frame_grid(image: Array) -> Array:
        times = detector.upsampling
        return image if times == 1 else image.repeat(times, 0).repeat(times, 1)

    fit = multiplier = None
    bad = np.zeros(total.shape, bool)
    if detector.gain is not None:
        fit = fit_gain(_shrink(total, detector.upsampling), detector.gain, detector.gain_divides)
        if fit:
            multiplier = on_frame_grid(fit.multiplier(detector.gain))
            total *= multiplier
            bad |= multiplier == 0
    if detector.defects is not None:
        bad |= on_frame_grid(detector.defects)
    bad |= find_defects(total)
    repair = plan_repair(bad, rng)
    repair.apply(total)
    return fit, multiplier, repair
