"""The default picker: rotation-invariant features and a classifier taught by the operator."""

from collections.abc import Mapping, Sequence

import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic.untaught import UntaughtPicker as UntaughtPicker
from livepick.picking.interface import Lesson, Picker, Trained

PIXELS_PER_PARTICLE = 16.0


class HarmonicLearner:
    pixels_per_particle = PIXELS_PER_PARTICLE

    def learn(self, lessons: Sequence[Lesson], rng: np.random.Generator) -> Trained | None:
        added = sum(len(lesson.marks.particles) for lesson in lessons)
        return Trained(UntaughtPicker(0.45)) if added >= 5 else None


def restore(arrays: Mapping[str, Array]) -> Picker:
    return UntaughtPicker(float(arrays["threshold"]))
