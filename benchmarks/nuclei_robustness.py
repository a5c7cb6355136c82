"""The robustness experiment of the GRED paper: stray points among those of an outline.

    python benchmarks/nuclei_robustness.py

Draws docs/images/nuclei-robustness.png. A fit holds while the true outline lies within a tenth
of a radius of it, in the median trial. Points are centred and scaled, as in a real fit.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from livepick.config.nuclei import NucleiSettings
from livepick.nuclei.conics import ConicProblem, dual_program, solve_squared
from livepick.nuclei.ellipses import distances, fit_robustly
from livepick.simulate.outlines import simulate_outline

PERCENTS = np.array([0, 1, 2, 3, 4, 5, 6, 8, *range(10, 100, 5)])
TRIALS, SLICES, POINTS_PER_SLICE = 15, 15, 64
HOLDS = 0.1  # in radii
PLOT = Path(__file__).parents[1] / "docs/images/nuclei-robustness.png"


def solve_once(problem: ConicProblem, weights: np.ndarray) -> np.ndarray:
    with dual_program(problem) as program:
        return program.solve(weights)


FITS = {
    "Squared loss": solve_squared,
    "ε-insensitive loss, as published": solve_once,
    "ε-insensitive loss, reweighted (livepick)": fit_robustly,
}


def errors(percent: int, seed: int) -> list[float]:
    """For each of FITS, the mean distance of the true outline from the fitted one."""
    points = simulate_outline(np.random.default_rng(seed), SLICES, POINTS_PER_SLICE, percent / 100)
    smoothing = NucleiSettings().outline_smoothing * POINTS_PER_SLICE
    problem = ConicProblem(points.xy, points.slices, SLICES, smoothing)
    truth = replace(problem, xy=points.truth)
    return [distances(fit(problem, np.ones(len(points.xy))), truth).mean() for fit in FITS.values()]


if __name__ == "__main__":
    trials = [[errors(percent, seed) for seed in range(TRIALS)] for percent in PERCENTS]
    figure = Figure((6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    quartiles = np.percentile(trials, (25, 50, 75), axis=1).transpose(2, 0, 1)
    for name, (low, median, high) in zip(FITS, quartiles, strict=True):
        axes.plot(PERCENTS, median, ".-", label=name)
        axes.fill_between(PERCENTS, low, high, alpha=0.2)
        held = PERCENTS[np.logical_and.accumulate(median < HOLDS)]
        print(f"{name}: holds up to {held[-1]}% stray points")
    axes.axhline(HOLDS, color="grey", linestyle=":")
    axes.set(xlabel="Stray points (%)", ylabel="Error of the outline (radii)", yscale="log")
    figure.legend(loc="outside upper left", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=110)
