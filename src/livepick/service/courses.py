"""Gathers from the ledger what a model is to learn from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from livepick.config.nuclei import NucleiSettings
from livepick.config.picking import PickingSettings
from livepick.formats.atomic import copy_file
from livepick.jobs.nuclei import teach_nuclei
from livepick.jobs.results import Taught
from livepick.jobs.teaching import CorrectedImage, Course, export_model, teach
from livepick.protocol.base import Kind
from livepick.protocol.nuclei import NucleiEdit
from livepick.service.ledger.corrections import CorrectionRecord
from livepick.service.ledger.models import Lineage, ModelRecord
from livepick.service.plan import changed_values, digest
from livepick.service.sample import Sample


def basis_of(sample: Sample, kind: Kind, lineage: Lineage) -> str:
    """A digest of all that a model rests on, besides further corrections."""
    recipe, history = sample.plan.recipes[kind], (lineage.undos, lineage.seed, lineage.taught_after)
    if kind == "nuclei":
        return digest(history, recipe.read)
    return digest(
        history, recipe.pick, changed_values(sample.config, ("method", "drop_unlike", "cascade"))
    )


def training_job(
    sample: Sample, kind: Kind, lineage: Lineage, version: int, compare: bool
) -> Callable[[], Taught | None] | None:
    """None if there is nothing to add to the seed."""
    corrections, layout = sample.ledger.corrections, sample.layout
    groups = corrections.by_content(kind, lineage.taught_after, corrections.last_seq())
    if kind == "nuclei":
        lessons = [
            (
                layout.kept_stack(group[0].content, group[0].name),
                [NucleiEdit.model_validate_json(correction.json) for correction in group],
            )
            for group in groups
        ]
        settings, seed = sample.config.part(NucleiSettings), sample.plan.model_path(lineage.seed)
        return (
            partial(teach_nuclei, lessons, settings, seed, layout.model(version))
            if groups
            else None
        )
    course = _course(sample, groups, lineage.seed)
    seed_model = sample.ledger.models.get(lineage.seed)
    other_method = seed_model and seed_model.method != course.settings.method
    if not (groups or other_method or (seed_model and course.settings.drop_unlike)):
        return None
    return partial(teach, course, layout.model(version), sample.plan.live_model(kind), compare)


def export_job(sample: Sample, model: ModelRecord, target: Path) -> Callable[[], None]:
    """Writes the model with the lessons that it learnt from."""
    path = sample.layout.model(model.version)
    if model.kind == "nuclei" or model.origin == "imported":
        return partial(copy_file, path, target)
    groups = sample.ledger.corrections.by_content("picks", model.taught_after, model.taught_through)
    return partial(export_model, _course(sample, groups, model.seed), path, target)


def _course(sample: Sample, groups: list[list[CorrectionRecord]], seed: int) -> Course:
    seed_model = sample.ledger.models.get(seed)
    method = sample.config.method or (seed_model.method if seed_model else "harmonic")
    return Course(
        images=[_image(sample, group) for group in groups],
        seed=sample.plan.model_path(seed),
        diameter=sample.plan.diameter,
        settings=sample.config.part(PickingSettings).model_copy(update={"method": method}),
    )


def _image(sample: Sample, group: list[CorrectionRecord]) -> CorrectedImage:
    last = group[-1]
    shape, pixel_size = (last.height, last.width), last.pixel_size
    record = sample.ledger.files.get(last.name)
    if record and record.content == last.content and record.kind == "picks":
        # Its binning or its pixel size may have changed since it was corrected.
        detection = sample.ledger.results.detection(record)
        shape, pixel_size = detection.shape, detection.exposure.optics.pixel_size
    return CorrectedImage(
        kept_image=sample.layout.kept_image(last.content),
        shape=shape,
        pixel_size=pixel_size,
        edits=tuple(correction.edit() for correction in group),
        shown=sample.ledger.corrections.shown(last.content),
    )
