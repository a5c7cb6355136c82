"""Scoring picks against reference coordinates, and methods against the number of lessons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.config.picking import PickingSettings
from livepick.errors import InputError
from livepick.formats.coordinates import Coordinates, CoordinateSource, pair_micrographs
from livepick.picking.interface import Lesson, Picker
from livepick.picking.precision import Curve, match_by_score
from livepick.picking.reduce import coarsen
from livepick.picking.scoring import match

MAX_TEST_MICROGRAPHS = 12


@dataclass(frozen=True)
class Trial:
    """One micrograph. A pick is right if it pairs with a centre within half a diameter."""

    candidates: Coordinates
    truth: Array
    diameter_px: float


@dataclass(frozen=True)
class Evaluation:
    name: str
    micrographs: int
    particles: int
    picks: int
    right: int
    curve: Curve | None  # needs scores
    trained_on: int | None = None  # micrographs, in a learning curve

    @property
    def precision(self) -> float:
        return self.right / max(self.picks, 1)

    @property
    def recall(self) -> float:
        """The paper's true positive rate."""
        return self.right / max(self.particles, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.picks + self.particles, 1)

    @property
    def fpr(self) -> float:
        """The paper's false positive rate: wrong picks over all picks."""
        return (self.picks - self.right) / max(self.picks, 1)

    def figures(self) -> dict[str, str | float | None]:
        curve = self.curve
        return {
            "name": self.name,
            **({} if self.trained_on is None else {"trained_on": self.trained_on}),
            "micrographs": self.micrographs,
            "particles": self.particles,
            "picks": self.picks,
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "average_precision": curve.average_precision if curve else None,
            "tpr": self.recall,
            "fpr": self.fpr,
            "best_f1": float(curve.f1.max()) if curve else None,
            "at_score": float(curve.thresholds[curve.f1.argmax()]) if curve else None,
        }


def evaluate(name: str, trials: Sequence[Trial], threshold: float) -> Evaluation:
    """Candidates below `threshold` count for the curve only."""
    picks = right = 0
    ranked, verdicts, scored = [np.empty(0)], [np.empty(0, bool)], True
    for trial in trials:
        xy, scores, radius = trial.candidates.xy, trial.candidates.scores, trial.diameter_px / 2
        accepted = xy if scores is None else xy[scores >= threshold]
        picks += len(accepted)
        right += int(match(accepted, trial.truth, radius)[0].sum())
        if scores is not None:
            ranked.append(scores)
            verdicts.append(match_by_score(xy, scores, trial.truth, radius))
        elif len(xy):
            scored = False
    particles = sum(len(trial.truth) for trial in trials)
    curve = Curve.of(ranked, verdicts, particles)
    ranks_picks = scored and len(curve.thresholds) > 1
    return Evaluation(name, len(trials), particles, picks, right, curve if ranks_picks else None)


def evaluate_files(
    picks: Sequence[Path], reference: Path, diameter_px: float, min_score: float
) -> tuple[list[Evaluation], list[str]]:
    """Each source of picks on the micrographs that all have; also the references left out."""
    labels = CoordinateSource(reference)
    sources = [CoordinateSource(path) for path in picks]
    pairings = [pair_micrographs(labels, source) for source in sources]
    names = labels.micrographs()
    truths = {name: labels.find(name).xy for name in names if all(name in p for p in pairings)}
    if not truths:
        raise InputError(
            f"{reference} and {', '.join(map(str, picks))} have no micrograph's name in common"
        )
    evaluations = [
        evaluate(
            str(source.path),
            [Trial(source.find(pairing[name]), xy, diameter_px) for name, xy in truths.items()],
            min_score,
        )
        for source, pairing in zip(sources, pairings, strict=True)
    ]
    return evaluations, [str(name) for name in names if name not in truths]


def plan_learning_curve(micrographs: int) -> list[int]:
    """How many to train on at each point; the micrographs after the last are the test."""
    most = micrographs - min(max(1, micrographs // 3), MAX_TEST_MICROGRAPHS)
    return sorted({0, most} | {n for k in range(30) if (n := round(1.5**k)) < most})


def learning_curve(lessons: Sequence[Lesson], settings: PickingSettings) -> Iterator[Evaluation]:
    """Train on ever more of the first lessons, and pick the last."""
    from livepick.picking.methods import learn, make_learner, untaught_picker

    learner = make_learner(settings)
    lessons = [
        replace(
            lesson, image=coarsen(lesson.image, lesson.diameter_px, learner.pixels_per_particle)
        )
        for lesson in lessons
    ]
    counts = plan_learning_curve(len(lessons))
    for count in counts:
        trained = learn(learner, lessons[:count], settings.drop_unlike) if count else None
        picker = trained.picker if trained else untaught_picker()
        trials = [_pick(picker, lesson) for lesson in lessons[counts[-1] :]]
        evaluation = evaluate(settings.method or "harmonic", trials, picker.threshold)
        yield replace(evaluation, trained_on=count)


def _pick(picker: Picker, lesson: Lesson) -> Trial:
    found = picker.pick(lesson.image, lesson.diameter_px)
    return Trial(Coordinates(found.xy, found.scores), lesson.marks.particles, lesson.diameter_px)
