"""The three stages, and their votes."""

import math
from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.config.cascade import CascadeSettings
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

    def judge(self, levels: Array) -> tuple[Array, Array]:
        """Each point's evidence, (n, 4), and whether it passes the votes.

        Evidence is each stage's mean log-odds, then the lowest of them. The expected cost of a
        pick falls as its odds rise, but rounds to 0 or 10 long before they stop telling.
        """
        settings = self.settings
        first, *later = odds = [stage.log_odds(levels) for stage in self.stages]
        needed = settings.particle_votes if later else settings.lone_stage_votes
        passed = particle_votes(first, settings) >= needed
        for stage in later if settings.error_votes else ():
            passed &= lets_through(stage, settings)
        evidence = np.empty((4, levels.shape[1]), np.float32)
        evidence[:3] = [stage.mean(axis=0) for stage in odds]
        evidence[3] = evidence[:3].min(axis=0)
        return evidence.T, passed


def particle_votes(log_odds: Array, settings: CascadeSettings) -> Array:
    """A member votes for the class of least expected cost."""
    return np.asarray((log_odds > math.log(settings.false_pick_cost)).sum(axis=0))


def lets_through(log_odds: Array, settings: CascadeSettings) -> Array:
    against = settings.ensemble_size - particle_votes(log_odds, settings)
    return against < (settings.error_votes or settings.ensemble_size / 2)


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
