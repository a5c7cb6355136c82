"""What an operator's marks say about each candidate.

Marks and reviewed areas are certain. Elsewhere an operator mends only some of the errors on
show, so a candidate left alone is weak evidence that the picker was right about it. How weak
depends on the share of errors that were mended, which is estimated along with the model.
"""

from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.picking.interface import Lesson
from livepick.picking.spacing import nearest

ON_TARGET = 0.3  # diameters between a candidate and the particle that it stands for
OFF_TARGET = 0.5  # nearer than this, a second candidate is neither right nor wrong
CERTAIN = 30.0  # log-likelihood ratio of a mark
_MOST_MENDED = 0.35
_UNSEEN_ERRORS = 12.0
_SHARING = 0.5


@dataclass(frozen=True)
class Labels:
    """Per candidate of one lesson."""

    verdict: Array  # 1 particle, -1 not one, 0 not said
    usable: Array  # not a second candidate on a marked particle
    reviewed: Array
    shown: Array  # (rounds, n): was it a pick in that round?
    clicks: Array  # (rounds, 2): additions and removals outside reviewed areas

    def take(self, rows: Array) -> "Labels":
        parts = self.verdict[rows], self.usable[rows], self.reviewed[rows], self.shown[:, rows]
        return Labels(*parts, self.clicks)


def label(lesson: Lesson, xy: Array) -> Labels:
    """`xy` are candidates, in pixels of the full micrograph."""
    marks, diameter = lesson.marks, lesson.diameter_px
    reviewed = marks.is_reviewed(xy)
    verdict = np.where(reviewed | marks.is_junk(xy), -1, 0)
    verdict[nearest(xy, marks.errors, ON_TARGET * diameter)[1] >= 0] = -1
    usable = nearest(xy, marks.particles, OFF_TARGET * diameter)[1] < 0
    closest = nearest(marks.particles, xy, OFF_TARGET * diameter)[1]
    verdict[closest[closest >= 0]], usable[closest[closest >= 0]] = 1, True
    shown = np.zeros((len(lesson.rounds), len(xy)), bool)
    clicks = np.zeros((len(lesson.rounds), 2))
    for row, one in enumerate(lesson.rounds):
        clicks[row] = [np.sum(~marks.is_reviewed(kind)) for kind in (one.added, one.removed)]
        closest = nearest(one.shown, xy, OFF_TARGET * diameter)[1]
        shown[row, closest[closest >= 0]] = True
    return Labels(verdict, usable, reviewed, shown[clicks.any(axis=1)], clicks[clicks.any(axis=1)])


def weigh(lessons: list[Labels], beliefs: Array, counts: Array) -> Array:
    """Every candidate's log-likelihood ratio, given how likely each is now thought."""
    starts = np.cumsum([len(labels.verdict) for labels in lessons])[:-1]
    parts = zip(lessons, np.split(beliefs, starts), np.split(counts, starts), strict=True)
    errors = []  # per lesson (rounds, 2): misses and wrong picks that were left alone
    for labels, belief, count in parts:
        open_ = count * (labels.usable & (labels.verdict == 0))
        errors.append(
            np.c_[~labels.shown @ (belief * open_), labels.shown @ ((1 - belief) * open_)]
        )
    clicks, left = np.vstack([one.clicks for one in lessons]).sum(0), np.vstack(errors).sum(0)
    # An operator who favours one kind of click says little about the other kind of error.
    own = (clicks + 1e-9) / (clicks + left + 1)
    shared = (clicks.sum() + 1e-9) / (clicks.sum() + left.sum() + 1)
    habit = (own / shared) ** (1 - _SHARING)
    ratios = []
    for labels, unmended in zip(lessons, errors, strict=True):
        made = labels.clicks.sum(axis=1)
        effort = made / (made + unmended @ habit + _UNSEEN_ERRORS)
        miss, wrong = -np.log1p(-np.minimum(effort * habit[:, None], _MOST_MENDED))
        silent = wrong @ labels.shown - miss @ ~labels.shown
        ratios.append(
            np.where(labels.verdict == 0, silent, CERTAIN * labels.verdict) * labels.usable
        )
    return np.concatenate(ratios)
