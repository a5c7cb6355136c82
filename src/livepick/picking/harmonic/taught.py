"""Picking with what the operator has taught."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic import features
from livepick.picking.harmonic.classifier import Expansion
from livepick.picking.harmonic.network import SPAN
from livepick.picking.harmonic.portrait import Portrait
from livepick.picking.harmonic.proposals import propose, shift_terms
from livepick.picking.harmonic.survey import sigmoid, survey_image
from livepick.picking.harmonic.untaught import (
    choose,
    emptiness,
    image_cut,
    untaught_logits,
    usual_spacing,
)
from livepick.picking.interface import Candidates, Reduced

_CHUNK = 2048  # candidates scored at a time, to bound memory
_OWN_SHARE = 0.25
_EMPTY_PENALTY = 2.5
_ARRAYS = "ring_weights", "shift_weights", "weights"
_NUMBERS = "cut", "least_spacing", "usual_emptiness", "threshold"


def blend_cuts(usual: float, own: float) -> float:
    """An image's own cut follows its defocus, but also its particle count: it gets a small say."""
    return usual + _OWN_SHARE * (own - usual)


@dataclass(frozen=True)
class TaughtPicker:
    portrait: Portrait
    expansion: Expansion
    ring_weights: Array  # of the radial filter that proposes more candidates; all 0: none needed
    shift_weights: Array
    weights: Array  # of the expansion's columns
    cut: float  # the mean `image_cut` of the micrographs it was taught on
    least_spacing: float  # between picks, in pixels of the view; 0: as the particles' size suggests
    usual_emptiness: float  # of the micrographs it was taught on
    threshold: float
    method: str = "harmonic"
    pixels_per_particle: float = SPAN

    def pick(self, image: Reduced, diameter_px: float) -> Candidates:
        survey = survey_image(image, diameter_px)
        xy, network_logits = propose(survey, self.ring_weights)
        described = features.describe(survey, xy, network_logits)
        cut = blend_cuts(self.cut, image_cut(survey))
        logits = untaught_logits(network_logits, survey.margin(xy), cut)
        for start in range(0, len(xy), _CHUNK):
            part = slice(start, start + _CHUNK)
            values = self.portrait.complete(described.take(part))
            logits[part] += self.expansion.design(values, logits[part]) @ self.weights
        scores = sigmoid(logits - _EMPTY_PENALTY * max(emptiness(survey) - self.usual_emptiness, 0))
        shift = shift_terms(xy, described.waves) @ self.shift_weights
        spacing = self.least_spacing or usual_spacing(survey)
        return choose(survey, xy + np.c_[shift.real, shift.imag], scores, spacing, self.threshold)

    def to_arrays(self) -> dict[str, Array]:
        own = {name: np.asarray(getattr(self, name)) for name in _ARRAYS + _NUMBERS}
        return vars(self.portrait) | vars(self.expansion) | own

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "TaughtPicker":
        rings, shifts, weights = (arrays[name] for name in _ARRAYS)
        cut, spacing, usual, threshold = (float(arrays[name]) for name in _NUMBERS)
        portrait = Portrait(*(arrays[field.name] for field in fields(Portrait)))
        expansion = Expansion(*(arrays[field.name] for field in fields(Expansion)))
        return cls(portrait, expansion, rings, shifts, weights, cut, spacing, usual, threshold)
