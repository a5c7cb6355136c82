"""ND2, CZI, LIF and DV stacks, each through its library from the `light` extra."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from livepick.arrays import Array
from livepick.formats.recorded import number
from livepick.formats.stacks.series import Series, spacing

ND2_ENDING = b"ND2 CHUNK MAP SIGNATURE 0000001!"
ND2_ENDING_OFFSET = 40


@contextmanager
def open_nd2(path: Path) -> Iterator[list[Series]]:
    import nd2

    with path.open("rb") as file:
        file.seek(-ND2_ENDING_OFFSET, 2)
        finished = file.read().startswith(ND2_ENDING)
    if not finished and not nd2.is_legacy(path):
        raise ValueError("its closing index is missing")
    with nd2.ND2File(path) as stack:
        channels = stack.metadata.channels or []
        volume = channels[0].volume if channels else None
        lengths = np.multiply(volume.axesCalibration, volume.axesCalibrated) if volume else [0] * 3
        yield [
            Series(
                name="",
                sizes=dict(stack.sizes),
                dtype=stack.dtype,
                block_axes=sum(axis in "CYXS" for axis in stack.sizes),
                # A copy: the library's frame is a view that dies with the file.
                read_block=lambda index: stack.read_frame(index).copy(),
                spacing_um=spacing(*lengths[::-1]),
                channel_names=[channel.channel.name for channel in channels],
                bits=stack.attributes.bitsPerComponentSignificant,
                zeros_are_data=True,
            )
        ]


@contextmanager
def open_lif(path: Path) -> Iterator[list[Series]]:
    import liffile

    with liffile.LifFile(path) as stack:
        yield [
            _lif_series(image, path.stat().st_size) for image in stack.images if not image.is_flim
        ]


def _lif_series(image: Any, file_size: int) -> Series:
    block = image.memory_block
    if block.size < image.nbytes or block.offset + block.size > file_size:
        raise ValueError(f"the pixels of {image.name} are missing")
    frames = image.frames
    outer = frames.dims[: -len(frames.frame_dims)]

    def read(index: int) -> Array:
        place = np.unravel_index(index, frames.shape[: len(outer)]) if outer else ()
        return np.asarray(image.frame(**dict(zip(outer, map(int, place), strict=True))))

    steps = (np.diff(image.coords.get(axis, [0])[:2]).sum() * 1e6 for axis in "ZYX")
    channels = image.xml_element.findall("./Data/Image/ImageDescription/Channels/*")
    channels.sort(key=lambda channel: number(channel.get("BytesInc")))
    return Series(
        name=image.name,
        sizes=dict(zip(frames.dims, frames.shape, strict=True)),
        dtype=image.dtype,
        block_axes=len(frames.frame_dims),
        read_block=read,
        spacing_um=spacing(*steps),
        channel_names=[channel.get("LUTName") for channel in channels],
        bits=int(max((number(channel.get("Resolution")) for channel in channels), default=0)),
    )


@contextmanager
def open_dv(path: Path) -> Iterator[list[Series]]:
    import mrc

    with mrc.DVFile(path) as stack:
        header = stack.hdr
        planes = stack.data.reshape(-1, header.height, header.width)
        waves = [header.wave1, header.wave2, header.wave3, header.wave4, header.wave5]
        yield [
            Series(
                name="",
                sizes=dict(stack.sizes),
                dtype=stack.dtype,
                block_axes=2,
                read_block=lambda index: np.array(planes[index]),
                spacing_um=spacing(header.dz, header.dy, header.dx),
                channel_names=[f"{wave} nm" for wave in waves[: header.nc] if wave],
            )
        ]


@contextmanager
def open_czi(path: Path) -> Iterator[list[Series]]:
    import czifile

    with czifile.CziFile(path) as stack:
        if stack.header.update_pending:
            raise ValueError("its writer has not finished it")
        metadata = ElementTree.fromstring(stack.metadata())
        # Scenes and mosaic tiles lie at different stage positions; each is a series of its own.
        tiles = defaultdict(list)
        for entry in stack.subblock_directory:
            if entry.stored_shape == entry.shape:  # the rest are reduced copies
                start = dict(zip(entry.axes, entry.start, strict=True))
                tiles[start.get("S", 0), entry.mosaic_index or 0].append(entry)
        yield [_czi_series(tiles[key], metadata, path.stat().st_size) for key in sorted(tiles)]


def _czi_series(entries: list[Any], metadata: ElementTree.Element, file_size: int) -> Series:
    first = entries[0]
    outer = [axis for axis in first.axes if axis not in "SYX0"]
    entries.sort(key=lambda entry: [entry.start[entry.axes.index(axis)] for axis in outer])
    sizes = {axis: len({e.start[e.axes.index(axis)] for e in entries}) for axis in outer}
    if len(entries) != math.prod(sizes.values()):
        raise ValueError(f"it has {len(entries)} of {math.prod(sizes.values())} planes")
    last_stored = int(np.argmax([entry.file_position for entry in entries]))
    last = entries[last_stored].data_segment()
    if last.data_offset + last.data_size > file_size:
        raise ValueError("its pixels reach past the end of the file")
    lengths = (metadata.findtext(f".//Scaling//Distance[@Id='{axis}']/Value") for axis in "ZYX")
    channels = metadata.iterfind(".//Information/Image/Dimensions/Channels/Channel")
    return Series(
        name="",
        sizes=sizes | dict(zip("YXS", first.shape[-3:], strict=True)),
        dtype=np.dtype(first.dtype).base,
        block_axes=3,
        read_block=lambda index: entries[index].data_segment().data(),
        spacing_um=spacing(*(number(length) * 1e6 for length in lengths)),
        channel_names=[channel.get("Name") for channel in channels],
        bits=int(number(metadata.findtext(".//Information/Image/ComponentBitCount"))),
        last_stored=last_stored,
        zeros_are_data=bool(first.compression),
    )
