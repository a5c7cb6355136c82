"""Trains the cascade from lessons, whether fully picked or corrected live."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.config.cascade import CascadeSettings
from livepick.picking.cascade.calibration import calibrate
from livepick.picking.cascade.picker import CascadePicker
from livepick.picking.cascade.preprocess import Prepared, prepare
from livepick.picking.cascade.sheets import Sheet
from livepick.picking.cascade.training import TrainingSet
from livepick.picking.harmonic import UntaughtPicker
from livepick.picking.harmonic.survey import survey_image
from livepick.picking.harmonic.untaught import emptiness
from livepick.picking.interface import Lesson, Trained

MIN_LABELS = 10
MAX_LESSONS = 48
_ENOUGH_REVIEWED = 30  # particles, from which on nothing is presumed
_CACHE_BYTES = 256 * 2**20
# Defocus and pixel size sway the noise estimate. Training at several keeps a model from relying
# on the grain that denoising leaves.
_NOISE_FACTORS = (1, 0.4, 2.5)


@dataclass
class _Cached:
    renderings: tuple[Prepared, ...]
    untaught: Array | None = None  # its picks
    emptiness: float | None = None

    @property
    def nbytes(self) -> int:
        return sum(image.grey.nbytes for image in self.renderings)


class CascadeLearner:
    def __init__(self, settings: CascadeSettings) -> None:
        self._settings = settings
        self._cache: OrderedDict[str, _Cached] = OrderedDict()

    @property
    def pixels_per_particle(self) -> float:
        return self._settings.pixels_per_particle

    def learn(self, lessons: Sequence[Lesson], rng: np.random.Generator) -> Trained | None:
        marks = [lesson.marks for lesson in lessons]
        if sum(len(m.particles) + len(m.errors) for m in marks) < MIN_LABELS:
            return None
        scarce = sum(m.is_reviewed(m.particles).sum() for m in marks) < _ENOUGH_REVIEWED
        sheets = [
            self._sheet(lesson, number, presume=scarce and bool(lesson.rounds))
            for number, lesson in enumerate(choose_lessons(lessons))
        ]
        if sum(len(sheet.particles) for sheet in sheets) < MIN_LABELS:
            return None
        training = TrainingSet(sheets, self._settings, rng)
        training.replay()
        cascade, found = training.fit(), calibrate(training, self._settings.min_distance)
        if not (cascade and found):
            return None
        usual = self._emptiness(max(sheets, key=lambda sheet: len(sheet.particles)).lesson)
        picker = CascadePicker(cascade, found.weights, found.threshold, usual)
        return Trained(picker, found.precision, found.recall)

    def _cached(self, lesson: Lesson) -> _Cached:
        cached = self._cache.pop(lesson.key, None) or _Cached(
            tuple(
                prepare(lesson.image, lesson.diameter_px, self._settings, factor)
                for factor in _NOISE_FACTORS
            )
        )
        self._cache[lesson.key] = cached
        while sum(entry.nbytes for entry in self._cache.values()) > _CACHE_BYTES:
            self._cache.popitem(last=False)
        return cached

    def _emptiness(self, lesson: Lesson) -> float:
        cached = self._cached(lesson)
        if cached.emptiness is None:
            cached.emptiness = emptiness(survey_image(lesson.image, lesson.diameter_px))
        return cached.emptiness

    def _sheet(self, lesson: Lesson, number: int, *, presume: bool) -> Sheet:
        cached = self._cached(lesson)
        sheet = Sheet(lesson, cached.renderings, number)
        if not presume:
            return sheet
        if cached.untaught is None:
            picker = UntaughtPicker()
            found = picker.pick(lesson.image, lesson.diameter_px)
            cached.untaught = found.xy[found.scores >= picker.threshold]
        return sheet.presuming(cached.untaught)


def choose_lessons(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Of too many, the newest, and an even spread of the others."""
    if len(lessons) <= MAX_LESSONS:
        return list(lessons)
    newest = MAX_LESSONS // 3
    older = np.linspace(0, len(lessons) - newest - 1, MAX_LESSONS - newest).round().astype(int)
    return [*(lessons[index] for index in older), *lessons[-newest:]]
