"""Where a taught picker looks for particles, and how it centres them."""

from collections.abc import Sequence

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic import features, network
from livepick.picking.harmonic.network import SPAN
from livepick.picking.harmonic.survey import Survey, sample_cells, survey_image
from livepick.picking.interface import Lesson
from livepick.picking.spacing import nearest

_FIRST_LESSONS = 6  # later ones leave the filter, and so all cached candidates, as they are
_FEWEST_MISSED, _SHARE_MISSED = 3, 0.05


def fit_radial_filter(rng: np.random.Generator, lessons: Sequence[Lesson]) -> Array:
    """Ring weights that tell marked particles from anywhere; 0 if the network finds them all."""
    marked, anywhere, missed = [], [], 0
    for lesson in [lesson for lesson in lessons if len(lesson.marks.particles)][:_FIRST_LESSONS]:
        survey = survey_image(lesson.image, lesson.diameter_px)
        particles = survey.view.to_reduced(lesson.marks.particles)
        missed += int(np.sum(nearest(particles, survey.peaks, 0.3 * SPAN)[1] < 0))
        marked.append((survey, particles))
        anywhere.append((survey, rng.random((300, 2)) * survey.view.pixels.shape[::-1]))
    if missed < max(_FEWEST_MISSED, _SHARE_MISSED * sum(len(xy) for _, xy in marked)):
        return np.zeros(len(features.RADII))
    positive, background = (
        np.vstack([features.harmonics(survey, xy)[0] for survey, xy in places])
        for places in (marked, anywhere)
    )
    covariance = np.cov(background.T)
    covariance += (0.02 * covariance.diagonal().mean() + 1e-6) * np.eye(len(covariance))
    weights = np.linalg.solve(covariance, positive.mean(axis=0) - background.mean(axis=0))
    return np.asarray(weights / np.sqrt(weights @ covariance @ weights + 1e-12))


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
    return np.column_stack([features.lopsidedness(waves), 4 * to_pixel])


def fit_shift(terms: Array, shifts: Array) -> Array:
    """Ridge regression, so that a few careless clicks move nothing."""
    gram = (terms.conj().T @ terms).real + 300 * np.eye(terms.shape[1])
    return np.asarray(np.linalg.solve(gram, (terms.conj().T @ shifts).real))
