"""Turns lessons into a taught picker."""

from collections.abc import Sequence

import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic import evidence, features
from livepick.picking.harmonic.classifier import Expansion, Problem, fit_blend
from livepick.picking.harmonic.examples import Examples, Study
from livepick.picking.harmonic.network import SPAN
from livepick.picking.harmonic.portrait import Portrait
from livepick.picking.harmonic.proposals import fit_radial_filter, fit_shift
from livepick.picking.harmonic.survey import sigmoid
from livepick.picking.harmonic.taught import TaughtPicker, blend_cuts
from livepick.picking.harmonic.untaught import untaught_logits
from livepick.picking.interface import Lesson, Trained

_FEWEST_MARKS = 3
_FEWEST_TO_VALIDATE = 10  # particles in reviewed areas
_FEWEST_GAPS = 40


class HarmonicLearner:
    pixels_per_particle: float = SPAN

    def __init__(self) -> None:
        self._studies: dict[tuple[int, bytes], Study] = {}

    def learn(self, lessons: Sequence[Lesson], rng: np.random.Generator) -> Trained | None:
        marks = [lesson.marks for lesson in lessons]
        if sum(len(m.particles) + len(m.errors) + len(m.junk) for m in marks) < _FEWEST_MARKS:
            return None
        ring_weights = fit_radial_filter(rng, lessons)
        studies = self._study(lessons, ring_weights)
        if sum(len(study.logits) for study in studies) < _FEWEST_MARKS:
            return None
        cut = float(np.mean([study.cut for study in studies]))
        priors = [
            untaught_logits(study.logits, study.margins, blend_cuts(cut, study.cut))
            for study in studies
        ]
        examples = Examples.draw(rng, studies, priors)

        # A first fit says which of the unmarked candidates are fit to sit for the portrait.
        expansion, problem = _pose(rng, examples, examples.described.values)
        portrait = Portrait.of(examples.described, problem.solve(expansion.penalty(1)).beliefs)
        expansion, problem = _pose(rng, examples, portrait.complete(examples.described))
        fit = fit_blend(problem, expansion)

        usable = np.concatenate([labels.usable for labels in examples.labels])
        chances, counts = sigmoid(fit.left_out), examples.counts * usable
        picker = TaughtPicker(
            portrait=portrait,
            expansion=expansion,
            ring_weights=ring_weights,
            shift_weights=fit_shift(
                np.vstack([study.shift_terms for study in studies]),
                np.concatenate([study.shifts for study in studies]),
            ),
            weights=fit.weights.astype(np.float32),
            cut=cut,
            least_spacing=_least_spacing(np.concatenate([study.gaps for study in studies])),
            usual_emptiness=float(np.mean([study.emptiness for study in studies])),
            threshold=_best_threshold(chances, counts),
        )
        particles = sum(study.reviewed_particles for study in studies)
        if particles < _FEWEST_TO_VALIDATE:
            return Trained(picker)
        reviewed = np.concatenate([labels.reviewed for labels in examples.labels])
        right = np.concatenate([labels.verdict > 0 for labels in examples.labels])
        picked = counts * (reviewed & (chances >= picker.threshold))
        hits = float(picked @ right)
        return Trained(picker, hits / max(float(picked.sum()), 1), min(hits / particles, 1))

    def _study(self, lessons: Sequence[Lesson], ring_weights: Array) -> list[Study]:
        """A study holds on to its lesson, so no other lesson can come to have that id."""
        keys = {(id(lesson), ring_weights.tobytes()): lesson for lesson in lessons}
        self._studies = {
            key: self._studies.get(key) or Study.of(lesson, ring_weights)
            for key, lesson in keys.items()
        }
        return list(self._studies.values())


def _pose(rng: np.random.Generator, examples: Examples, values: Array) -> tuple[Expansion, Problem]:
    emphasis = features.emphasis()
    from_portrait = values.shape[1] - len(emphasis)
    emphasis = np.r_[np.full(from_portrait, features.BROAD), emphasis]
    expansion = Expansion.of(rng, values, emphasis, examples.interest)
    return expansion, Problem(
        expansion.design(values, examples.prior),
        examples.prior,
        examples.counts,
        lambda beliefs: evidence.weigh(examples.labels, beliefs, examples.counts),
    )


def _best_threshold(chances: Array, counts: Array) -> float:
    """With true probabilities, F1 is highest when the threshold is half of that F1."""
    order = np.argsort(-chances)
    hits, picks = np.cumsum((chances * counts)[order]), np.cumsum(counts[order])
    return float(np.clip(np.max(hits / (picks + hits[-1] + 1e-9)), 0.25, 0.5))


def _least_spacing(gaps: Array) -> float:
    if len(gaps) < _FEWEST_GAPS:
        return 0.0
    return float(np.clip(0.85 * np.quantile(gaps, 0.02), 0.5 * SPAN, SPAN))
