"""A nucleus's outline in every slice: points found near its ellipsoid, then the paper's fit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from livepick.arrays import Array
from livepick.config.nuclei import NucleiSettings, Stain
from livepick.nuclei.conics import ConicProblem, FitError, solve_squared
from livepick.nuclei.ellipses import as_ellipses, distances, fit_robustly
from livepick.nuclei.ellipsoids import best_along, edge_evidence, thresholded
from livepick.nuclei.field import Field

POINTS_PER_SLICE = 24
MAX_FITTED_SLICES = 17  # slices in between are interpolated
SEARCH_WIDTH = 0.2  # in radii
GUESS_WEIGHT = 0.1  # of the ellipsoid's own point, on a ray that meets no edge
CLOSE = 0.1  # in radii: a point this near the outline supports it
_RADII = np.linspace(0.65, 1.35, 11)
_PROBE = {"filled": 0.07, "rim": 0.12}  # in radii, either side of a sample


@dataclass(frozen=True)
class Outline:
    """An ellipsoid, and the ellipses that refine it at some heights. Planar vectors are (y, x)."""

    centre: Array  # (3,)
    shape: Array  # (3, 3)
    heights: Array  # (n,) from -1 at the ellipsoid's first pole to 1 at its last
    shifts: Array  # (n, 2) of each ellipse's centre from that of the ellipsoid's section
    spreads: Array  # (n, 2, 2) of each ellipse, as if widened to the equator
    quality: float = 0  # share of the rays that met an edge close to the outline
    fallback: bool = False  # whether the ellipsoid's section stands in for a failed fit

    @classmethod
    def of_ellipsoid(cls, centre: Array, shape: Array) -> Self:
        square = shape @ shape.T
        equator = square[1:, 1:] - np.outer(square[0, 1:], square[0, 1:]) / square[0, 0]
        return cls(centre, shape, np.zeros(1), np.zeros((1, 2)), equator[None], fallback=True)

    @property
    def half_height(self) -> float:
        return float(np.linalg.norm(self.shape[0]))

    def scaled(self, along_z: float, across: float) -> Self:
        return replace(
            self,
            shape=self.shape * [[along_z], [across], [across]],
            shifts=self.shifts * across,
            spreads=self.spreads * across**2,
        )

    def sections(self, z: Array) -> tuple[Array, Array, Array]:
        """Heights h, centres and widened spreads at `z`; a true spread is (1 - h²) times that."""
        heights = (z - self.centre[0]) / self.half_height
        lean = (self.shape @ self.shape[0])[1:] / self.half_height
        table = np.column_stack([self.shifts, self.spreads.reshape(-1, 4)])
        rows = np.column_stack([np.interp(heights, self.heights, column) for column in table.T])
        centres = self.centre[1:] + heights[:, None] * lean + rows[:, :2]
        return heights, centres, rows[:, 2:].reshape(-1, 2, 2)


def trace(
    field: Field,
    rough: Outline,
    planes: Array,
    stain: Stain,
    level: Array | None,
    settings: NucleiSettings,
) -> Outline:
    """Refine an ellipsoid in the slices at the positions `planes`."""
    z = planes[np.abs(planes - rough.centre[0]) < 0.95 * rough.half_height]
    if not len(z):
        return rough
    z = z[np.linspace(0, len(z) - 1, min(len(z), MAX_FITTED_SLICES)).round().astype(int)]
    heights, centres, spreads = rough.sections(z)
    points, trust, seen = _edge_points(field, rough, z, stain, level)
    radius = np.linalg.det(spreads[0]) ** 0.25
    problem = ConicProblem(
        xy=(points - rough.centre[1:]).reshape(-1, 2) / radius,
        slices=np.arange(len(z)).repeat(POINTS_PER_SLICE),
        depth=len(z),
        smoothing=settings.outline_smoothing * POINTS_PER_SLICE,
        circles=settings.outline_shape == "circle",
    )
    solve = fit_robustly if settings.outline_loss == "robust" else solve_squared
    try:
        conics = solve(problem, np.maximum(trust, GUESS_WEIGHT).ravel())
    except FitError:
        return rough

    fitted_centres, fitted_spreads = as_ellipses(conics)
    shifts = fitted_centres * radius + rough.centre[1:] - centres
    widened = fitted_spreads * (radius**2 / (1 - heights**2))[:, None, None]
    narrowing = np.sqrt(1 - heights**2)
    excess = np.trace(np.linalg.solve(spreads, widened), axis1=1, axis2=2) / 2
    sound = (narrowing * (np.sqrt(excess) - 1) < 0.5) & (np.hypot(*shifts.T) < 0.6 * radius)
    if not sound.any():
        return rough
    close = (distances(conics, problem).reshape(trust.shape) < CLOSE) & (trust > 0.25)
    quality = (narrowing * sound) @ close.sum(1) / max(narrowing @ seen.sum(1), 1)
    return replace(
        rough,
        heights=heights[sound],
        shifts=shifts[sound],
        spreads=widened[sound],
        quality=float(quality),
        fallback=not sound.all(),
    )


def _edge_points(
    field: Field, rough: Outline, z: Array, stain: Stain, level: Array | None
) -> tuple[Array, Array, Array]:
    """Per slice and ray: the edge (y, x), its weight, and whether the stack reaches that far.

    Rays stay within their slice, but the stain is probed along the line from the nucleus's centre:
    near the poles, the edge is crossed by going up or down.
    """
    heights, centres, spreads = rough.sections(z)
    angles = (np.arange(POINTS_PER_SLICE) + 0.5) * 2 * np.pi / POINTS_PER_SLICE
    spokes = np.column_stack([np.sin(angles), np.cos(angles)]) @ np.linalg.cholesky(spreads[0]).T

    def placed(radii: Array) -> Array:
        reach = np.sqrt(np.maximum(radii**2 - heights[:, None, None] ** 2, 0.01))
        planar = centres[:, None, None] + spokes[:, None] * reach[..., None]
        height = np.broadcast_to(z[:, None, None, None], (*planar.shape[:3], 1))
        return np.concatenate([height, planar], axis=3)

    samples = placed(_RADII)
    outward = (samples - rough.centre) * (_PROBE[stain] / _RADII[:, None])
    inner, here, outer = (
        thresholded(field.at(samples + side * outward), level) for side in (-1, 0, 1)
    )
    radius, strength = best_along(edge_evidence(inner, here, outer, stain), _RADII, SEARCH_WIDTH)
    radius = np.where(strength > 0, radius, 1)
    seen = field.holds(placed(radius[..., None] + 0.05)[:, :, 0])
    strength = strength * seen
    usual = np.median(strength[strength > 0]) if strength.any() else 1
    trust = np.minimum(strength / usual, 1)
    points = placed(np.where(trust > 0.25, radius, 1)[..., None])[:, :, 0, 1:]
    return points, trust, seen
