"""What every picking method offers. Coordinates are (x, y) in pixels of the full micrograph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from livepick.arrays import Array


@dataclass(frozen=True, eq=False)
class Reduced:
    """An area-averaged micrograph. Its pixels span exactly the full image, on each axis."""

    pixels: Array  # (rows, columns) float32 that float16 holds exactly; mean 0, deviation 1 or 0
    full_shape: tuple[int, int]  # rows, columns

    @property
    def scale(self) -> Array:
        """Full pixels per reduced pixel, as (x, y)."""
        return np.divide(self.full_shape, self.pixels.shape)[::-1]

    def to_full(self, xy: Array) -> Array:
        return np.asarray((xy + 0.5) * self.scale - 0.5)

    def to_reduced(self, xy: Array) -> Array:
        return np.asarray((xy + 0.5) / self.scale - 0.5)


@dataclass(frozen=True)
class Candidates:
    """Possible particles, best first and already spaced apart, those below the threshold too."""

    xy: Array  # (n, 2), inside the image
    scores: Array  # (n,), 0 to 1
    junk_share: float = 0.0  # of the image: carbon, ice
    measured_diameter_px: float | None = None  # of the particles found, if there are enough


@dataclass(frozen=True)
class Round:
    """The clicks on one micrograph under one model, and the picks that model had shown."""

    shown: Array  # (n, 2)
    added: Array  # (n, 2)
    removed: Array  # (n, 2)


@dataclass(frozen=True)
class Marks:
    """All that the operator has said about one micrograph."""

    particles: Array = field(default_factory=lambda: np.empty((0, 2)))  # added, or left standing
    errors: Array = field(default_factory=lambda: np.empty((0, 2)))  # removed picks
    reviewed: Array = field(default_factory=lambda: np.empty((0, 4)))  # x0, y0, x1, y1
    junk: Array = field(default_factory=lambda: np.empty((0, 3)))  # x, y, radius

    def is_reviewed(self, xy: Array) -> Array:
        """Which points lie where `particles` are all the particles there are."""
        inside = np.zeros(len(xy), bool)
        for box in self.reviewed:
            inside |= ((xy >= box[:2]) & (xy < box[2:])).all(axis=1)
        return inside

    def is_junk(self, xy: Array) -> Array:
        inside = np.zeros(len(xy), bool)
        for x, y, radius in self.junk:
            inside |= np.hypot(xy[:, 0] - x, xy[:, 1] - y) <= radius
        return inside


@dataclass(frozen=True)
class Lesson:
    """One marked micrograph. A fully picked one has a reviewed box around all of it."""

    key: str  # equal keys mean equal image and diameter, so features can be cached under it
    image: Reduced  # at the method's `pixels_per_particle`, or coarser if that is all there is
    diameter_px: float
    marks: Marks
    rounds: Sequence[Round] = ()  # oldest first


class Picker(Protocol):
    """A fixed model: the same image always gives the same candidates."""

    @property
    def method(self) -> str: ...

    @property
    def pixels_per_particle(self) -> float:
        """How finely `pick` wants its image reduced."""

    @property
    def threshold(self) -> float: ...

    def pick(self, image: Reduced, diameter_px: float) -> Candidates: ...

    def to_arrays(self) -> dict[str, Array]:
        """Everything needed to restore this picker, without object arrays."""


@dataclass(frozen=True)
class Trained:
    picker: Picker
    precision: float | None = None  # cross-validated, where reviewed areas allow
    recall: float | None = None


class Learner(Protocol):
    """Lives as long as the trainer and may cache, but its result depends on its arguments alone."""

    @property
    def pixels_per_particle(self) -> float: ...

    def learn(self, lessons: Sequence[Lesson], rng: np.random.Generator) -> Trained | None:
        """Lessons come oldest first. None: too few labels yet, so the untaught picker serves."""
