"""Turns the stages' evidence into scores, and sets the cut, from picks on held-out tiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from livepick.arrays import Array
from livepick.picking.cascade.picker import score
from livepick.picking.cascade.scan import Peaks, scan
from livepick.picking.cascade.sheets import FOLDS, SAME, Sheet
from livepick.picking.cascade.stages import EVEN_WEIGHTS, Cascade
from livepick.picking.cascade.training import TrainingSet
from livepick.picking.harmonic.survey import sigmoid
from livepick.picking.precision import Curve, match_by_score

_PULL_TO_EVEN = 3.0  # the penalty on weights that stray from EVEN_WEIGHTS
_CUT_STEP = 0.3


class Calibration(NamedTuple):
    weights: Array
    threshold: float
    precision: float | None  # known only where the operator has reviewed
    recall: float | None


@dataclass(frozen=True)
class _HeldOut:
    """One fold of one sheet, as picked by a cascade that has not seen it."""

    sheet: Sheet
    peaks: Peaks
    within: Array  # which peaks lie in the fold, and not in the rim around it
    particles: int

    def verdicts(self, weights: Array, min_distance: float) -> tuple[Array, Array]:
        """Evidence of the spaced picks, and which of them are right."""
        diameter = self.sheet.lesson.diameter_px
        marked = Peaks(self.peaks.xy, np.column_stack([self.peaks.evidence, self.within]))
        xy, evidence = marked.spaced(min_distance * diameter, np.append(weights, 0))
        merits, within = evidence[:, :-1] @ weights, evidence[:, -1] > 0
        right = match_by_score(xy, merits, self.sheet.particles, SAME * diameter)
        return evidence[within, :-1], right[within]


def calibrate(training: TrainingSet, spacing: float) -> Calibration | None:
    """None if no held-out pick was right."""
    held_out = [
        _hold_out(model, training, sheet, fold)
        for fold in range(FOLDS)
        if (model := training.fit(held_out=fold))
        for sheet in training.sheets
    ]
    verdicts = [part.verdicts(EVEN_WEIGHTS, spacing) for part in held_out]
    if not any(right.any() for _, right in verdicts):
        return None
    weights = fit_weights(*map(np.concatenate, zip(*verdicts, strict=True)))
    verdicts = [part.verdicts(weights[:-1], spacing) for part in held_out]
    curve = Curve.of(
        [score(evidence, weights) for evidence, _ in verdicts],
        [right for _, right in verdicts],
        sum(part.particles for part in held_out),
    )
    # Where scores are probabilities, F1 peaks at a threshold of half that peak.
    threshold = float(curve.f1.max() / 2)
    if presuming := [sheet for sheet in training.sheets if len(sheet.presumed)]:
        log_odds = math.log(threshold / (1 - threshold)) + _wish_for_fewer(presuming)
        return Calibration(weights, float(sigmoid(log_odds)), None, None)
    return Calibration(weights, threshold, *curve.at(threshold))


def fit_weights(evidence: Array, right: Array) -> Array:
    """Logistic regression on the even merit, with a penalised correction for each kind."""
    kinds = np.column_stack([EVEN_WEIGHTS, np.eye(len(EVEN_WEIGHTS))])
    terms = evidence @ kinds
    centre, spread = terms.mean(axis=0), terms.std(axis=0) + 1e-6
    design = np.column_stack([(terms - centre) / spread, np.ones(len(terms))])
    penalty = np.r_[0.02, [_PULL_TO_EVEN] * len(EVEN_WEIGHTS), 0.02]
    fitted = np.zeros(len(penalty))
    for _ in range(20):  # Newton's method
        belief = sigmoid(design @ fitted)
        curvature = design.T * (belief * (1 - belief)) @ design + np.diag(penalty)
        fitted -= np.linalg.solve(curvature, design.T @ (belief - right) + penalty * fitted)
    slopes = fitted[:-1] / spread
    return np.append(kinds @ slopes, fitted[-1] - centre @ slopes)


def _hold_out(cascade: Cascade, training: TrainingSet, sheet: Sheet, fold: int) -> _HeldOut:
    def region(xy: Array) -> Array:
        return np.asarray((sheet.folds(xy) == fold) & training.is_scanned(sheet, xy))

    peaks = scan(cascade, sheet.image, region)
    return _HeldOut(sheet, peaks, region(peaks.xy), int(region(sheet.particles).sum()))


def _wish_for_fewer(sheets: Sequence[Sheet]) -> float:
    """In log-odds: a round that mostly removes raises the cut; one that mostly adds lowers it."""
    rounds = (one for sheet in sheets for one in sheet.lesson.rounds)
    clicks = [(len(one.removed), len(one.added)) for one in rounds]
    wish = sum((removed - added) / (removed + added + 4) for removed, added in clicks)
    return float(np.clip(_CUT_STEP * wish, -1.5, 1.5))
