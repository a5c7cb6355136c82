"""From outline points to a stack of ellipses, in spite of stray points."""

import numpy as np

from livepick.arrays import Array
from livepick.nuclei.conics import ConicProblem, dual_program

STRAY_DISTANCE = 0.15  # in radii


def fit_robustly(problem: ConicProblem, weights: Array) -> Array:
    """Conics (depth, 6) under the ε-insensitive loss.

    An algebraic residual grows with the square of the distance, so far points start with less
    weight. A second solve then discounts the points that the first one left far from the outline.
    """
    reach = (problem.xy**2).sum(1)
    with dual_program(problem) as program:
        first = program.solve(weights / np.maximum(reach, 1) ** 2)
        stray = distances(first, problem) / STRAY_DISTANCE
        return program.solve(weights / (1 + stray**2) / np.maximum(reach, 1))


def distances(conics: Array, problem: ConicProblem) -> Array:
    """Each point's distance from its slice's conic, to first order (Sampson's)."""
    a, b, c, d, e, f = conics[problem.slices].T
    x, y = problem.xy.T
    residual = a * x * x + b * x * y + c * y * y + d * x + e * y + f
    slope = np.hypot(2 * a * x + b * y + d, b * x + 2 * c * y + e)
    return np.asarray(np.abs(residual) / (slope + 1e-9))


def as_ellipses(conics: Array) -> tuple[Array, Array]:
    """Centres (n, 2) and spreads (n, 2, 2), in x and y; NaN where a conic is no ellipse.

    The ellipse is (p - centre)ᵀ spread⁻¹ (p - centre) = 1: the spread's eigenvalues are the squared
    semi-axes.
    """
    a, b, c, d, e, f = conics.T
    determinant = a * c - b * b / 4
    determinant = np.where(determinant > 1e-9, determinant, np.nan)
    inverse = np.moveaxis(np.array([[c, -b / 2], [-b / 2, a]]) / determinant, 2, 0)
    centres = -(inverse @ conics[:, 3:5, None])[..., 0] / 2
    level = -f - (d * centres[:, 0] + e * centres[:, 1]) / 2
    return centres, inverse * np.where(level > 1e-9, level, np.nan)[:, None, None]
