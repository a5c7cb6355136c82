"""Saving, fitting and scoring stacks, for the tests and benchmarks of nuclei."""

import csv

import numpy as np
import tifffile

from livepick.config.nuclei import NucleiSettings
from livepick.formats.layout import Layout
from livepick.jobs.stack import fit_stack
from livepick.simulate.stacks import Specimen


def save_stack(path, pixels, axes="CZYX", voxel_size_um=Specimen.voxel_size_um, channels=()):
    """As OME-TIFF, arriving whole under its final name."""
    metadata = {f"PhysicalSize{axis}": um for axis, um in zip("ZYX", voxel_size_um, strict=True)}
    metadata |= {"axes": axes} | ({"Channel": {"Name": list(channels)}} if channels else {})
    path.parent.mkdir(parents=True, exist_ok=True)
    hidden = path.with_name(".incoming")
    tifffile.imwrite(hidden, pixels, ome=True, photometric="minisblack", metadata=metadata)
    return hidden.rename(path)


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class Fit:
    """One run of the job, and what it wrote."""

    def __init__(self, source, out, model=None, edits=(), **settings):
        settings = NucleiSettings(**{"diameter_um": Specimen.diameter_um, "channel": 0} | settings)
        self.volumes = fit_stack(source, source.name, Layout(out), settings, model, edits)
        self.nuclei = self.volumes[0].nuclei
        self.paths = Layout(out).stack_outputs(source.name)
        self.labels = tifffile.imread(self.paths.labels)
        self.rows = read_table(self.paths.table)

    def column(self, name):
        return np.array([float(row[name]) for row in self.rows])


def overlaps(found, truth):
    """Intersection over union of each found label (rows) with each true one (columns)."""
    shape = int(found.max()) + 1, int(truth.max()) + 1
    both = sum(
        np.bincount(np.ravel_multi_index((a, b), shape).ravel(), minlength=shape[0] * shape[1])
        for a, b in zip(found, truth, strict=True)
    ).reshape(shape)
    either = both.sum(1, keepdims=True) + both.sum(0) - both
    return (both / np.maximum(either, 1))[1:, 1:]


def f1(tables, iou):
    """Pooled over the `overlaps` of several stacks."""
    objects = sum(sum(table.shape) for table in tables)
    return 2 * sum(int((table > iou).sum()) for table in tables) / objects
