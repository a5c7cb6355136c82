"""Training on corrections. Runs in the long-lived trainer process, which keeps lessons cached."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from livepick.config.picking import PickingSettings
from livepick.formats.models import ModelInfo, read_lessons, read_model, write_model
from livepick.formats.reduced import read_reduced
from livepick.jobs.edits import ShownPicks, StoredEdit, add_up
from livepick.jobs.micrograph import load_picker, load_trained
from livepick.jobs.results import Taught
from livepick.picking.diameter import Diameter
from livepick.picking.interface import Learner, Lesson, Reduced, Round
from livepick.picking.learning import why_worse
from livepick.picking.marks import rows
from livepick.picking.methods import learn, make_learner
from livepick.picking.reduce import coarsen


@dataclass(frozen=True)
class CorrectedImage:
    kept_image: Path
    shape: tuple[int, int]
    pixel_size: float | None
    edits: tuple[StoredEdit, ...]
    shown: tuple[ShownPicks, ...]


@dataclass(frozen=True)
class Course:
    """Everything a model is to learn from."""

    images: Sequence[CorrectedImage]  # oldest first
    seed: Path | None  # an imported model, whose lessons come first
    diameter: Diameter
    settings: PickingSettings


_lessons: dict[tuple[CorrectedImage, Diameter, float], Lesson] = {}


def teach(course: Course, target: Path, live: Path | None, compare: bool) -> Taught | None:
    """Write a model to `target`, unless there is too little to learn from."""
    learner = _learner(course.settings)
    lessons = _all_lessons(course, learner.pixels_per_particle)
    trained = learn(learner, lessons, course.settings.drop_unlike) if lessons else None
    if trained is None:
        return None
    diameter = course.diameter
    if course.images:
        diameter = diameter.completed(lessons[-1].diameter_px, course.images[-1].pixel_size)
    labels = sum(len(lesson.marks.particles) + len(lesson.marks.errors) for lesson in lessons)
    info = ModelInfo(trained.picker.method, diameter, labels, trained.precision, trained.recall)
    write_model(target, info, trained.picker.to_arrays())
    worse = why_worse(trained, load_trained(live), lessons) if compare else None
    return Taught(info.method, labels, info.precision, info.recall, worse)


def export_model(course: Course, model: Path, target: Path) -> None:
    lessons = _all_lessons(course, load_picker(model).pixels_per_particle)
    write_model(target, *read_model(model), lessons)


@lru_cache(maxsize=1)
def _learner(settings: PickingSettings) -> Learner:
    return make_learner(settings)


def _all_lessons(course: Course, pixels_per_particle: float) -> list[Lesson]:
    keys = [(image, course.diameter, pixels_per_particle) for image in course.images]
    images = {lesson.key: lesson.image for lesson in _lessons.values()}
    current = {key: _lessons.get(key) or _lesson(*key, images) for key in keys}
    _lessons.clear()
    _lessons.update(current)
    return [*_seed_lessons(course.seed, pixels_per_particle), *current.values()]


@lru_cache(maxsize=1)
def _seed_lessons(seed: Path | None, pixels_per_particle: float) -> list[Lesson]:
    return [
        replace(lesson, image=coarsen(lesson.image, lesson.diameter_px, pixels_per_particle))
        for lesson in (read_lessons(seed) if seed else ())
    ]


def _lesson(
    corrected: CorrectedImage,
    diameter: Diameter,
    pixels_per_particle: float,
    images: dict[str, Reduced],
) -> Lesson:
    shape, path = corrected.shape, corrected.kept_image
    diameter_px = diameter.in_pixels(corrected.pixel_size, shape, path)
    key = f"{path.stem}/{shape}/{diameter_px}/{pixels_per_particle}"
    image = images.get(key) or coarsen(
        Reduced(read_reduced(path).pixels, shape), diameter_px, pixels_per_particle
    )
    width = shape[1]
    rounds = []
    for shown in corrected.shown:
        made = [edit for edit in corrected.edits if edit.model_version == shown.model_version]
        if edits := [edit.in_pixels(width) for edit in made]:
            added = rows([point for edit in edits for point in edit.add])
            removed = rows([point for edit in edits for point in edit.remove])
            rounds.append(Round(shown.in_pixels(width), added, removed))
    return Lesson(key, image, diameter_px, add_up(corrected.edits, width).marks, rounds)
