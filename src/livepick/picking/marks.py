"""How an operator's edits add up on one micrograph, and which picks they leave standing."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from livepick.arrays import Array
from livepick.picking.interface import Marks
from livepick.picking.spacing import nearest
from livepick.protocol.picks import PicksEdit

# In diameters: points this close are one particle; a mark hides model picks within its reach.
SAME_SPOT = 0.1
REACH = 0.5
MODEL, ADDED, CONFIRMED = range(3)
ORIGINS = ("model", "added", "confirmed")


def rows(values: Any, width: int = 2) -> Array:
    return np.asarray(values, float).reshape(-1, width)


def apart(points: Array, others: Array, distance: float) -> Array:
    """The points that lie at least `distance` from all `others`."""
    return np.asarray(points[nearest(points, others)[0] >= distance])


@dataclass(frozen=True)
class Standing:
    """One micrograph's result. Rows of `picks` and `below` are x, y, score."""

    picks: Array
    origins: Array  # indices into ORIGINS
    below: Array


@dataclass(frozen=True)
class Markup:
    """The sum of the edits so far; `marks.particles` is derived from `added` and `confirmed`."""

    added: Array = field(default_factory=lambda: rows(()))
    confirmed: Array = field(default_factory=lambda: rows(()))
    marks: Marks = field(default_factory=Marks)

    def resolve(self, edit: PicksEdit, shown: Array, diameter_px: float) -> PicksEdit:
        """Pin an edit to the picks that were shown, so that it means the same under any model."""
        remove = rows(edit.remove)
        index = nearest(remove, shown, REACH * diameter_px)[1]
        remove[index >= 0] = shown[index[index >= 0]]
        kept = None
        if edit.reviewed:
            # Leaving out earlier additions and listing earlier removals lets either be undone.
            seen = apart(shown, self.added, SAME_SPOT * diameter_px)
            seen = np.vstack([seen, self.marks.errors])
            kept = seen[Marks(reviewed=rows(edit.reviewed, 4)).is_reviewed(seen)].tolist()
        return PicksEdit.model_validate(dict(edit) | {"remove": remove.tolist(), "kept": kept})

    def after(self, edit: PicksEdit, diameter_px: float) -> "Markup":
        """Apply a resolved edit. A review only ever confirms: it never drops another's click."""
        spot = SAME_SPOT * diameter_px
        add, remove, painted = rows(edit.add), rows(edit.remove), Marks(junk=rows(edit.junk, 3))
        errors = np.vstack([apart(self.marks.errors, remove, spot), remove])
        kept = apart(rows(edit.kept or ()), np.vstack([self.added, self.confirmed, errors]), spot)
        added, confirmed = (
            apart(points[~painted.is_junk(points)], np.vstack([remove, add]), spot)
            for points in (self.added, np.vstack([self.confirmed, kept]))
        )
        added = np.vstack([added, add])
        marks = Marks(
            particles=np.vstack([added, confirmed]),
            errors=apart(errors, add, REACH / 2 * diameter_px),  # a pick that was only re-centred
            reviewed=np.vstack([self.marks.reviewed, rows(edit.reviewed or (), 4)]),
            junk=np.vstack([self.marks.junk, painted.junk]),
        )
        return replace(self, added=added, confirmed=confirmed, marks=marks)

    def standing(self, candidates: Array, threshold: float, diameter_px: float) -> Standing:
        """The operator's particles, then the model's wherever the operator has not spoken."""
        marks, xy = self.marks, candidates[:, :2]
        clicked = np.vstack([marks.particles, marks.errors])
        near_click = nearest(xy, clicked)[0] < REACH * diameter_px
        free = candidates[~(near_click | marks.is_reviewed(xy) | marks.is_junk(xy))]
        accepted = free[:, 2] >= threshold
        certain = np.column_stack([marks.particles, np.ones(len(marks.particles))])
        counts = len(self.added), len(self.confirmed), accepted.sum()
        return Standing(
            picks=np.vstack([certain, free[accepted]]),
            origins=np.repeat([ADDED, CONFIRMED, MODEL], counts),
            below=free[~accepted],
        )
