"""Kernel logistic regression that corrects a prior guess, and learns from uncertain labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic.survey import sigmoid

_LANDMARKS = 300
_FREEDOMS = 0.6, 2, 6
# Deviations of the Gaussian priors on the weights, at freedom 1.
_BIAS, _SLOPE, _LINEAR, _KERNEL = 0.7, 0.3, 1.0, 2.0
_MOST_STEPS = 8
_SETTLED = 0.1  # log-likelihood that another step must gain


@dataclass(frozen=True)
class Expansion:
    """Features, standardised, followed by their likeness to a few examples (Nyström's method)."""

    middle: Array
    spread: Array
    emphasis: Array
    landmarks: Array  # (m, features)

    @classmethod
    def of(
        cls, rng: np.random.Generator, features: Array, emphasis: Array, interest: Array
    ) -> "Expansion":
        """Scales and landmarks from the examples, each counting as much as its `interest`."""
        share = (interest / interest.sum()).astype(np.float32)
        middle = share @ features
        spread = np.sqrt(share @ (features - middle) ** 2) + 0.03
        emphasis = (emphasis / np.linalg.norm(emphasis)).astype(np.float32)
        chosen = np.argsort(rng.exponential(size=len(share)) / interest)[:_LANDMARKS]
        bare = cls(middle, spread, emphasis, features[:0])
        return cls(middle, spread, emphasis, bare.standardise(features[chosen]))

    def standardise(self, features: Array) -> Array:
        return np.asarray(np.clip((features - self.middle) / self.spread, -4, 4) * self.emphasis)

    def design(self, features: Array, prior: Array) -> Array:
        """The rows whose weighted sums are added to the prior log-odds."""
        scaled = self.standardise(features)
        columns = (
            np.ones((len(prior), 1)),
            prior[:, None],
            scaled,
            _likeness(scaled, self.landmarks),
        )
        return np.hstack(columns, dtype=np.float32)

    def penalty(self, freedom: float) -> Array:
        """The inverse covariance of the weights. More freedom lets labels overrule the prior."""
        deviations = np.r_[_BIAS, _SLOPE, np.full(len(self.middle), _LINEAR * freedom**0.5)]
        linear, count = len(deviations), len(self.landmarks)
        penalty = np.diag(np.r_[deviations**-2, np.zeros(count)])
        kernel = _likeness(self.landmarks, self.landmarks) + 1e-3 * np.eye(count)
        penalty[linear:, linear:] = kernel / (_KERNEL * freedom) ** 2
        return penalty


def _likeness(first: Array, second: Array) -> Array:
    exponent = first @ second.T
    exponent -= np.einsum("nf,nf->n", first, first)[:, None] / 2
    exponent -= np.einsum("nf,nf->n", second, second) / 2
    return np.asarray(np.exp(exponent, out=exponent))


@dataclass(frozen=True)
class Fit:
    weights: Array
    left_out: Array  # each example's log-odds, had its own label been withheld
    ratios: Array  # each example's log-likelihood ratio from the labels
    beliefs: Array  # the chance that it is a particle, given both model and labels


@dataclass(frozen=True)
class Problem:
    design: Array
    prior: Array  # log-odds to start from
    counts: Array  # how many examples each row stands for
    weigh: Callable[[Array], Array]  # from current beliefs to the labels' log-likelihood ratios

    def surprise(self, logits: Array, ratios: Array) -> float:
        """The labels' negative log-likelihood."""
        each = np.logaddexp(0, logits) - np.logaddexp(0, logits + ratios) + np.maximum(ratios, 0)
        return float(self.counts @ each)

    def solve(self, penalty: Array, start: Fit | None = None) -> Fit:
        """The most probable weights, by Newton's method."""
        weights = start.weights if start else np.zeros(len(penalty))
        ratios = start.ratios if start else self.weigh(sigmoid(self.prior))
        logits = self.prior + self.design @ weights.astype(np.float32)
        for _ in range(_MOST_STEPS):
            ratios = self.weigh(sigmoid(logits + ratios))
            slope, curvature = self._derivatives(logits, ratios)
            telling = curvature > 2e-3
            scaled = self.design[telling] * np.sqrt(curvature[telling], dtype=np.float32)[:, None]
            hessian = scaled.T @ scaled + penalty
            step = np.linalg.solve(hessian, slope @ self.design - penalty @ weights)
            change = self.design @ step.astype(np.float32)
            sizes = 0, 0.1, 0.3, 0.6, 1
            costs = [
                self.surprise(logits + size * change, ratios)
                + (weights + size * step) @ penalty @ (weights + size * step) / 2
                for size in sizes
            ]
            size = sizes[np.argmin(costs)]
            weights, logits = weights + size * step, logits + size * change
            if costs[0] - min(costs) < _SETTLED + costs[0] / 500:
                break
        # The last step solved a least-squares problem, from which a row is easily taken out.
        slope = slope - curvature * change
        felt = np.abs(slope) > 2e-3
        rows = self.design[felt]
        variance = np.einsum("nf,nf->n", rows @ np.linalg.inv(hessian).astype(np.float32), rows)
        left_out = logits.copy()
        left_out[felt] -= variance * slope[felt] / np.maximum(1 - variance * curvature[felt], 0.02)
        return Fit(weights, left_out, ratios, sigmoid(logits + ratios))

    def _derivatives(self, logits: Array, ratios: Array) -> tuple[Array, Array]:
        chance = sigmoid(logits)
        slope = self.counts * (sigmoid(logits + ratios) - chance)
        curvature = self.counts * chance * (1 - chance) * -np.expm1(-np.abs(ratios))
        return slope.astype(np.float32), curvature


def fit_blend(problem: Problem, expansion: Expansion) -> Fit:
    """Fits of rising freedom, averaged by how well each foretells labels left out."""
    fits: list[Fit] = []
    for freedom in _FREEDOMS:
        fits.append(problem.solve(expansion.penalty(freedom), fits[-1] if fits else None))
    surprises = [problem.surprise(fit.left_out, fits[0].ratios) for fit in fits]
    doubts = surprises + np.log(_FREEDOMS)  # a tie goes to the more cautious
    shares = np.exp((doubts.min() - doubts) / 2)
    parts = zip(*(vars(fit).values() for fit in fits), strict=True)
    return Fit(*(np.average(part, axis=0, weights=shares) for part in parts))
