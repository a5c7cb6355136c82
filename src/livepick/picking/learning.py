"""Judgements about teaching that hold for every method: which model, and which region next."""

import itertools
from collections.abc import Sequence

import numpy as np

from livepick.arrays import Array
from livepick.picking.interface import Candidates, Lesson, Marks, Picker
from livepick.picking.scoring import match

_LESSONS_AT_EACH_END = 3  # the oldest and the newest reviewed micrographs judge a model
_FEWEST_PARTICLES = 20
_CLEAR_LOSS = 0.15  # of F1
_REGION_DIAMETERS = 7


def why_worse(candidate: Picker, live: Picker, lessons: Sequence[Lesson]) -> str | None:
    """A reason, if `candidate` clearly loses on some reviewed areas and gains little elsewhere.

    Careless labels look like that. An operator who changes their mind does not: the candidate
    then gains on the new areas what it loses on the old ones.
    """
    reviewed = [lesson for lesson in lessons if len(lesson.marks.reviewed)]
    del reviewed[_LESSONS_AT_EACH_END:-_LESSONS_AT_EACH_END]
    if not reviewed:
        return None
    counts = np.array([[_count(p, lesson) for p in (live, candidate)] for lesson in reviewed])
    lost = np.diff(_f1(counts))[:, 0] < 0
    before, after = _f1(counts[lost].sum(axis=0))
    gain = np.diff(_f1(counts[~lost].sum(axis=0)))[0]
    if counts[lost, 0, 2].sum() < _FEWEST_PARTICLES or before - after < max(_CLEAR_LOSS, 2 * gain):
        return None
    return (
        f"its F1 on {lost.sum()} reviewed micrographs is {after:.2f}, against {before:.2f} for the "
        "live model; check the latest corrections, and undo any that were made by mistake"
    )


def _count(picker: Picker, lesson: Lesson) -> tuple[int, int, int]:
    """Right picks, all picks and particles in the lesson's reviewed areas."""
    found, marks = picker.pick(lesson.image, lesson.diameter_px), lesson.marks
    picks = found.xy[(found.scores >= picker.threshold) & marks.is_reviewed(found.xy)]
    particles = marks.particles[marks.is_reviewed(marks.particles)]
    return int(match(picks, particles, lesson.diameter_px / 2)[0].sum()), len(picks), len(particles)


def _f1(counts: Array) -> Array:
    return np.asarray(2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1))


def suggest_region(
    shape: tuple[int, int], candidates: Candidates, diameter_px: float, marks: Marks
) -> tuple[tuple[float, float, float, float], float] | None:
    """The box not yet reviewed whose candidates the model is least sure of, and that doubt."""
    xy, scores = candidates.xy, candidates.scores
    doubt = scores * (1 - scores) * ~(marks.is_reviewed(xy) | marks.is_junk(xy))
    ys, xs = (
        np.linspace(0, side, max(1, round(side / (_REGION_DIAMETERS * diameter_px))) + 1)
        for side in shape
    )
    worth = np.histogram2d(xy[:, 1], xy[:, 0], (ys, xs), weights=doubt)[0].ravel()
    boxes = [
        (x0, y0, x1, y1)
        for y0, y1 in itertools.pairwise(ys.tolist())
        for x0, x1 in itertools.pairwise(xs.tolist())
    ]
    worth[marks.is_reviewed(np.reshape(boxes, (-1, 2, 2)).mean(axis=1))] = -1
    best = int(worth.argmax())
    return (boxes[best], float(worth[best])) if worth[best] >= 0 else None
