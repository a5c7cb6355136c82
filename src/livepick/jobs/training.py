"""Training a model from fully picked micrographs."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.config.settings import Config
from livepick.errors import InputError, LivepickError
from livepick.formats.models import ModelInfo, write_model
from livepick.jobs.exposure import load_exposure
from livepick.picking.diameter import Diameter
from livepick.picking.interface import Lesson, Marks
from livepick.picking.methods import learn, make_learner
from livepick.picking.reduce import reduce_image

MAX_SHARE_OUTSIDE = 0.02


def labelled_lesson(
    source: Path, coordinates: Array, config: Config, pixels_per_particle: float
) -> Lesson:
    """`coordinates` (n, 2) are all the particles that the micrograph or movie holds."""
    return _read_labelled(source, coordinates, config, pixels_per_particle)[0]


def train_model(labelled: Iterable[tuple[Path, Array]], config: Config, target: Path) -> ModelInfo:
    learner = make_learner(config)
    read = [_read_labelled(*pair, config, learner.pixels_per_particle) for pair in labelled]
    lessons = [lesson for lesson, _ in read]
    labels = sum(len(lesson.marks.particles) for lesson in lessons)
    trained = learn(learner, lessons, config.drop_unlike)
    if trained is None:
        raise LivepickError(
            f"{labels} labelled particles were not enough to learn from; label more micrographs, "
            "and check the diameter and that the coordinates are in these images' pixels"
        )
    info = ModelInfo(trained.picker.method, read[0][1], labels, trained.precision, trained.recall)
    write_model(target, info, trained.picker.to_arrays(), lessons)
    return info


def _read_labelled(
    source: Path, xy: Array, config: Config, pixels_per_particle: float
) -> tuple[Lesson, Diameter]:
    diameter = Diameter(config.diameter_px, config.diameter)
    with tempfile.TemporaryDirectory() as scratch:
        pixels, exposure = load_exposure(source, Path(scratch, "sum.mrc"), config)
        width, height, pixel_size = exposure.width, exposure.height, exposure.optics.pixel_size
        diameter_px = diameter.in_pixels(pixel_size, (height, width), source)
        image = reduce_image(pixels, diameter_px, pixels_per_particle)
    inside = ((xy >= -0.5) & (xy < (width, height))).all(axis=1)
    if (~inside).sum() > max(1, MAX_SHARE_OUTSIDE * len(xy)):
        raise InputError(
            f"{source}: {(~inside).sum()} of its {len(xy)} coordinates lie outside its "
            f"{width}×{height} pixels; were they picked on another binning?"
        )
    marks = Marks(particles=xy[inside], reviewed=np.array([[-0.5, -0.5, width, height]]))
    lesson = Lesson(f"{source}/{diameter_px}", image, diameter_px, marks)
    return lesson, diameter.completed(diameter_px, pixel_size)
