"""One slice or side view of a stack, for the console."""

import base64
from functools import lru_cache
from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.config.nuclei import NucleiSettings
from livepick.errors import InputError
from livepick.formats.stacks.reading import open_stack
from livepick.jobs.source import Stamp
from livepick.jobs.stack_pictures import grey_picture, grey_range, jpeg, picture_size
from livepick.jobs.stack_setup import outlining_channel
from livepick.protocol.replies import Preview
from livepick.protocol.requests import GetPreview


def preview_stack(source: Path, settings: NucleiSettings, request: GetPreview) -> Preview:
    """The picture has the specimen's proportions, and is never finer than the stack's pixels."""
    stack, greys, voxel_um = _channel(
        source, Stamp.of(source.stat()), settings, request.volume, request.channel
    )
    extent = voxel_um * stack.shape
    if request.y is None:
        z = len(stack) // 2 if request.z is None else request.z
        plane, extent = stack[_within(source, "slice", z, len(stack))], extent[1:]
    else:
        plane, extent = stack[:, _within(source, "row", request.y, stack.shape[1])], extent[::2]
    width, height = picture_size(extent, min(request.max_side, extent.max() / voxel_um[2]))
    picture = jpeg(grey_picture(plane, greys, (width, height)))
    return Preview(jpeg_base64=base64.b64encode(picture).decode(), width=width, height=height)


@lru_cache(maxsize=1)
def _channel(
    source: Path, _stamp: Stamp, settings: NucleiSettings, volume: int, channel: int | None
) -> tuple[Array, tuple[float, float], Array]:
    with open_stack(source, settings.stack_axes) as opened:
        stored = opened.volumes[_within(source, "volume", volume, len(opened.volumes))]
        if channel is None:
            channel = outlining_channel(stored, settings)
        stack = stored.read()[
            _within(source, "channel", channel, len(stored.series.channels))
        ].copy()
    lengths = settings.voxel_size or stored.series.spacing_um
    return stack, grey_range(stack), np.array(lengths if all(lengths) else (1, 1, 1), float)


def _within(source: Path, what: str, index: int, count: int) -> int:
    if index >= count:
        raise InputError(f"{source}: has no {what} {index}; the last is {count - 1}")
    return index
