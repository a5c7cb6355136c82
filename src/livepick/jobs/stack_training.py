"""Training a nuclei model on corrected stacks."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from livepick.arrays import Array
from livepick.config.nuclei import NucleiSettings
from livepick.formats.nuclei_models import read_nuclei_model, write_nuclei_model
from livepick.formats.stacks.reading import open_stack
from livepick.jobs.stack_setup import diameter_for, set_up
from livepick.nuclei.candidates import Survey
from livepick.nuclei.learning import Examples, learn
from livepick.nuclei.segmentation import examples_from, survey_stack
from livepick.protocol.nuclei import NucleiEdit


def train_nuclei(
    lessons: Sequence[tuple[Path, Sequence[NucleiEdit]]],
    settings: NucleiSettings,
    seed: Path | None,
    target: Path,
) -> int | None:
    """Write a model and return its number of labels, or None if there is nothing to learn.

    A lesson's path must never hold other content: what it taught is remembered by that path.
    """
    imported = read_nuclei_model(seed) if seed else None
    parts = [imported.examples if imported else Examples()]
    if not lessons and not imported:
        return None
    diameter = diameter_for(target, settings, imported.diameter_um if imported else None)
    for source, edits in lessons:
        for volume in sorted({edit.volume for edit in edits}):
            texts = tuple(edit.model_dump_json() for edit in edits if edit.volume == volume)
            parts.append(_examples(source, volume, settings, diameter, texts))
    examples = Examples.joined(parts)
    if not examples.label_count:
        return None
    write_nuclei_model(target, learn(diameter, examples))
    return examples.label_count


@lru_cache(maxsize=4096)
def _examples(
    source: Path, volume: int, settings: NucleiSettings, diameter: float, edits: tuple[str, ...]
) -> Examples:
    if surveyed := _survey(source, volume, settings, diameter):
        found, voxel = surveyed
        return examples_from(found, list(map(NucleiEdit.model_validate_json, edits)), voxel)
    return Examples()


@lru_cache(maxsize=2)
def _survey(
    source: Path, volume: int, settings: NucleiSettings, diameter: float
) -> tuple[Survey, Array] | None:
    with open_stack(source, settings.stack_axes) as stack:
        if volume >= len(stack.volumes):
            return None
        setup = set_up(stack.volumes[volume], settings, diameter)
        pixels = stack.volumes[volume].read()[setup.channel]
    return survey_stack(pixels, setup.voxel, settings), setup.voxel
