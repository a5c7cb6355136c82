"""The three stages, and their votes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from livepick.arrays import Array
from livepick.config.cascade import CascadeSettings
from livepick.picking.cascade import kernels
from livepick.picking.cascade.bayes import Ensemble, Quantiser, fit_ensemble
from livepick.picking.cascade.features import feature_sources

MIN_ERRORS = 8  # vectors that a stage needs in its error class
MIN_SHARE_FOR_STAGE_3 = 0.3
# Merit is a weighted sum of evidence. Until weights are fitted: the stages' mean plus their worst.
EVEN_WEIGHTS = np.array([1 / 3, 1 / 3, 1 / 3, 1], np.float32)


@dataclass(frozen=True)
class Cascade:
    settings: CascadeSettings
    quantiser: Quantiser
    stages: tuple[Ensemble, ...]  # three, or only the first while there are no errors
    margin: float = 0  # diameters along the image's border in which nothing is picked

    def evidence(self, batches: Iterable[Array]) -> Array:
        """(points, 4) from batches of features: each stage's log-odds, then the lowest of them.

        The expected cost of a pick falls as its odds rise, but rounds to 0 or 10 long before they
        stop telling. Averaging an ensemble's log-likelihoods spares running its members.
        """
        parts = [np.empty((4, 0), np.float32)]
        for features in batches:
            parts.append(np.empty((4, features.shape[1]), np.float32))
            kernels.sum_four(self.quantiser(features), self._mean_table, parts[-1])
        background, errors, second, third = np.hstack(parts)
        odds = -np.array([np.logaddexp(background, errors), second, third])
        return np.vstack([odds, odds.min(axis=0)]).T

    def passes(self, features: Array) -> Array:
        """Which points have the votes."""
        settings, levels = self.settings, self.quantiser(features)
        first, *later = self.stages
        needed = settings.particle_votes if later else settings.lone_stage_votes
        passed = particle_votes(first.log_odds(levels), settings) >= needed
        for stage in later:
            passed &= lets_through(stage.log_odds(levels), settings)
        return passed

    @cached_property
    def _mean_table(self) -> Array:
        """The last column there is stands in for those of missing classes and stages."""
        table = np.dstack([stage.mean_table() for stage in self.stages])
        return np.ascontiguousarray(table[..., np.arange(4).clip(max=table.shape[2] - 1)])


def particle_votes(log_odds: Array, settings: CascadeSettings) -> Array:
    """A member votes for the class of least expected cost."""
    return np.asarray((log_odds > math.log(settings.false_pick_cost)).sum(axis=0))


def lets_through(log_odds: Array, settings: CascadeSettings) -> Array:
    against = settings.ensemble_size - particle_votes(log_odds, settings)
    return against < settings.error_votes


def fit_stages(
    particles: Array,
    background: Array,
    errors: Array,
    settings: CascadeSettings,
    rng: np.random.Generator,
) -> tuple[Ensemble, ...]:
    """Each class is given as levels, (features, vectors)."""
    sources = feature_sources(settings)

    def fit(*others: Array) -> Ensemble:
        return fit_ensemble([particles, *others], sources, settings, rng)

    if errors.shape[1] < MIN_ERRORS:
        return (fit(background),)
    first, second = fit(background, errors), fit(errors)
    odds = second.log_odds(errors)
    through = lets_through(odds, settings)
    # Stage 2 has seen these errors and lets too few through, so its near misses join them.
    count = max(through.sum(), MIN_ERRORS, round(MIN_SHARE_FOR_STAGE_3 * len(through)))
    return first, second, fit(errors[:, np.lexsort((odds.mean(axis=0), through))[-count:]])
