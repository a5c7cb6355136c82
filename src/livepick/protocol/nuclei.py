"""Results and corrections of 3D stacks. Positions are (z, y, x) in voxels, zero-based."""

from typing import Annotated, Literal

from pydantic import Field

from livepick.protocol.base import Cause, Message

Voxel = tuple[float, float, float]
Ellipse = tuple[int, float, float, float, float, float]
"""Slice z, centre y and x, two semi-axes in x pixels, the first's radians from +x to +y."""


class Nucleus(Message):
    label: int
    centre: Voxel
    volume_um3: float
    axes_um: Voxel  # full lengths, longest first
    fit_quality: float  # 0 to 1
    origin: Literal["model", "added", "resized"] = "model"
    flags: list[str] = []
    ellipses: list[Ellipse]
    mean_intensity: list[float]  # per channel, inside, less the local background


class Volume(Message):
    """One time point of one series or position of a file."""

    index: int
    title: str  # such as "series 1, time 3"; empty if the file holds one volume
    shape: tuple[int, int, int]
    voxel_size_um: Voxel
    channels: list[str]
    channel: int  # the one that outlines the nuclei
    stain: Literal["filled", "rim"]
    nuclei: list[Nucleus]
    flags: list[str] = []
    edge_scale: float = 1  # the factor by which the model grew every outline


class NucleiResult(Message):
    kind: Literal["nuclei"] = "nuclei"
    name: str
    revision: int
    cause: Cause
    model_version: int
    volumes: list[Volume]


class NucleiEdit(Message):
    volume: int = 0
    add: list[Voxel] = []  # a point inside each missed nucleus
    remove: list[Voxel] = []  # the centre of each false one
    resize: list[tuple[float, float, float, float]] = []  # a centre, and a factor for its outline
    edge_scale: Annotated[float, Field(gt=0)] = 1
    """That of the Volume which the operator saw; the daemon fills it in.

    It keeps a resized outline the same under later models, which have learnt from it.
    """
