"""Fitting and measuring the nuclei of one file: every series, position and time point."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.config.nuclei import NucleiSettings
from livepick.errors import SetupError
from livepick.formats.arrival import AT_REST, Arrival
from livepick.formats.atomic import replacing
from livepick.formats.folders import printable
from livepick.formats.layout import Layout
from livepick.formats.nuclei_labels import label_file
from livepick.formats.nuclei_models import read_nuclei_model
from livepick.formats.nuclei_table import Row
from livepick.formats.stacks.reading import Stack, open_stack
from livepick.jobs.stack_pictures import jpeg, overlay
from livepick.jobs.stack_setup import Setup, diameter_for, set_up
from livepick.jobs.stack_tables import Entry, write_ellipses, write_nuclei
from livepick.nuclei.learning import NucleiModel
from livepick.nuclei.results import label_and_measure
from livepick.nuclei.segmentation import choose, outline, survey_stack
from livepick.protocol.nuclei import NucleiEdit, Volume

MAX_NUCLEI = 2**16 - 1
OVERLAY_VOLUMES = 6


def fit_stack(
    source: Path,
    name: str,
    layout: Layout,
    settings: NucleiSettings,
    model: Path | None = None,
    edits: Sequence[NucleiEdit] = (),
    arrival: Arrival = AT_REST,
) -> list[Volume]:
    """Write the outputs, holding one volume in memory at a time. `edits` come oldest first."""
    taught = read_nuclei_model(model) if model else None
    diameter = diameter_for(source, settings, taught.diameter_um if taught else None)
    outputs = layout.stack_outputs(name)
    with open_stack(source, settings.stack_axes, arrival) as stack:
        setups = [set_up(stored, settings, diameter) for stored in stack.volumes]
        run = _Run(stack, printable(name), setups, settings, taught or NucleiModel(diameter), edits)
        run.write_labels(outputs.labels)
    write_nuclei(outputs.table, run.entries)
    write_ellipses(outputs.ellipses, run.entries)
    width = max(picture.shape[1] for picture in run.pictures)
    padded = [np.pad(p, [(0, 0), (0, width - p.shape[1]), (0, 0)]) for p in run.pictures]
    with replacing(outputs.overlay, durable=False) as partial:
        partial.write_bytes(jpeg(np.vstack(padded)))
    return [entry.volume for entry in run.entries]


@dataclass
class _Run:
    stack: Stack
    name: str
    setups: list[Setup]
    settings: NucleiSettings
    model: NucleiModel
    edits: Sequence[NucleiEdit]
    entries: list[Entry] = field(default_factory=list)
    pictures: list[Array] = field(default_factory=list)

    def write_labels(self, path: Path) -> None:
        volumes = self.stack.volumes
        places = [(v.identity["series"], v.identity["position"]) for v in volumes]
        with label_file(path, sum(math.prod(v.series.shape) for v in volumes)) as file:
            for (series, position), group in groupby(range(len(volumes)), places.__getitem__):
                times = list(group)
                file.add_image(
                    map(self._fit, times),
                    len(times),
                    volumes[times[0]].series.shape,
                    self.setups[times[0]].voxel_um,
                    f"series {series}, position {position}",
                )

    def _fit(self, index: int) -> Array:
        """The labels of one volume; its other results are collected."""
        stored, setup = self.stack.volumes[index], self.setups[index]
        channels = stored.read()
        found = survey_stack(channels[setup.channel], setup.voxel, self.settings)
        edits = [edit for edit in self.edits if edit.volume == index]
        bodies = choose(found, self.model, edits, setup.voxel).standing
        if len(bodies) > MAX_NUCLEI:
            raise SetupError(
                f"{stored.path}: seems to hold {len(bodies):,} nuclei, and the limit is "
                f"{MAX_NUCLEI:,}; check --diameter-um, or crop the stack"
            )
        traced = [(body, outline(found, body, setup.voxel, self.settings)) for body in bodies]
        stain = found.stain
        del found  # makes room for the labels
        fitted = label_and_measure(
            channels, traced, np.array(setup.voxel_um), setup.diameter_um, stored.series.bits
        )
        volume = Volume(
            index=index,
            title=stored.title,
            shape=stored.series.shape,
            voxel_size_um=setup.voxel_um,
            channels=stored.series.channels,
            channel=setup.channel,
            stain=stain,
            nuclei=fitted.nuclei,
            flags=self.stack.flags + setup.flags,
            edge_scale=self.model.edge_scale,
        )
        identity: Row = {"file": self.name, **stored.identity}
        self.entries.append(Entry(volume, identity, stored.series.name, fitted.intensities))
        if index % math.ceil(len(self.setups) / OVERLAY_VOLUMES) == 0:
            picture = overlay(channels[setup.channel], fitted.labels, setup.voxel_um, stored.title)
            self.pictures.append(picture)
        return fitted.labels
