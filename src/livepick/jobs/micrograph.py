"""Picking one micrograph or movie."""

import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from livepick.config.settings import Config
from livepick.formats.arrival import AT_REST, Arrival
from livepick.formats.layout import Layout
from livepick.formats.models import read_model
from livepick.formats.reduced import write_reduced
from livepick.jobs.exposure import load_exposure, read_optics
from livepick.jobs.preview import write_overlay
from livepick.jobs.results import Detection, Outcome, why_rejected, write_picks
from livepick.jobs.source import Stamp, fingerprint, unchanged
from livepick.jobs.stored import StoredMicrograph, stored_micrograph
from livepick.picking.diameter import Diameter
from livepick.picking.harmonic import PIXELS_PER_PARTICLE
from livepick.picking.interface import Picker, Reduced, Trained
from livepick.picking.marks import Markup
from livepick.picking.methods import restore_picker, untaught_picker
from livepick.picking.reduce import reduce_image
from livepick.protocol.picks import Exposure, Optics


@dataclass(frozen=True)
class PickJob:
    source: Path
    name: str  # the one its outputs go by
    stamp: Stamp
    layout: Layout
    config: Config
    diameter: Diameter
    model: Path | None  # None: untaught
    arrival: Arrival = AT_REST
    keep_thumbnail: bool = True


def load_trained(model: Path | None) -> Trained:
    return _restored(model, Stamp.of(model.stat())) if model else Trained(untaught_picker())


def load_picker(model: Path | None) -> Picker:
    return load_trained(model).picker


def pick_exposure(job: PickJob, known: tuple[str, Optics] | None = None) -> Outcome:
    """Read and pick. `known` is the fingerprint and optics of a result that may still hold."""
    start = time.perf_counter()
    picker = load_picker(job.model)
    with unchanged(job.source, job.stamp):
        content = fingerprint(job.source, job.name)
        if known and known == (content, read_optics(job.source, job.config)):
            return Outcome(content, None, {})
        sum_path = job.layout.sum(job.name)
        pixels, exposure = load_exposure(job.source, sum_path, job.config, job.arrival)
        diameter_px = _diameter_px(job, exposure)
        image = reduce_image(pixels, diameter_px, picker.pixels_per_particle)
        if job.keep_thumbnail:
            same = picker.pixels_per_particle == PIXELS_PER_PARTICLE
            thumbnail = image if same else reduce_image(pixels, diameter_px, PIXELS_PER_PARTICLE)
            write_reduced(job.layout.thumbnail(content), thumbnail, durable=False)
    read = time.perf_counter()
    detection = _detect(picker, image, diameter_px, exposure)
    stage = "align" if exposure.summed else "read"
    return Outcome(content, detection, {stage: read - start, "pick": time.perf_counter() - read})


def pick_again(job: PickJob, stored: StoredMicrograph, exposure: Exposure, content: str) -> Outcome:
    """With another model or diameter; a movie is not aligned again."""
    start = time.perf_counter()
    picker, diameter_px = load_picker(job.model), _diameter_px(job, exposure)
    image = stored.reduced(diameter_px, picker.pixels_per_particle)
    detection = _detect(picker, image, diameter_px, exposure)
    return Outcome(content, detection, {"pick": time.perf_counter() - start})


def pick_and_write(job: PickJob) -> tuple[Exposure, int, str | None]:
    """With no daemon to do the writing. Returns also the pick count, and why it is rejected."""
    outcome = pick_exposure(job)
    detection, config = outcome.result, job.config
    picks = detection.standing(Markup(), config.threshold).picks
    write_picks(job.layout, job.name, picks, detection.diameter_px, config)
    if config.overlays:
        stored = stored_micrograph(
            job.layout, job.source, job.name, job.stamp, outcome.content, detection.exposure, config
        )
        write_overlay(job.layout.overlay(job.name), stored, detection.diameter_px, picks[:, :2])
    return detection.exposure, len(picks), why_rejected(detection, len(picks), config)


@lru_cache(maxsize=2)
def _restored(path: Path, _: Stamp) -> Trained:
    info, arrays = read_model(path)
    return Trained(restore_picker(info.method, arrays), info.precision, info.recall)


def _diameter_px(job: PickJob, exposure: Exposure) -> float:
    shape = exposure.height, exposure.width
    return job.diameter.in_pixels(exposure.optics.pixel_size, shape, job.source)


def _detect(picker: Picker, image: Reduced, diameter_px: float, exposure: Exposure) -> Detection:
    found = picker.pick(image, diameter_px)
    xy = np.clip(found.xy.astype(float), 0, (exposure.width - 1, exposure.height - 1))
    return Detection(
        exposure=exposure,
        candidates=np.column_stack([xy.round(2), found.scores.astype(float).round(6)]),
        diameter_px=diameter_px,
        model_threshold=round(float(picker.threshold), 6),
        junk_share=float(found.junk_share),
        measured_diameter_px=found.measured_diameter_px and float(found.measured_diameter_px),
    )
