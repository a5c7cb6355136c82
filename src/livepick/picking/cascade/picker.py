"""A trained cascade as a picker, and its stored form."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.config.cascade import CascadeSettings
from livepick.picking.cascade.bayes import Ensemble, Quantiser
from livepick.picking.cascade.preprocess import prepare
from livepick.picking.cascade.scan import scan
from livepick.picking.cascade.stages import Cascade
from livepick.picking.harmonic.survey import sigmoid, survey_image
from livepick.picking.harmonic.untaught import emptiness
from livepick.picking.interface import Candidates, Reduced

_LOWEST_SCORE = 0.02
_EMPTY_SLOPE = 20


@dataclass(frozen=True)
class CascadePicker:
    cascade: Cascade
    weights: Array  # from evidence to the log-odds that a pick is right; the last is the bias
    threshold: float
    usual_emptiness: float  # of the micrographs it was taught on
    method: str = "cascade"

    @property
    def pixels_per_particle(self) -> float:
        return self.cascade.settings.pixels_per_particle

    def pick(self, image: Reduced, diameter_px: float) -> Candidates:
        if not image.pixels.any():
            return Candidates(np.empty((0, 2)), np.empty(0))
        settings = self.cascade.settings
        peaks = scan(self.cascade, prepare(image, diameter_px, settings))
        xy, evidence = peaks.spaced(settings.min_distance * diameter_px, self.weights[:-1])
        # Equalising the grey levels makes blobs of bare noise, so emptiness is judged without it.
        survey = survey_image(image, diameter_px)
        emptier = max(0, emptiness(survey) - self.usual_emptiness)
        scores = score(evidence, self.weights) * sigmoid(_EMPTY_SLOPE * (0.5 - emptier))
        likely = scores >= min(_LOWEST_SCORE, self.threshold)
        inside = xy[likely].clip(0, np.array(image.full_shape[::-1]) - 1)
        return Candidates(inside, scores[likely], survey.junk_share)

    def to_arrays(self) -> dict[str, Array]:
        cascade = self.cascade
        arrays = {
            "settings": np.array(cascade.settings.model_dump_json()),
            "weights": self.weights,
            "threshold": np.array(self.threshold),
            "usual_emptiness": np.array(self.usual_emptiness),
            "margin": np.array(cascade.margin),
            "quantiser": np.array([cascade.quantiser.low, cascade.quantiser.gain]),
        }
        for number, stage in enumerate(cascade.stages, start=1):
            arrays |= {f"table_{number}": stage.table, f"priors_{number}": stage.prior_ratios}
        return arrays


def score(evidence: Array, weights: Array) -> Array:
    return sigmoid(evidence @ weights[:-1] + weights[-1])


def restore(arrays: Mapping[str, Array]) -> CascadePicker:
    settings = CascadeSettings.model_validate_json(str(arrays["settings"]))
    stages = tuple(
        Ensemble(arrays[f"table_{number}"], arrays[f"priors_{number}"])
        for number in ((1, 2, 3) if "table_2" in arrays else (1,))
    )
    cascade = Cascade(settings, Quantiser(*arrays["quantiser"]), stages, float(arrays["margin"]))
    threshold, usual = float(arrays["threshold"]), float(arrays["usual_emptiness"])
    return CascadePicker(cascade, arrays["weights"], threshold, usual)
