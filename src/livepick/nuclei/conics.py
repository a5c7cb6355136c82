"""The paper's fit: one conic per slice, all slices of a nucleus at once.

With θ_z = (a, b, c, d, e, f) and r_i = θ_z·(x², xy, y², x, y, 1) for a point i in slice z:

    minimise  Σ w_i max(|r_i| - ε, 0) + λ Σ ‖θ_z - θ_(z+1)‖₁   subject to  a_z + c_z = 1

Putting c = 1 - a leaves φ = (a, b, d, e, f) and r_i = φ_z·g_i + h_i, with
g = (x² - y², xy, x, y, 1) and h = y². A circle has a = ½ and b = 0 fixed as well.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import swiglpk as glpk

from livepick.arrays import Array

MAX_COORDINATE = 1e3
_SIMPLEX_STEPS_PER_POINT = 20
_REWEIGHTINGS = 30


class FitError(ArithmeticError):
    """The points cannot be fitted."""


@dataclass(frozen=True)
class ConicProblem:
    xy: Array  # (n, 2), centred and of about unit radius
    slices: Array  # (n,) from 0 to depth - 1
    depth: int
    smoothing: float  # λ
    epsilon: float = 0.02
    circles: bool = False

    def __post_init__(self) -> None:
        # GLPK would abort the process on any of these.
        if not len(self.xy) or not (np.abs(self.xy) < MAX_COORDINATE).all():
            raise FitError("the outline points are missing or not finite")
        if not 0 <= self.slices.min() <= self.slices.max() < self.depth:
            raise FitError("an outline point lies outside the slices")

    def terms(self) -> tuple[Array, Array, Array]:
        """g (n, k), h (n,) and the price (k,) of a change in each unknown between slices."""
        x, y = self.xy.T
        g = np.column_stack([x * x - y * y, x * y, x, y, np.ones_like(x)])
        prices = self.smoothing * np.array([2.0, 1, 1, 1, 1])
        return (g[:, 2:], (x * x + y * y) / 2, prices[2:]) if self.circles else (g, y * y, prices)

    def conics(self, unknowns: Array) -> Array:
        """θ (depth, 6) from the solver's flat vector."""
        phi = unknowns.reshape(self.depth, -1)
        if self.circles:
            phi = np.column_stack([np.tile([0.5, 0], (self.depth, 1)), phi])
        return np.insert(phi, 2, 1 - phi[:, 0], axis=1)


class DualProgram:
    """The dual linear program, which has only 5 rows a slice and solves 50 times faster:

        minimise  Σ (ε - h_i) p_i + (ε + h_i) q_i
        subject to  Σ_(i in z) g_i (p_i - q_i) + v_z - v_(z-1) = 0,  0 ≤ p, q ≤ w,  |v| ≤ price

    φ is its row duals. Solving again with other weights starts from the last basis.
    """

    def __init__(self, problem: ConicProblem, handle: Any) -> None:
        self._problem, self._handle = problem, handle
        g, h, prices = problem.terms()
        points, k = g.shape
        self._rows = k * problem.depth
        links = np.arange(self._rows - k)
        glpk.glp_add_rows(handle, self._rows)
        glpk.glp_add_cols(handle, 2 * points + len(links))
        for row in range(1, self._rows + 1):
            glpk.glp_set_row_bnds(handle, row, glpk.GLP_FX, 0, 0)
        for column, cost in enumerate((problem.epsilon + np.concatenate([-h, h])).tolist(), 1):
            glpk.glp_set_obj_coef(handle, column, cost)
        for column, price in enumerate(prices[links % k].tolist(), 2 * points + 1):
            kind = glpk.GLP_DB if price > 0 else glpk.GLP_FX
            glpk.glp_set_col_bnds(handle, column, kind, -price, price)

        point_rows = (k * problem.slices[:, None] + np.arange(k)).ravel()
        rows = np.concatenate([point_rows, point_rows, links, links + k])
        columns = np.concatenate([np.arange(2 * points).repeat(k), np.tile(links + 2 * points, 2)])
        values = np.concatenate([g.ravel(), -g.ravel(), np.repeat([1.0, -1.0], len(links))])
        values[np.abs(values) < 1e-12] = 0  # rounding dust makes bases ill-conditioned
        glpk.glp_load_matrix(
            handle,
            len(values),
            _one_based(glpk.intArray, (rows + 1).astype(np.intc)),
            _one_based(glpk.intArray, (columns + 1).astype(np.intc)),
            _one_based(glpk.doubleArray, values),
        )

    def solve(self, weights: Array) -> Array:
        """θ (depth, 6) at the optimum."""
        if weights.shape != self._problem.slices.shape or not np.isfinite(weights).all():
            raise FitError("the weights do not match the outline points")
        handle, set_bounds, boxed = self._handle, glpk.glp_set_col_bnds, glpk.GLP_DB
        for column, weight in enumerate(np.maximum(weights, 1e-6).tolist() * 2, 1):
            set_bounds(handle, column, boxed, 0.0, weight)
        options = glpk.glp_smcp()
        glpk.glp_init_smcp(options)
        options.msg_lev = glpk.GLP_MSG_OFF
        options.meth = glpk.GLP_DUALP
        options.r_test = glpk.GLP_RT_FLIP
        options.it_lim = _SIMPLEX_STEPS_PER_POINT * (len(weights) + self._rows)
        if glpk.glp_simplex(handle, options) or glpk.glp_get_status(handle) != glpk.GLP_OPT:
            raise FitError("the linear program did not reach its optimum")
        duals = [glpk.glp_get_row_dual(handle, row) for row in range(1, self._rows + 1)]
        return self._problem.conics(np.array(duals))


@contextmanager
def dual_program(problem: ConicProblem) -> Iterator[DualProgram]:
    """GLPK wants a problem made, used and freed on one thread."""
    handle = glpk.glp_create_prob()
    try:
        yield DualProgram(problem, handle)
    finally:
        glpk.glp_delete_prob(handle)


def _one_based(array_type: Any, values: Array) -> Any:
    """Copied as memory: swiglpk's own `as_intArray` and `as_doubleArray` return garbage."""
    array = array_type(len(values) + 1)
    ctypes.memmove(int(array.cast()) + values.itemsize, values.ctypes.data, values.nbytes)
    return array


def solve_squared(problem: ConicProblem, weights: Array) -> Array:
    """θ (depth, 6) for the loss Σ w_i r_i², with the L1 term met by reweighted least squares."""
    g, h, prices = problem.terms()
    k = len(prices)
    size = k * problem.depth
    design = np.zeros((len(g), size))
    np.put_along_axis(design, k * problem.slices[:, None] + np.arange(k), g, axis=1)
    normal = design.T * weights @ design + 1e-9 * np.eye(size)
    target = -design.T @ (weights * h)
    differences = np.eye(size - k, size) - np.eye(size - k, size, k)
    steps = np.ones(size - k)
    for _ in range(_REWEIGHTINGS):
        stiffness = np.tile(prices, problem.depth - 1) / (2 * steps)
        unknowns = np.linalg.solve(normal + differences.T * stiffness @ differences, target)
        steps = np.maximum(np.abs(differences @ unknowns), 1e-6)
    return problem.conics(unknowns)
