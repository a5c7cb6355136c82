"""The correlation filter: aligns picks to their average and drops those least like it.

The average and the cut are fixed in training, so a micrograph's picks do not depend on which
others came before it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.picking.interface import Candidates, Lesson, Picker, Reduced
from livepick.picking.reduce import coarsen

SPAN = 16  # pixels across a particle
MIN_PICKS = 8
_REACH = 10  # of a patch, from its centre
_SIDE = 2 * _REACH + 1
_DISC = np.hypot(*np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]).ravel() <= _REACH - 0.5
_POSES = list(product(range(0, 360, 12), (-1, 0, 1), (-1, 0, 1)))  # degrees, x, y
_ALIGNMENT_ROUNDS = 4
_MAX_LESSONS = 6


@dataclass(frozen=True)
class LikenessFilter:
    picker: Picker
    average: Array  # (_SIDE, _SIDE)
    cut: float  # the lowest correlation that is kept

    @property
    def method(self) -> str:
        return self.picker.method

    @property
    def pixels_per_particle(self) -> float:
        return self.picker.pixels_per_particle

    @property
    def threshold(self) -> float:
        return self.picker.threshold

    @cached_property
    def _templates(self) -> Array:
        return _posed(self.average)

    def pick(self, image: Reduced, diameter_px: float) -> Candidates:
        found = self.picker.pick(image, diameter_px)
        correlations = _patches(image, diameter_px, found.xy) @ self._templates.T
        alike = correlations.max(axis=1) >= self.cut
        return replace(found, xy=found.xy[alike], scores=found.scores[alike])

    def to_arrays(self) -> dict[str, Array]:
        own = {"likeness_average": self.average, "likeness_cut": np.array(self.cut)}
        return self.picker.to_arrays() | own


def with_likeness_filter(picker: Picker, lessons: Sequence[Lesson], share: float) -> Picker:
    """Set the cut so that it drops `share` of the picks on the latest lessons.

    With too few picks for an average, the picker comes back as it is.
    """
    parts = []
    for lesson in lessons[-_MAX_LESSONS:]:
        found = picker.pick(lesson.image, lesson.diameter_px)
        picks = found.xy[found.scores >= picker.threshold]
        parts.append(_patches(lesson.image, lesson.diameter_px, picks))
    if sum(map(len, parts)) < MIN_PICKS:
        return picker
    patches = np.concatenate(parts)
    # A pick resembles an average that it is part of, so each half is judged by the other.
    halves = patches[::2], patches[1::2]
    correlations = [
        (judged @ _posed(_aligned_average(others)).T).max(axis=1)
        for judged, others in (halves, halves[::-1])
    ]
    cut = float(np.quantile(np.concatenate(correlations), share))
    return LikenessFilter(picker, _aligned_average(patches), cut)


def restore_filter(picker: Picker, arrays: Mapping[str, Array]) -> Picker:
    if "likeness_average" not in arrays:
        return picker
    return LikenessFilter(picker, arrays["likeness_average"], float(arrays["likeness_cut"]))


def _patches(image: Reduced, diameter_px: float, xy: Array) -> Array:
    """(n, _SIDE²), standardised within the disc."""
    rows, columns = (max(1, round(side * SPAN / diameter_px)) for side in image.full_shape)
    pixels = cv2.resize(coarsen(image, diameter_px, SPAN).pixels, (columns, rows))
    centres = Reduced(pixels, image.full_shape).to_reduced(xy)
    x, y = np.rint(centres).astype(int).clip(0, (columns - 1, rows - 1)).T
    padded = np.pad(cv2.GaussianBlur(pixels, (0, 0), 0.7), _REACH, mode="symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (_SIDE, _SIDE))
    return _standardised(windows[y, x].reshape(-1, _SIDE**2))


def _aligned_average(patches: Array) -> Array:
    average = patches.mean(axis=0).reshape(_SIDE, _SIDE)
    for _ in range(_ALIGNMENT_ROUNDS):
        best = (patches @ _posed(average).T).argmax(axis=1)
        turned_back = (
            _warp(patches[best == pose].sum(axis=0), _POSES[pose], cv2.WARP_INVERSE_MAP)
            for pose in np.unique(best)
        )
        average = np.sum(list(turned_back), axis=0) / len(patches)
    return np.asarray(average)


def _posed(average: Array) -> Array:
    """The average in every pose; a patch's product with one is their correlation."""
    return _standardised(np.array([_warp(average, pose).ravel() for pose in _POSES]))


def _warp(patch: Array, pose: tuple[int, int, int], flags: int = 0) -> Array:
    matrix = cv2.getRotationMatrix2D((_REACH, _REACH), pose[0], 1)
    matrix[:, 2] += pose[1:]
    square = patch.reshape(_SIDE, _SIDE)
    return cv2.warpAffine(square, matrix, square.shape, flags=cv2.INTER_LINEAR | flags)


def _standardised(rows: Array) -> Array:
    centred = (rows - rows[:, _DISC].mean(axis=1, keepdims=True)) * _DISC
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9))
