"""Turns lessons into a taught picker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic import classifier, evidence, features
from livepick.picking.harmonic.network import SPAN
from livepick.picking.harmonic.survey import Survey, sigmoid, survey_image, view_shape
from livepick.picking.harmonic.taught import TaughtPicker, propose, shift_terms
from livepick.picking.harmonic.untaught import emptiness, untaught_logits, usual_spacing
from livepick.picking.interface import Lesson, Trained
from livepick.picking.scoring import match
from livepick.picking.spacing import nearest, suppress

Q = dict(radial=1, shift=1, spacing=1, rows=10000, th=None)
_FEWEST_MARKS = 3


@dataclass(frozen=True)
class _Examples:
    """The candidates of one lesson."""

    lesson: Lesson
    survey: Survey
    xy: Array
    features: Array
    shift_terms: Array
    prior: Array
    labels: evidence.Labels

    @property
    def particles(self) -> Array:
        return self.survey.view.to_reduced(self.lesson.marks.particles)


class HarmonicLearner:
    pixels_per_particle: float = SPAN

    def __init__(self) -> None:
        self._surveys: dict[str, Survey] = {}

    def learn(self, lessons: Sequence[Lesson], rng: np.random.Generator) -> Trained | None:
        if (
            sum(len(x.marks.particles) + len(x.marks.errors) + len(x.marks.junk) for x in lessons)
            < _FEWEST_MARKS
        ):
            return None
        for x in lessons:
            if x.key not in self._surveys:
                self._surveys[x.key] = survey_image(x.image, x.diameter_px)
        surveys = [self._surveys[x.key] for x in lessons]
        ring_weights = _fit_radial_filter(rng, lessons, surveys)
        examples = [_collect(x, s, ring_weights) for x, s in zip(lessons, surveys, strict=True)]
        cuts = np.cumsum([len(x.xy) for x in examples])[:-1]
        labels = [x.labels for x in examples]
        described = np.vstack([x.features for x in examples])
        prior = np.concatenate([x.prior for x in examples])
        verdict = np.concatenate([x.verdict for x in labels])
        usable = np.concatenate([x.usable for x in labels])
        interest = sigmoid(prior) + 0.05 + (verdict > 0) + (verdict < 0) * sigmoid(prior)
        expansion = classifier.choose_expansion(rng, described, interest)

        def weigh(beliefs: Array) -> Array:
            return np.concatenate(evidence.weigh(labels, np.split(beliefs, cuts))) * usable

        fitted, left_out, beliefs = classifier.fit(
            expansion, described, prior, np.ones(len(prior)), weigh
        )
        self.debug = described, prior, verdict, usable
        shift_weights = _fit_shift(examples)
        spacing = _least_spacing(examples)
        chances = []
        for x, logits in zip(examples, np.split(left_out, cuts), strict=True):
            chances.append(
                sigmoid(logits[suppress(x.xy, logits, spacing or usual_spacing(x.survey))])
            )
        chance = -np.sort(-np.concatenate(chances))
        f1 = 2 * np.cumsum(chance) / (np.arange(1, len(chance) + 1) + chance.sum())
        threshold = Q["th"] or float(np.clip(f1.max() / 2, 0.25, 0.5))
        usual = float(np.mean([emptiness(s) for s in surveys]))
        return Trained(TaughtPicker(ring_weights, shift_weights, fitted, spacing, usual, threshold))


def _collect(lesson: Lesson, survey: Survey, ring_weights: Array) -> _Examples:
    xy, logits = propose(survey, ring_weights)
    rings, waves = features.harmonics(survey, xy)
    return _Examples(
        lesson,
        survey,
        xy,
        features.describe(survey, xy, logits, rings, waves),
        shift_terms(xy, waves),
        untaught_logits(survey, xy, logits),
        evidence.label(lesson, survey.view.to_full(xy)),
    )


def _fit_radial_filter(
    rng: np.random.Generator, lessons: Sequence[Lesson], surveys: list[Survey]
) -> Array:
    marked, anywhere, missed = [], [], 0
    for lesson, survey in zip(lessons, surveys, strict=True):
        particles = survey.view.to_reduced(lesson.marks.particles)
        missed += np.sum(nearest(particles, survey.peaks, 0.3 * SPAN)[1] < 0)
        marked.append(features.harmonics(survey, particles)[0])
        anywhere.append(
            features.harmonics(survey, rng.random((300, 2)) * survey.view.pixels.shape[::-1])[0]
        )
    positive, background = np.vstack(marked), np.vstack(anywhere)
    if (
        not Q["radial"]
        or len(positive) < 5
        or (Q["radial"] == 1 and missed < max(3, 0.05 * len(positive)))
    ):
        return np.zeros(len(features.RADII))
    covariance = np.cov(background.T)
    covariance += (0.02 * covariance.diagonal().mean() + 1e-6) * np.eye(len(covariance))
    weights = np.linalg.solve(covariance, positive.mean(axis=0) - background.mean(axis=0))
    return np.asarray(weights / np.sqrt(weights @ covariance @ weights + 1e-12))


def _fit_shift(examples: list[_Examples]) -> Array:
    terms, wanted = [], []
    for x in examples:
        right = x.labels.verdict > 0
        index = nearest(x.xy[right], x.particles, SPAN)[1]
        terms.append(x.shift_terms[right])
        wanted.append((x.particles[index] - x.xy[right]) @ (1, 1j))
    design, shifts = np.vstack(terms), np.concatenate(wanted)
    gram = (design.conj().T @ design).real + 300 * np.eye(design.shape[1])
    return np.asarray(np.linalg.solve(gram, (design.conj().T @ shifts).real)) * Q["shift"]


def _least_spacing(examples: list[_Examples]) -> float:
    from livepick.picking.spacing import close_pairs

    gaps = []
    for x in examples:
        i, j, d = close_pairs(x.particles, x.particles, 1.5 * SPAN)
        gaps.append(d[i < j])
    gap = np.concatenate(gaps)
    if len(gap) < 40 or not Q["spacing"]:
        return 0.0
    return float(np.clip(0.85 * Q["spacing"] * np.quantile(gap, 0.02), 0.4 * SPAN, SPAN))
