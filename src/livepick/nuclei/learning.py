"""What corrections teach: which candidates are nuclei, and where the edge lies.

The model adds a Gaussian-process term to the untaught log-odds. Its kernel is local, so a lesson
reaches only candidates that resemble the corrected one, and the nuclei that the operator left
alone hold everything else in place.
"""

from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from livepick.arrays import Array
from livepick.nuclei.candidates import Survey

FEATURES = 6
AMPLITUDE = 3.0  # of the taught term, in log-odds
CLICK_WEIGHT = 2.0
UNTOUCHED_WEIGHT = 1.0
MAX_CLICKS = 400
MAX_UNTOUCHED = 400
SCALE_STEP = 0.04  # each resized nucleus may move the edge of all by this share of the radius
_NEWTON_STEPS = 12


@dataclass(frozen=True)
class Examples:
    features: Array = field(default_factory=lambda: np.empty((0, FEATURES)))
    odds: Array = field(default_factory=lambda: np.empty(0))  # untaught
    wanted: Array = field(default_factory=lambda: np.empty(0, bool))
    clicked: Array = field(default_factory=lambda: np.empty(0, bool))  # else left as it was
    log_scales: Array = field(default_factory=lambda: np.empty(0))  # one per resized nucleus

    def __post_init__(self) -> None:
        shapes = {self.odds.shape, self.wanted.shape, self.clicked.shape}
        if shapes != {(len(self.features),)} or self.features.shape[1:] != (FEATURES,):
            raise ValueError("the examples differ in length")

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([vars(p)[f.name] for p in parts]) for f in fields(cls)))

    @property
    def label_count(self) -> int:
        return int(self.clicked.sum()) + len(self.log_scales)

    def thinned(self) -> Self:
        """The newest clicks and an even sample of the rest, to bound the cost of learning."""
        rest = np.flatnonzero(~self.clicked)
        sample = rest[:: len(rest) // MAX_UNTOUCHED + 1]
        kept = np.concatenate([sample, np.flatnonzero(self.clicked)[-MAX_CLICKS:]])
        columns = (self.features, self.odds, self.wanted, self.clicked)
        features, odds, wanted, clicked = (column[kept] for column in columns)
        return type(self)(features, odds, wanted, clicked, self.log_scales)


@dataclass(frozen=True)
class NucleiModel:
    diameter_um: float
    examples: Examples = field(default_factory=Examples)
    weights: Array = field(default_factory=lambda: np.empty(0))  # one per example

    def __post_init__(self) -> None:
        if self.weights.shape != self.examples.odds.shape or not 0 < self.diameter_um < np.inf:
            raise ValueError("the weights or the diameter are wrong")

    @property
    def edge_scale(self) -> float:
        """The median resizing, but one odd nucleus must not resize all others with it."""
        scales = self.examples.log_scales
        limit = SCALE_STEP * len(scales)
        return float(np.exp(np.clip(np.median(scales), -limit, limit))) if limit else 1.0

    def odds(self, found: Survey) -> Array:
        points = features(found, found.traits)
        parts = np.array_split(points, len(points) // 4096 + 1)
        taught = [_kernel(part, self.examples.features) @ self.weights for part in parts]
        return np.asarray(found.odds(found.traits) + np.concatenate(taught))


def features(found: Survey, traits: Array) -> Array:
    """(n, FEATURES), each in units of a difference that matters. Exposure does not change them."""
    contrast = traits["contrast"] / (max(found.typical.contrast, found.field.noise) + 1e-30)
    return np.column_stack(
        [
            traits["alignment"] / 0.2,
            np.log(np.maximum(contrast, 0.01)) / 0.5,
            traits["size"] / 0.25,
            traits["elongation"] / 0.7,
            traits["seen"] / 0.5,
            np.log(np.clip(traits["texture"], 0.05, 2)) / 1.2,
        ]
    )


def learn(diameter_um: float, examples: Examples) -> NucleiModel:
    """Kernel logistic regression on top of the untaught odds, by damped Newton steps."""
    examples = examples.thinned()
    kernel = _kernel(examples.features, examples.features)
    importance = np.where(examples.clicked, CLICK_WEIGHT, UNTOUCHED_WEIGHT)
    weights = np.zeros(len(kernel))
    for _ in range(_NEWTON_STEPS):
        chance = (1 + np.tanh((examples.odds + kernel @ weights) / 2)) / 2
        curvature = importance * chance * (1 - chance)
        pull = importance * (examples.wanted - chance) - weights
        step = np.linalg.solve(np.eye(len(kernel)) + curvature[:, None] * kernel, pull)
        change = np.abs(kernel @ step).max(initial=0)
        weights += step / max(change / 3, 1)
        if change < 0.01:
            break
    return NucleiModel(diameter_um, examples, weights)


def _kernel(a: Array, b: Array) -> Array:
    return np.asarray(AMPLITUDE**2 * np.exp(-0.5 * cdist(a, b, "sqeuclidean")))
