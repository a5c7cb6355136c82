"""From one channel of a stack to outlines, and from its corrections to examples."""

from collections.abc import Sequence

import numpy as np

from livepick.arrays import Array
from livepick.config.nuclei import NucleiSettings
from livepick.nuclei.candidates import CERTAIN, Survey, select, survey
from livepick.nuclei.corrections import Body, Roster
from livepick.nuclei.field import make_field
from livepick.nuclei.learning import Examples, NucleiModel
from livepick.nuclei.outlines import Outline, trace
from livepick.protocol.nuclei import NucleiEdit


def survey_stack(stack: Array, voxel: Array, settings: NucleiSettings) -> Survey:
    """`voxel` is the voxel's size (z, y, x) in nucleus diameters."""
    stain = None if settings.stain == "auto" else settings.stain
    return survey(make_field(stack, voxel), stain, settings.edge_level)


def choose(found: Survey, model: NucleiModel, edits: Sequence[NucleiEdit], voxel: Array) -> Roster:
    bodies = _bodies(found, select(found, model.odds(found)), model.edge_scale)
    roster = Roster(found, bodies, model.edge_scale)
    roster.apply(edits, voxel)
    return roster


def outline(found: Survey, body: Body, voxel: Array, settings: NucleiSettings) -> Outline:
    rough = Outline.of_ellipsoid(body.ellipsoid.centres[0], body.ellipsoid.shapes[0])
    if not body.edgeless:
        planes = np.arange(voxel[0] / 2, found.field.extent[0], voxel[0])
        rough = trace(found.field, rough, planes, found.stain, found.levels(body.traits), settings)
    return rough.scaled(body.scale, body.scale)


def examples_from(found: Survey, edits: Sequence[NucleiEdit], voxel: Array) -> Examples:
    """The edits are replayed without a model, so the same edits always teach the same."""
    odds = found.odds(found.traits)
    likely = select(found, odds)
    doubtful = [index for index in select(found, odds + CERTAIN) if odds[index] <= 0]
    roster = Roster(found, _bodies(found, likely, 1), 1, doubtful=_bodies(found, doubtful, 1))
    roster.apply(edits, voxel)
    return roster.examples()


def _bodies(found: Survey, chosen: list[int], scale: float) -> list[Body]:
    return [Body(found.ellipsoids[[index]], found.traits[[index]], scale) for index in chosen]
