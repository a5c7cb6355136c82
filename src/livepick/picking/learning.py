"""Judgements about teaching that hold for every method: which model, and which region next."""

import math
import statistics
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from livepick.arrays import Array
from livepick.picking.interface import Candidates, Lesson, Marks, Picker, Trained
from livepick.picking.scoring import match
from livepick.protocol.base import Box

_LESSONS_AT_EACH_END = 3  # the oldest and the newest reviewed micrographs judge a model
_FEWEST_PARTICLES = 20
_SOUND_F1 = 0.7
_CLEAR_LOSS = 0.15  # of F1
_REGION_DIAMETERS = 7
_CLICKS_PER_REVIEW = 3  # what looking a region over and marking it is taken to cost


def why_worse(candidate: Trained, live: Trained, lessons: Sequence[Lesson]) -> str | None:
    """What speaks clearly against replacing `live`, if anything does."""
    reviewed = [lesson for lesson in lessons if len(lesson.marks.reviewed)]
    if sum(len(lesson.marks.particles) for lesson in reviewed) < _FEWEST_PARTICLES:
        return None
    before, after = _validated_f1(live), _validated_f1(candidate)
    if before > _SOUND_F1 and after < before / 2:
        kind = "cross-validated F1"
    elif loss := _clear_loss(live.picker, candidate.picker, reviewed):
        kind, (before, after) = "F1 on some reviewed micrographs", loss
    else:
        return None
    return (
        f"its {kind} is {after:.2f}, against {before:.2f} for the live model; "
        "check the latest corrections, and undo any that were made by mistake"
    )


def _validated_f1(trained: Trained) -> float:
    if trained.precision is None or trained.recall is None:
        return math.nan
    return statistics.harmonic_mean([trained.precision, trained.recall])


def _clear_loss(
    live: Picker, candidate: Picker, reviewed: list[Lesson]
) -> tuple[float, float] | None:
    """F1 before and after on the micrographs that got worse, unless the others make up for it.

    They do when operators change their mind: new areas then gain what the old ones lose.
    """
    judges = (
        reviewed[:_LESSONS_AT_EACH_END] + reviewed[_LESSONS_AT_EACH_END:][-_LESSONS_AT_EACH_END:]
    )
    counts = np.array([[_count(p, lesson) for p in (live, candidate)] for lesson in judges])
    lost = np.diff(_f1(counts))[:, 0] < 0
    before, after = _f1(counts[lost].sum(axis=0))
    gain = np.diff(_f1(counts[~lost].sum(axis=0)))[0]
    enough = counts[lost, 0, 2].sum() >= _FEWEST_PARTICLES
    return (before, after) if enough and before - after > max(_CLEAR_LOSS, 2 * gain) else None


def _count(picker: Picker, lesson: Lesson) -> tuple[int, int, int]:
    """Right picks, all picks and particles in the lesson's reviewed areas."""
    found, marks = picker.pick(lesson.image, lesson.diameter_px), lesson.marks
    picks = found.xy[(found.scores >= picker.threshold) & marks.is_reviewed(found.xy)]
    particles = marks.particles[marks.is_reviewed(marks.particles)]
    return int(match(picks, particles, lesson.diameter_px / 2)[0].sum()), len(picks), len(particles)


def _f1(counts: Array) -> Array:
    return np.asarray(2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1))


def regions(shape: tuple[int, int], diameter_px: float) -> list[Box]:
    """Boxes that tile a micrograph, each about one screenful to review."""
    ys, xs = (
        np.linspace(0, side, max(1, round(side / (_REGION_DIAMETERS * diameter_px))) + 1).tolist()
        for side in shape
    )
    return [(x0, y0, x1, y1) for y0, y1 in pairwise(ys) for x0, x1 in pairwise(xs)]


def suggest_region(
    shape: tuple[int, int], candidates: Candidates, diameter_px: float, marks: Marks
) -> tuple[Box, float] | None:
    """The region not yet reviewed that yields the most particles per click, and that yield.

    Micrographs differ more than the regions of one, so each review lowers the worth of the rest.
    """
    xy, scores, boxes = candidates.xy, candidates.scores, regions(shape, diameter_px)
    scores = scores * ~(marks.is_reviewed(xy) | marks.is_junk(xy))
    corners = np.reshape(boxes, (-1, 2, 2))
    edges = np.unique(corners[..., 1]), np.unique(corners[..., 0])
    particles, errors = (
        np.histogram2d(xy[:, 1], xy[:, 0], edges, weights=weights)[0].ravel()
        for weights in (scores, np.minimum(scores, 1 - scores))
    )
    worth = particles / (errors + _CLICKS_PER_REVIEW) / (1 + len(marks.reviewed))
    worth[marks.is_reviewed(corners.mean(axis=1))] = -1
    best = int(worth.argmax())
    return (boxes[best], float(worth[best])) if worth[best] >= 0 else None
