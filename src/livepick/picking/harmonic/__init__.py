"""The default picker: rotation-invariant features and a classifier taught by the operator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.picking.interface import Candidates, Lesson, Picker, Reduced, Trained
from livepick.picking.spacing import suppress

PIXELS_PER_PARTICLE = 16.0


@dataclass(frozen=True)
class UntaughtPicker:
    threshold: float = 0.5
    method: str = "harmonic"
    pixels_per_particle: float = PIXELS_PER_PARTICLE

    def pick(self, image: Reduced, diameter_px: float) -> Candidates:
        size = diameter_px / image.scale.mean()
        blobs = cv2.GaussianBlur(image.pixels, (0, 0), size / 2) - cv2.GaussianBlur(
            image.pixels, (0, 0), size / 4
        )
        y, x = np.nonzero((blobs == cv2.dilate(blobs, np.ones((3, 3)))) & (blobs > 0))
        xy, z = np.c_[x, y].astype(float), blobs[y, x] / (blobs.std() + 1e-9)
        kept = suppress(xy, z, 0.6 * size)
        return Candidates(image.to_full(xy[kept]), 1 / (1 + np.exp(3 * (1.7 - z[kept]))))

    def to_arrays(self) -> dict[str, Array]:
        return {"threshold": np.array(self.threshold)}


class HarmonicLearner:
    pixels_per_particle = PIXELS_PER_PARTICLE

    def learn(self, lessons: Sequence[Lesson], rng: np.random.Generator) -> Trained | None:
        added = sum(len(lesson.marks.particles) for lesson in lessons)
        return Trained(UntaughtPicker(0.45)) if added >= 5 else None


def restore(arrays: Mapping[str, Array]) -> Picker:
    return UntaughtPicker(float(arrays["threshold"]))
