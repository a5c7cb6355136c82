"""The stack of ellipses: its optimum, its robustness and its failures."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from livepick.config.nuclei import NucleiSettings
from livepick.nuclei.conics import ConicProblem, FitError, dual_program, solve_squared
from livepick.nuclei.ellipses import as_ellipses, distances, fit_robustly
from livepick.nuclei.field import make_field
from livepick.nuclei.outlines import Outline, trace
from livepick.simulate.outlines import simulate_outline

seeds = st.integers(0, 2**32 - 1)


def error(fit, points, kept=slice(None), smoothing=1.2):
    """The mean distance of the true outline from the fitted one, in each slice."""
    depth = int(points.slices.max()) + 1
    problem = ConicProblem(points.xy[kept], points.slices[kept], depth, smoothing)
    truth = replace(problem, xy=points.truth, slices=points.slices)
    return distances(fit(problem, np.ones(len(problem.xy))), truth).reshape(depth, -1).mean(1)


def primal_terms(problem):
    """Matrices from all of θ to the residuals, and to the steps between slices."""
    x, y = problem.xy.T
    size = 6 * problem.depth
    design = np.zeros((len(x), problem.depth, 6))
    design[np.arange(len(x)), problem.slices] = np.column_stack([x * x, x * y, y * y, x, y, x**0])
    return design.reshape(-1, size), np.eye(size - 6, size) - np.eye(size - 6, size, 6)


def primal_optimum(problem, weights):
    """The paper's program as it stands, with a slack for each point and each step."""
    terms = np.vstack(primal_terms(problem))
    slacks, steps = np.eye(len(terms)), len(terms) - len(weights)
    fixed = [([1, 0, 1, 0, 0, 0], 1)]
    fixed += [([1, 0, -1, 0, 0, 0], 0), ([0, 1, 0, 0, 0, 0], 0)] * problem.circles
    equations = np.kron(np.eye(problem.depth), [row for row, _ in fixed])
    return linprog(
        np.concatenate([np.zeros(terms.shape[1]), weights, np.full(steps, problem.smoothing)]),
        A_ub=np.block([[terms, -slacks], [-terms, -slacks]]),
        b_ub=np.tile([problem.epsilon] * len(weights) + [0] * steps, 2),
        A_eq=np.pad(equations, [(0, 0), (0, len(terms))]),
        b_eq=[value for _, value in fixed] * problem.depth,
        bounds=[(None, None)] * terms.shape[1] + [(0, None)] * len(terms),
        method="highs",
    ).fun


@given(seeds, st.integers(1, 6), st.sampled_from([0, 0.1, 1.2, 20]), st.booleans())
def test_the_dual_attains_the_optimum_of_the_papers_primal(seed, depth, smoothing, circles):
    rng = np.random.default_rng(seed)
    points = simulate_outline(rng, depth, 16, stray_share=0.2)
    problem = ConicProblem(points.xy, points.slices, depth, smoothing, circles=circles)
    design, steps = primal_terms(problem)
    with dual_program(problem) as program:
        for weights in rng.uniform(0.1, 1, (2, len(points.xy))):  # the second starts warm
            conics = program.solve(weights)
            loss = np.maximum(np.abs(design @ conics.ravel()) - problem.epsilon, 0)
            cost = weights @ loss + smoothing * np.abs(steps @ conics.ravel()).sum()
            assert cost == pytest.approx(primal_optimum(problem, weights), rel=1e-6, abs=1e-6)
            np.testing.assert_allclose(conics[:, 0] + conics[:, 2], 1)


@pytest.mark.parametrize("seed", range(5))
def test_regularisation_rescues_a_slice_with_most_points_missing(seed):
    points = simulate_outline(np.random.default_rng(seed))
    kept = (points.slices != 7) | (np.arange(len(points.xy)) % 24 < 4)
    assert error(fit_robustly, points, kept)[7] < 0.03
    assert error(fit_robustly, points, kept, smoothing=0)[7] > 0.05


@pytest.mark.parametrize("seed", range(5))
def test_strays_break_the_squared_loss_but_not_ours(seed):
    clean, few, half = (
        simulate_outline(np.random.default_rng(seed), stray_share=share) for share in (0, 0.1, 0.5)
    )
    assert error(solve_squared, clean).mean() < 0.05
    assert error(solve_squared, few).mean() > 0.1
    assert error(fit_robustly, half).mean() < 0.03


def test_conics_become_ellipses_only_if_they_are():
    # (x - 1)²/4 + (y + 2)² = 1, a hyperbola, and an equation that no point meets.
    conics = np.array([[0.2, 0, 0.8, -0.4, 3.2, 2.6], [2, 0, -1, 0, 0, -1], [0.5, 0, 0.5, 0, 0, 1]])
    centres, spreads = as_ellipses(conics)
    np.testing.assert_allclose(centres[0], [1, -2])
    np.testing.assert_allclose(spreads[0], np.diag([4, 1]))
    assert np.isnan(spreads[1:]).all()


def test_an_outline_with_no_edge_near_keeps_its_ellipsoid_and_has_no_quality():
    field = make_field(np.ones((20, 40, 40)), np.full(3, 0.1))
    rough = Outline.of_ellipsoid(np.array([1.0, 2, 2]), np.diag([0.4, 0.5, 0.6]))
    traced = trace(field, rough, np.arange(0.05, 2, 0.1), "rim", None, NucleiSettings())
    assert traced.quality == 0
    np.testing.assert_allclose(np.median(traced.spreads, 0), rough.spreads[0], atol=0.03)


@pytest.mark.parametrize(
    ("xy", "slices"), [([], []), ([np.nan, 0], [0]), ([1e200, 0], [0]), ([1, 0], [2])]
)
def test_what_would_abort_glpk_never_reaches_it(xy, slices):
    with pytest.raises(FitError):
        ConicProblem(np.reshape(xy, (-1, 2)), np.array(slices, int), 2, 1)


@given(st.lists(st.tuples(*[st.sampled_from([-2, -1, 0, 1e-9, 1])] * 2), min_size=1, max_size=20))
def test_repeated_and_collinear_points_are_fitted(xy):
    problem = ConicProblem(np.array(xy, float), np.arange(len(xy)) % 3, 3, 1.2)
    assert np.isfinite(fit_robustly(problem, np.ones(len(xy)))).all()
