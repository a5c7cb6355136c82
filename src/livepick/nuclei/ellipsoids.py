"""Growing seeds into ellipsoids that hug the edge of the stain: the rough shape of each nucleus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from livepick.arrays import Array
from livepick.config.nuclei import Stain
from livepick.nuclei.field import Field

SEMI_AXIS_RANGE = (0.1, 1.2)
ROUGH_SEARCH = (0.45, 0.4, 0.35)  # how far to look for the edge, in radii, round by round
FINE_SEARCH = (0.35, 0.3, 0.25, 0.2)
LEVEL_SEARCH = (0.35, 0.35, 0.3, 0.25)
ALIKE = 0.07
SAMPLES_PER_RAY = 15
BATCH = 128


def _directions(count: int) -> Array:
    """Unit vectors spread evenly over the sphere, along a Fibonacci spiral."""
    z = (2 * np.arange(count) + 1) / count - 1
    angle = np.arange(count) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - z**2)
    return np.column_stack([z, ring * np.sin(angle), ring * np.cos(angle)])


RAYS = _directions(96)
BALL = RAYS * np.cbrt((np.arange(len(RAYS)) * np.sqrt(2) + 0.5) % 1)[:, None]  # fills it evenly
# A small shift t and strain S move the unit sphere's surface outwards by t·u + uᵀSu.
_MOVES = np.column_stack([RAYS, (RAYS[:, :, None] * RAYS[:, None]).reshape(-1, 9)])


@dataclass(frozen=True)
class Ellipsoids:
    """Each is the image of the unit ball under u -> centre + shape @ u."""

    centres: Array  # (n, 3)
    shapes: Array  # (n, 3, 3), symmetric

    @classmethod
    def spheres(cls, centres: Array, radii: Array) -> Self:
        return cls(centres, radii[:, None, None] * np.eye(3))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(
            np.concatenate([np.empty((0, 3)), *(part.centres for part in parts)]),
            np.concatenate([np.empty((0, 3, 3)), *(part.shapes for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, chosen: Array | slice | list[int]) -> Self:
        return type(self)(self.centres[chosen], self.shapes[chosen])

    def batches(self) -> list[Self]:
        return [self[start : start + BATCH] for start in range(0, len(self), BATCH)]

    def distinct(self) -> Array:
        """Which ones are not nearly the same as an earlier one."""
        tree = KDTree(np.column_stack([self.centres, self.shapes.reshape(-1, 9)]))
        return ~np.isin(np.arange(len(self)), tree.query_pairs(ALIKE, output_type="ndarray")[:, 1])

    def along_rays(self, radii: Array) -> Array:
        """Points (n, rays, radii, 3), where radius 1 is the surface."""
        # One matrix product: broadcasting over a last axis of three is ten times slower.
        inner = np.insert((RAYS[:, None] * radii[:, None]).reshape(-1, 3), 3, 1, axis=1)
        affine = np.concatenate([self.shapes, self.centres[:, None]], axis=1)
        return np.asarray(inner @ affine).reshape(len(self), len(RAYS), len(radii), 3)

    def radius_of(self, point: Array) -> Array:
        """How far out a point lies in each: 0 at the centre, 1 on the surface."""
        inner = np.linalg.solve(self.shapes, (point - self.centres)[..., None])
        return np.asarray(np.linalg.norm(inner[..., 0], axis=1))


def overlaps(one: Ellipsoids, others: Ellipsoids) -> Array:
    """For each of `others`, the larger of the shares that it and `one` have inside the other."""

    def inside(a: Ellipsoids, b: Ellipsoids) -> Array:
        points = (a.centres - b.centres)[:, None] + BALL @ a.shapes
        return np.asarray((((points @ np.linalg.inv(b.shapes)) ** 2).sum(2) < 1).mean(1))

    return np.asarray(np.maximum(inside(one, others), inside(others, one)))


def edge_evidence(inner: Array, here: Array, outer: Array, stain: Stain) -> Array:
    """From three samples in a row along a ray: the fall of a filled stain, or a rim's ridge."""
    return np.asarray(inner - outer if stain == "filled" else 2 * here - inner - outer)


def best_along(evidence: Array, radii: Array, width: float) -> tuple[Array, Array]:
    """Radius and strength of the best edge on each ray (the last axis), favouring radius 1."""
    favoured = evidence * np.exp(-0.5 * ((radii - 1) / width) ** 2)
    peaks = (evidence[..., 1:-1] >= evidence[..., :-2]) & (evidence[..., 1:-1] > evidence[..., 2:])
    best = np.where(peaks, favoured[..., 1:-1], 0).argmax(-1)[..., None]
    before, top, after = (np.take_along_axis(evidence, best + k, -1)[..., 0] for k in range(3))
    found = np.take_along_axis(peaks, best, -1)[..., 0] & (top > 0)
    offset = (after - before) / np.where(found, 2 * (2 * top - before - after), np.inf)
    return radii[best[..., 0] + 1] + offset * (radii[1] - radii[0]), top * found


def snap(
    field: Field,
    start: Ellipsoids,
    stain: Stain,
    widths: Sequence[float],
    levels: Array | None = None,
) -> Ellipsoids:
    """Cast rays, move each ellipsoid to the edges they meet, and repeat with a narrower search."""
    parts = []
    for index, part in enumerate(start.batches()):
        own = None if levels is None else levels[index * BATCH :][:BATCH, None, None]
        for width in widths:
            part = _step(field, part, stain, width, own)
        parts.append(part)
    return Ellipsoids.joined(parts)


def thresholded(values: Array, level: Array | None) -> Array:
    """A soft step at `level` (threshold, softness), so that the steepest fall is found there."""
    return values if level is None else np.tanh((values - level[..., 0]) / level[..., 1])


def _step(
    field: Field, current: Ellipsoids, stain: Stain, width: float, levels: Array | None
) -> Ellipsoids:
    radii = 1 + width * np.linspace(-2, 2, SAMPLES_PER_RAY)
    profile = thresholded(field.at(current.along_rays(radii)), levels)
    evidence = edge_evidence(profile[..., :-2], profile[..., 1:-1], profile[..., 2:], stain)
    radius, strength = best_along(evidence, radii[1:-1], width)
    spokes = RAYS @ current.shapes
    seen = field.holds(current.centres[:, None] + spokes * (radius[..., None] + 0.05))
    strength = strength * seen
    typical = strength.sum(1, keepdims=True) / np.maximum(seen.sum(1, keepdims=True), 1)
    trust = np.minimum(strength / (typical + 1e-30), 1)

    wanted, fitted = radius - 1, np.zeros_like(radius)
    for tolerance in (2 * width, 0.6 * width, 0.4 * width):
        weights = trust / (1 + ((wanted - fitted) / tolerance) ** 2) ** 2
        weighted = _MOVES.T * weights[:, None]
        move = np.linalg.solve(weighted @ _MOVES + 0.5 * np.eye(12), weighted @ wanted[..., None])
        fitted = move[..., 0] @ _MOVES.T

    centres = current.centres + (current.shapes @ move[:, :3])[..., 0]
    strained = current.shapes @ (np.eye(3) + move[:, 3:].reshape(-1, 3, 3))
    squares, axes = np.linalg.eigh(strained @ strained.mT)
    lengths = np.clip(np.sqrt(np.abs(squares)), *SEMI_AXIS_RANGE)
    return Ellipsoids(np.clip(centres, 0, field.extent), axes * lengths[:, None] @ axes.mT)
