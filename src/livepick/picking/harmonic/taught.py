"""Picking with what the operator has taught."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic import features, network
from livepick.picking.harmonic.classifier import Classifier, Expansion
from livepick.picking.harmonic.network import SPAN
from livepick.picking.harmonic.survey import Survey, sample_cells, sigmoid, survey_image
from livepick.picking.harmonic.untaught import choose, emptiness, untaught_logits, usual_spacing
from livepick.picking.interface import Candidates, Reduced
from livepick.picking.spacing import nearest

_CHUNK = 8192  # candidates scored at a time, to bound memory
_EMPTY_PENALTY = 3.0


def propose(survey: Survey, ring_weights: Array) -> tuple[Array, Array]:
    """The network's peaks and their log-odds, then those of a radial filter that it lacks."""
    if not ring_weights.any() or not survey.view.pixels.any():
        return survey.peaks, survey.logits
    response = cv2.filter2D(
        survey.view.pixels, -1, features.radial_filter(ring_weights), borderType=cv2.BORDER_CONSTANT
    )
    y, x = np.nonzero(
        (response == cv2.dilate(response, np.ones((7, 7), np.uint8))) & (response > 1)
    )
    extra = np.c_[x, y][np.argsort(-response[y, x], kind="stable")[: response.size // SPAN**2 + 8]]
    extra = extra[nearest(extra, survey.peaks, 0.25 * SPAN)[1] < 0]
    logits = sample_cells(survey.response.outputs, extra)[:, network.CENTRE]
    return np.vstack([survey.peaks, extra]), np.r_[survey.logits, logits.clip(min=-7)]


def shift_terms(xy: Array, waves: Array) -> Array:
    """Complex (n, terms), whose learned sum moves a candidate to the particle's centre."""
    to_pixel = (np.rint(xy) - xy) @ (1, 1j)
    return np.c_[features.lopsidedness(waves), 4 * to_pixel]


@dataclass(frozen=True)
class TaughtPicker:
    ring_weights: Array  # of the radial filter that proposes more candidates; all 0: none needed
    shift_weights: Array
    classifier: Classifier
    least_spacing: float  # between picks, in pixels of the view
    usual_emptiness: float  # of the micrographs it was taught on
    threshold: float
    method: str = "harmonic"
    pixels_per_particle: float = SPAN

    def pick(self, image: Reduced, diameter_px: float) -> Candidates:
        survey = survey_image(image, diameter_px)
        xy, logits = propose(survey, self.ring_weights)
        prior = untaught_logits(survey, xy, logits)
        rings, waves = features.harmonics(survey, xy)
        described = features.describe(survey, xy, logits, rings, waves)
        for start in range(0, len(xy), _CHUNK):
            part = slice(start, start + _CHUNK)
            prior[part] = self.classifier.logits(described[part], prior[part])
        scores = sigmoid(prior - _EMPTY_PENALTY * max(emptiness(survey) - self.usual_emptiness, 0))
        shift = shift_terms(xy, waves) @ self.shift_weights
        spacing = self.least_spacing or usual_spacing(survey)
        return choose(survey, xy + np.c_[shift.real, shift.imag], scores, spacing, self.threshold)

    def to_arrays(self) -> dict[str, Array]:
        return {
            "ring_weights": self.ring_weights,
            "shift_weights": self.shift_weights,
            "weights": self.classifier.weights,
            **vars(self.classifier.expansion),
            **{name: np.array(getattr(self, name)) for name in _NUMBERS},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "TaughtPicker":
        expansion = Expansion(*(arrays[name] for name in Expansion.__dataclass_fields__))
        spacing, usual, threshold = (float(arrays[name]) for name in _NUMBERS)
        classifier = Classifier(expansion, arrays["weights"])
        return cls(
            arrays["ring_weights"], arrays["shift_weights"], classifier, spacing, usual, threshold
        )


_NUMBERS = "least_spacing", "usual_emptiness", "threshold"
