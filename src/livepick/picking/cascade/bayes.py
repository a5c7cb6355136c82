"""Bootstrap ensembles of naive Bayes classifiers over entropy-cut, divergence-weighted features.

Features are first rounded to one of LEVELS even steps, and bins are runs of those levels. A whole
ensemble is then one table from feature and level to every member's log-likelihood ratios.
"""

from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.config.cascade import CascadeSettings
from livepick.picking.cascade import kernels

LEVELS = 32
_VECTOR = 8  # rows padded to a multiple of this are summed with vector instructions alone


@dataclass(frozen=True)
class Quantiser:
    low: Array  # (features,)
    gain: Array

    @classmethod
    def fit(cls, features: Array) -> "Quantiser":
        ordered = np.sort(features, axis=1)
        tail = ordered.shape[1] // 200
        low, high = ordered[:, tail].copy(), ordered[:, -1 - tail]
        return cls(low, LEVELS / np.maximum(high - low, np.float32(1e-6)))

    def __call__(self, features: Array) -> Array:
        levels = np.empty(features.shape, np.uint8)
        kernels.quantise(np.ascontiguousarray(features), self.low, self.gain, LEVELS - 1, levels)
        return levels


@dataclass(frozen=True)
class Ensemble:
    """Class 0 is the particle; the others are weighed against it."""

    table: Array  # (features, LEVELS, other classes × members, padded)
    prior_ratios: Array  # (other classes, members), logarithms

    def log_odds(self, levels: Array) -> Array:
        """(members, points): log of P(particle) / P(anything else)."""
        sums = np.zeros((levels.shape[1], self.table.shape[2]), np.float32)
        kernels.sum_tables(np.ascontiguousarray(levels), self.table, sums)
        ratios = np.ascontiguousarray(sums.T[: self.prior_ratios.size])
        ratios = ratios.reshape(*self.prior_ratios.shape, -1) + self.prior_ratios[..., None]
        return np.asarray(-np.logaddexp.reduce(ratios))

    def mean_table(self) -> Array:
        """(features, LEVELS, other classes): the members' mean, with the priors folded in."""
        used = self.table[..., : self.prior_ratios.size]
        table = used.reshape(*used.shape[:2], *self.prior_ratios.shape).mean(axis=-1)
        table[0] += self.prior_ratios.mean(axis=-1)
        return np.asarray(table)


def fit_ensemble(
    classes: list[Array], sources: Array, settings: CascadeSettings, rng: np.random.Generator
) -> Ensemble:
    """`classes` holds each class's levels as (features, vectors), the particles first."""
    members, features = settings.ensemble_size, len(classes[0])
    counts = np.stack(
        [count_levels(levels, bootstrap(levels.shape[1], members, rng)) for levels in classes]
    )
    drawn = np.zeros((features, members), np.float32)
    np.add.at(drawn, sources, bootstrap(len(sources), members, rng))
    logs, divergences = likelihoods(counts, bisect(counts, settings.bisections))
    weights = drawn * divergences / np.maximum(np.where(drawn, divergences, 0).max(axis=0), 1e-9)
    ratios = ((logs[1:] - logs[0]) * weights[:, None]).transpose(1, 2, 0, 3)
    sizes = np.log([levels.shape[1] for levels in classes], dtype=np.float32)
    return Ensemble(
        _padded(ratios.reshape(features, LEVELS, -1)),
        np.repeat((sizes[1:] - sizes[0])[:, None], members, axis=1),
    )


def bootstrap(size: int, members: int, rng: np.random.Generator) -> Array:
    """(size, members): how often each member draws each item."""
    draws = rng.integers(size, size=(size, members)) * members + np.arange(members)
    counts = np.bincount(draws.ravel(), minlength=size * members)
    return counts.reshape(size, members).astype(np.float32)


def count_levels(levels: Array, weights: Array) -> Array:
    """(features, LEVELS, members) histograms of one class."""
    padded = _padded(weights)
    counts = np.zeros((len(levels), LEVELS, padded.shape[1]), np.float32)
    kernels.count_levels(np.ascontiguousarray(levels), padded, counts)
    return counts[..., : weights.shape[1]]


def bisect(counts: Array, rounds: int) -> Array:
    """(features, LEVELS, members): whether a bin starts at that level.

    Each round cuts every bin where the entropy of the split, summed over the classes, is largest.
    """
    starts = np.zeros(counts.shape[1:], bool)
    starts[:, 0] = True
    for _ in range(rounds):
        below, total = _within_bins(counts, starts)
        share = below / np.maximum(total, 1)
        entropy = -sum(p * np.log(np.maximum(p, 1e-9)) for p in (share, 1 - share))
        entropy = np.asarray(entropy).sum(axis=0)
        best = entropy.copy()
        for level in range(1, LEVELS):
            best[:, level] = np.maximum(best[:, level], best[:, level - 1] * ~starts[:, level])
        rises = best > np.where(starts, 0, np.roll(best, 1, axis=1))
        _fill_from_end(best, starts)
        starts |= rises & (entropy == best)
    return starts


def likelihoods(counts: Array, starts: Array) -> tuple[Array, Array]:
    """Per class and level, log P(its bin); per feature and member, the mean KL divergence."""
    _, in_bin = _within_bins(counts, starts)
    sizes = counts.sum(axis=2, keepdims=True)
    # Every class gets the same small share, or a rare one would claim the bins nobody fills.
    floor = 1 / sizes.min(axis=0)
    shares = (in_bin / sizes + floor) / (1 + floor * starts.sum(axis=1, keepdims=True, dtype="f4"))
    logs, classes = np.log(shares), len(counts)
    divergences = (shares * (classes * logs - logs.sum(axis=0)) * starts).sum(axis=(0, 2))
    return logs, divergences / (classes * (classes - 1))


def _within_bins(counts: Array, starts: Array) -> tuple[Array, Array]:
    """Per level, the count below it in its bin, and the count of the whole bin."""
    below = np.zeros_like(counts)
    for level in range(1, LEVELS):
        below[:, :, level] = (below[:, :, level - 1] + counts[:, :, level - 1]) * ~starts[:, level]
    total = below + counts
    _fill_from_end(total, starts)
    return below, total


def _fill_from_end(values: Array, starts: Array) -> None:
    """Give every level the value of its bin's last level."""
    for level in range(LEVELS - 1, 0, -1):
        np.copyto(values[..., level - 1, :], values[..., level, :], where=~starts[:, level])


def _padded(rows: Array) -> Array:
    widths = [(0, 0)] * (rows.ndim - 1) + [(0, -rows.shape[-1] % _VECTOR)]
    return np.ascontiguousarray(np.pad(rows, widths), np.float32)
