"""The candidates of lessons, labelled, as rows to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic import evidence, features
from livepick.picking.harmonic.features import Description
from livepick.picking.harmonic.network import SPAN
from livepick.picking.harmonic.proposals import propose, shift_terms
from livepick.picking.harmonic.survey import sigmoid, survey_image
from livepick.picking.harmonic.untaught import emptiness, image_cut
from livepick.picking.interface import Lesson
from livepick.picking.spacing import close_pairs, nearest

_MOST_ROWS = 12_000  # accuracy stops rising well before; more would only slow each update


@dataclass(frozen=True)
class Study:
    """What is kept of one lesson between updates. Lengths are in pixels of the view."""

    lesson: Lesson
    described: Description
    logits: Array  # the network's
    margins: Array
    cut: float
    emptiness: float
    labels: evidence.Labels
    shift_terms: Array  # of the candidates on marked particles
    shifts: Array  # complex, from those candidates to their marks
    gaps: Array  # between neighbouring marked particles
    reviewed_particles: int

    @classmethod
    def of(cls, lesson: Lesson, ring_weights: Array) -> "Study":
        survey, marks = survey_image(lesson.image, lesson.diameter_px), lesson.marks
        xy, logits = propose(survey, ring_weights)
        described = features.describe(survey, xy, logits)
        labels = evidence.label(lesson, survey.view.to_full(xy))
        particles, right = survey.view.to_reduced(marks.particles), labels.verdict > 0
        shifts = particles[nearest(xy[right], particles, SPAN)[1]] - xy[right]
        distinct = particles[np.unique(particles // 4, axis=0, return_index=True)[1]]
        first, second, gaps = close_pairs(distinct, distinct, 1.5 * SPAN)
        return cls(
            lesson=lesson,
            described=described._replace(values=described.values.astype(np.float16)),
            logits=logits,
            margins=survey.margin(xy),
            cut=image_cut(survey),
            emptiness=emptiness(survey),
            labels=labels,
            shift_terms=shift_terms(xy[right], described.waves[right]),
            shifts=shifts @ (1, 1j),
            gaps=gaps[first < second],
            reviewed_particles=int(marks.is_reviewed(marks.particles).sum()),
        )


@dataclass(frozen=True)
class Examples:
    """A sample of the studies' candidates, in which the telling ones are likelier."""

    described: Description
    prior: Array
    interest: Array
    counts: Array  # how many candidates each stands for
    labels: list[evidence.Labels]

    @classmethod
    def draw(
        cls, rng: np.random.Generator, studies: Sequence[Study], priors: Sequence[Array]
    ) -> "Examples":
        prior = np.concatenate(priors)
        verdict = np.concatenate([study.labels.verdict for study in studies])
        interest = sigmoid(prior) * (1 + (verdict < 0)) + (verdict > 0) + 0.05
        # Scattered clicks are few and say the most, so they are all kept.
        clicked = (verdict != 0) & ~np.concatenate([study.labels.reviewed for study in studies])
        chance = interest * (1 + 20 * clicked)
        for _ in range(8):
            chance = np.minimum(chance * _MOST_ROWS / chance.sum(), 1)
        taken = rng.random(len(chance)) < chance
        rows = np.split(taken, np.cumsum([len(part) for part in priors])[:-1])
        parts = [study.described.take(r) for study, r in zip(studies, rows, strict=True)]
        values, rings, waves = map(np.concatenate, zip(*parts, strict=True))
        return cls(
            Description(values.astype(np.float32), rings, waves),
            prior[taken],
            interest[taken],
            1 / chance[taken],
            [study.labels.take(r) for study, r in zip(studies, rows, strict=True)],
        )
