"""Applying an operator's clicks to the nuclei that a model chose."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from livepick.arrays import Array
from livepick.nuclei.candidates import MAX_OVERLAP, Survey, merit
from livepick.nuclei.ellipsoids import FINE_SEARCH, ROUGH_SEARCH, Ellipsoids, overlaps, snap
from livepick.nuclei.learning import Examples, features
from livepick.nuclei.traits import describe
from livepick.protocol.nuclei import NucleiEdit

SCALE_RANGE = (0.2, 3.0)
SAME_NUCLEUS = 0.35  # clicks closer than this many diameters mean one nucleus
MIN_ALIGNMENT = 0.3  # below it, a click has met no edge worth following
_STARTS = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)]) * 0.15
_START_RADII = (0.25, 0.45)


@dataclass(eq=False)
class Body:
    """One nucleus, before its outline is traced."""

    ellipsoid: Ellipsoids  # of length 1
    traits: Array  # likewise
    scale: float = 1  # of the outline, relative to the edge that was found
    click: Array | None = None  # where the operator added it
    resized: bool = False
    edgeless: bool = False

    @property
    def origin(self) -> Literal["model", "added", "resized"]:
        return "resized" if self.resized else "model" if self.click is None else "added"


@dataclass
class Roster:
    found: Survey
    standing: list[Body]
    scale: float  # the model's
    doubtful: list[Body] = field(default_factory=list)  # near misses, which some model may show
    removed: list[Body] = field(default_factory=list)

    def apply(self, edits: Sequence[NucleiEdit], voxel: Array) -> None:
        def placed(clicks: Sequence[Sequence[float]]) -> Array:
            voxels = np.reshape([click[:3] for click in clicks], (-1, 3))
            return np.asarray(np.clip((voxels + 0.5) * voxel, 0, self.found.field.extent))

        for edit in edits:
            for point in placed(edit.remove):
                self._remove(point)
            additions = placed(edit.add)
            for point in additions:
                self._add(point, additions)
            for point, (*_, factor) in zip(placed(edit.resize), edit.resize, strict=True):
                body = _holder(self.standing, point) or self._add(point, point[None])
                shown = body.scale if body.resized else edit.edge_scale
                body.scale, body.resized = float(np.clip(shown * factor, *SCALE_RANGE)), True

    def _remove(self, point: Array) -> None:
        for bodies in (self.standing, self.doubtful):
            if body := _holder(bodies, point):
                bodies.remove(body)
                self.removed.append(body)
                return

    def _add(self, point: Array, companions: Array) -> Body:
        """Two clicks far apart in one nucleus split it."""
        holder = _holder(self.standing, point)
        if holder and (holder.click is None or _near(holder.click, point)):
            holder.click = point
            return holder
        claimed = [body.click for body in self.standing if body.click is not None]
        others = [other for other in [*claimed, *companions] if not _near(other, point)]
        if holder and holder.click is not None:
            self.standing.remove(holder)
            self.standing.append(self._grow(holder.click, [point, *others]))
        body = self._grow(point, others)
        self.standing.append(body)
        return body

    def _grow(self, point: Array, others: list[Array]) -> Body:
        """The best ellipsoid around a click that spares the others; failing that, a sphere."""
        found, stain = self.found, self.found.stain
        centres = np.tile(point + _STARTS, (len(_START_RADII), 1))
        seeds = Ellipsoids.spheres(centres, np.repeat(_START_RADII, len(_STARTS)))
        grown = snap(found.field, seeds, stain, ROUGH_SEARCH + FINE_SEARCH)
        fresh = describe(found.field, grown, stain)
        nearby = found.ellipsoids.radius_of(point) < 1
        trials = Ellipsoids.joined([found.ellipsoids[nearby], found.settled(grown, fresh)])
        traits = np.concatenate([found.traits[nearby], fresh])
        depth = trials.radius_of(point)
        usable = (depth < 0.9) & (traits["alignment"] > MIN_ALIGNMENT)
        neighbours = _ellipsoids(self.standing)
        neighbours = neighbours[neighbours.radius_of(point) < 4]
        for other in others:
            if np.linalg.norm(other - point) < 2:
                usable &= trials.radius_of(other) > 0.9
        for index in np.argsort(0.2 * depth**2 - merit(traits), kind="stable"):
            best = trials[[index]]
            if usable[index] and (overlaps(best, neighbours) <= 1.5 * MAX_OVERLAP).all():
                return Body(best, traits[[index]], self.scale, point)
        sphere = Ellipsoids.spheres(point[None], np.array([0.5]))
        return Body(sphere, describe(found.field, sphere, stain), self.scale, point, edgeless=True)

    def examples(self) -> Examples:
        """Doubtful candidates that nobody added count against their kind, if only weakly.

        Otherwise one faint nucleus that was added would let in every faint smudge.
        """
        wanted = [body for body in self.standing if not body.edgeless]
        added = _ellipsoids([body for body in self.standing if body.origin != "model"])
        passed_over = [
            body for body in self.doubtful if (overlaps(body.ellipsoid, added) <= MAX_OVERLAP).all()
        ]
        bodies = [*wanted, *passed_over, *self.removed]
        traits = np.concatenate([self.found.traits[:0], *(body.traits for body in bodies)])
        clicked = [body.click is not None or body in self.removed for body in bodies]
        return Examples(
            features(self.found, traits),
            self.found.odds(traits),
            wanted=np.arange(len(bodies)) < len(wanted),
            clicked=np.array(clicked, bool),
            log_scales=np.log([body.scale for body in wanted if body.resized]),
        )


def _holder(bodies: list[Body], point: Array) -> Body | None:
    """The one in which a point lies deepest."""
    radii = _ellipsoids(bodies).radius_of(point) / [body.scale for body in bodies]
    return bodies[radii.argmin()] if (radii <= 1).any() else None


def _near(a: Array, b: Array) -> bool:
    return bool(np.linalg.norm(a - b) < SAME_NUCLEUS)


def _ellipsoids(bodies: list[Body]) -> Ellipsoids:
    return Ellipsoids.joined([body.ellipsoid for body in bodies])
