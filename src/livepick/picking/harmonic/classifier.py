"""Kernel logistic regression that corrects a prior guess, and learns from uncertain labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic.survey import sigmoid

P = dict(land=200, lin=0.12, rbf=2.0, width=1.0, bias=0.7, slope=0.3, it=8, lead=2.0, nlead=40)


@dataclass(frozen=True)
class Expansion:
    """Features, standardised, followed by their likeness to a few examples (Nyström's method)."""

    middle: Array
    spread: Array
    emphasis: Array
    landmarks: Array  # (m, features)

    def __call__(self, features: Array) -> Array:
        scaled = self.standardise(features)
        return np.hstack([scaled, _likeness(scaled, self.landmarks)])

    def standardise(self, features: Array) -> Array:
        return np.asarray(np.clip((features - self.middle) / self.spread, -4, 4) * self.emphasis)


@dataclass(frozen=True)
class Classifier:
    expansion: Expansion
    weights: Array  # the bias, the prior's weight, then the expansion's

    def logits(self, features: Array, prior: Array) -> Array:
        bias, slope = self.weights[:2]
        return np.asarray(bias + (1 + slope) * prior + self.expansion(features) @ self.weights[2:])


def _likeness(first: Array, second: Array) -> Array:
    exponent = first @ second.T
    exponent -= np.einsum("nf,nf->n", first, first)[:, None] / 2
    exponent -= np.einsum("nf,nf->n", second, second) / 2
    exponent *= P["width"]
    return np.asarray(np.exp(exponent, out=exponent))


def choose_expansion(rng: np.random.Generator, features: Array, interest: Array) -> Expansion:
    """Scales and landmarks from the examples, each counting as much as its `interest`."""
    share = (interest / interest.sum()).astype(np.float32)
    middle = share @ features
    spread = np.sqrt(share @ (features - middle) ** 2) + 0.03
    emphasis = np.where(np.arange(len(middle)) < P["nlead"], P["lead"], 1)
    emphasis = (emphasis / np.linalg.norm(emphasis)).astype(np.float32)
    chosen = np.argsort(rng.exponential(size=len(share)) / interest)[: P["land"]]
    bare = Expansion(middle, spread, emphasis, features[:0])
    return Expansion(middle, spread, emphasis, bare.standardise(features[chosen]))


def fit(
    expansion: Expansion,
    features: Array,
    prior: Array,
    counts: Array,
    weigh: Callable[[Array], Array],
) -> tuple[Classifier, Array, Array]:
    """The most probable classifier; per example its left-out log-odds and its belief.

    `prior` holds log-odds to start from, `counts` how many examples each row stands for.
    `weigh` turns current beliefs into each row's log-likelihood ratio from the labels.
    """
    design = np.hstack(
        [np.ones((len(prior), 1)), prior[:, None], expansion(features)], dtype=np.float32
    )
    linear = 2 + features.shape[1]
    penalty = np.zeros((design.shape[1],) * 2)
    penalty[:linear, :linear] = np.diag(
        1 / np.r_[P["bias"], P["slope"], np.full(linear - 2, P["lin"] * 12)] ** 2
    )
    kernel = _likeness(expansion.landmarks, expansion.landmarks)
    penalty[linear:, linear:] = (kernel + 1e-3 * np.eye(len(kernel))) / P["rbf"] ** 2
    weights, logits = np.zeros(design.shape[1]), prior
    ratio = weigh(sigmoid(prior))

    def cost(weights: Array, logits: Array) -> float:
        surprise = np.logaddexp(0, logits) - np.logaddexp(0, logits + ratio) + np.maximum(ratio, 0)
        return float(counts @ surprise + weights @ penalty @ weights / 2)

    for _ in range(P["it"]):
        ratio = weigh(sigmoid(logits + ratio))
        chance, belief = sigmoid(logits), sigmoid(logits + ratio)
        slope = counts * (belief - chance)
        curvature = counts * chance * (1 - chance) * -np.expm1(-np.abs(ratio))
        telling = curvature > 1e-3
        scaled = design[telling] * np.sqrt(curvature[telling], dtype=np.float32)[:, None]
        hessian = scaled.T @ scaled + penalty
        step = np.linalg.solve(hessian, slope.astype(np.float32) @ design - penalty @ weights)
        change, before = design @ step.astype(np.float32), cost(weights, logits)
        size = next(
            (
                s
                for s in (1, 0.5, 0.25, 0.1)
                if cost(weights + s * step, logits + s * change) < before
            ),
            0,
        )
        weights, logits = weights + size * step, logits + size * change
        if before - cost(weights, logits) < 0.3:
            break
    variance = np.einsum("nf,nf->n", design @ np.linalg.inv(hessian).astype(np.float32), design)
    chance, belief = sigmoid(logits), sigmoid(logits + ratio)
    left_out = logits - variance * counts * (belief - chance) / np.maximum(
        1 - variance * curvature, 0.1
    )
    return Classifier(expansion, weights.astype(np.float32)), left_out, belief
