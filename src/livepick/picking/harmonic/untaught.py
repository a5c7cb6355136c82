"""Picking from a diameter alone: the network's peaks, cut where this image suggests."""

from dataclasses import dataclass

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic import network
from livepick.picking.harmonic.network import CELL, SPAN
from livepick.picking.harmonic.survey import Survey, sample_cells, sigmoid, survey_image
from livepick.picking.interface import Candidates, Reduced
from livepick.picking.spacing import suppress

THRESHOLD = 0.4
_USUAL_SIZE = 0.88  # people give a diameter that holds the particle with a little to spare
_STRICT_CUT = 2.0  # log-odds asked of a lone particle in an image that looks empty
_FEWEST_TO_MEASURE = 10
_FEWEST_CELLS = 200
_LOWEST_SCORE = 0.02
_MOST_BELOW_THRESHOLD = 2000


@dataclass(frozen=True)
class UntaughtPicker:
    threshold: float = THRESHOLD
    method: str = "harmonic"
    pixels_per_particle: float = SPAN

    def pick(self, image: Reduced, diameter_px: float) -> Candidates:
        survey = survey_image(image, diameter_px)
        logits = untaught_logits(survey.logits, survey.margin(survey.peaks), image_cut(survey))
        return choose(survey, survey.peaks, sigmoid(logits), usual_spacing(survey), self.threshold)

    def to_arrays(self) -> dict[str, Array]:
        return {"threshold": np.array(self.threshold)}


def emptiness(survey: Survey) -> float:
    """Near 1 if the image as a whole shows no sign of particles, near 0 if it does."""
    return float(sigmoid(4 * (0.3 - survey.response.presence)))


def image_cut(survey: Survey) -> float:
    """The network's log-odds from which a peak in this image is worth picking.

    Real micrographs hold look-alikes that no simulation has, so clear particles raise the bar.
    It comes down if they are faint and the rest of the image still holds more of them.
    """
    weights = sigmoid(survey.logits)
    typical = weights @ survey.logits / max(weights.sum(), 1e-9)
    cut = float(np.interp(typical, [-3, 0, 3, 8], [-1.2, -0.5, 0.7, 2]))
    present = np.interp(survey.response.presence, [1.3, 2.5], [0, 1])  # frost alone is dark too
    if faint := float(np.interp(typical, [0, 1], [1, 0]) * present):
        cut -= 2.8 * faint * _overlooked(survey)
    return cut + (_STRICT_CUT - cut) * emptiness(survey)


def _overlooked(survey: Survey) -> float:
    """From 0 to 1: do dark spots outweigh bright ones away from junk and sure particles?

    Noise has as many of each.
    """
    pixels, outputs = survey.view.pixels, survey.response.outputs
    spots = cv2.GaussianBlur(pixels, (0, 0), SPAN / 6) - cv2.GaussianBlur(pixels, (0, 0), SPAN / 12)
    taken = (outputs[..., network.JUNK] > -1) | (outputs[..., network.CENTRE] > 0)
    free = cv2.dilate(taken.astype(np.uint8), np.ones((5, 5), np.uint8)) == 0
    inner = (slice(SPAN // CELL, -SPAN // CELL),) * 2
    values = spots[::CELL, ::CELL][inner][free[inner]]
    if len(values) < _FEWEST_CELLS:
        return 0.0
    limit = 6 * np.median(np.abs(values)) + 1e-9
    values = np.clip(values / limit, -1, 1)
    values -= values.mean()
    skewness = np.mean(values**3) / (values.std() ** 3 + 1e-9)
    by_chance = 3 / np.sqrt(len(values))
    return float(np.clip((skewness - by_chance) / 0.04, 0, 1))


def untaught_logits(logits: Array, margins: Array, cut: float) -> Array:
    """The network's log-odds, tempered and moved so that `cut` scores THRESHOLD.

    Particles cut by the border are of no use.
    """
    cut_off = 30 * np.maximum(0.55 - margins, 0)
    at_threshold = np.log(THRESHOLD / (1 - THRESHOLD))
    return np.asarray(4 * np.tanh((logits - cut) / 4) - cut_off + at_threshold)


def apparent_size(survey: Survey, xy: Array, weights: Array | None = None) -> float:
    """The size of the particles at `xy`, as a share of what their given diameter suggests."""
    sizes = sample_cells(survey.response.outputs, xy)[:, network.SIZE]
    return float(np.exp(np.average(sizes, weights=weights))) / _USUAL_SIZE


def usual_spacing(survey: Survey) -> float:
    """The least distance between two picks, in pixels of the view."""
    size = apparent_size(survey, survey.peaks, sigmoid(survey.logits)) if len(survey.peaks) else 1
    return SPAN * float(np.clip(0.62 * size, 0.5, 0.9))


def choose(
    survey: Survey, xy: Array, scores: Array, spacing: float, threshold: float
) -> Candidates:
    """Space scored points apart and put them in pixels of the full micrograph."""
    likely = scores >= min(_LOWEST_SCORE, threshold)
    xy, scores = survey.clip(xy[likely]), scores[likely]
    kept = suppress(xy, scores, spacing)
    picks = kept[scores[kept] >= threshold]
    kept = kept[: len(picks) + max(len(picks), _MOST_BELOW_THRESHOLD)]
    measured = None
    if np.sum(sample_cells(survey.response.outputs, xy[picks])[:, network.CENTRE] > 1) >= max(
        _FEWEST_TO_MEASURE, len(picks) / 3
    ):
        measured = apparent_size(survey, xy[picks]) * SPAN * float(survey.view.scale.mean())
    full = np.clip(survey.view.to_full(xy[kept]), 0, np.subtract(survey.view.full_shape[::-1], 1))
    return Candidates(full, scores[kept].astype(float), survey.junk_share, measured)
