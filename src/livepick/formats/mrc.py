"""MRC micrographs and movies.

mrcfile supplies the header's layout and writes files. It does not read them here, because it
knows neither 4-bit pixels nor IMOD's bytes, and takes a short file for one without data.
"""

import os
import struct
from pathlib import Path
from typing import Any, BinaryIO, Literal

import mrcfile
import numpy as np
from mrcfile.dtypes import HEADER_DTYPE

from livepick.arrays import Array
from livepick.errors import InputError
from livepick.formats.arrival import Arrival
from livepick.formats.atomic import replacing
from livepick.formats.frames import (
    PACKED_SHAPES,
    TAIL_ROWS,
    Frames,
    check_size,
    is_light_scale,
    light_stack_error,
    unpack_nibbles,
    zeros_before,
)
from livepick.formats.recorded import ANGSTROMS_PER_METRE, Recorded, recorded

ByteSign = Literal["auto", "signed", "unsigned"]

HEADER_BYTES = 1024
MODES = {0: "u1", 1: "i2", 2: "f4", 6: "u2", 12: "f2", 101: "u1"}
IMOD_STAMP, IMOD_STAMP_OFFSET = 1146047817, 152
IMOD_SIGNED, IMOD_PACKED = 1, 16
FEI_FIELDS = struct.Struct("<84x2d56xd")  # volts, e/m², metres per pixel
MAX_PADDING_BYTES = 4096


def open_mrc(path: Path, file: BinaryIO, arrival: Arrival, byte_sign: ByteSign) -> Frames:
    raw_header = file.read(HEADER_BYTES)
    if len(raw_header) < HEADER_BYTES:
        raise arrival.incomplete(path, f"has {len(raw_header)} bytes, less than an MRC header")
    header, order = _parse_header(path, raw_header)
    mode, width, height, count = (int(header[key]) for key in ("mode", "nx", "ny", "nz"))
    check_size(path, height, width, count)
    if count > 1:
        _refuse_volume(path, header)

    stamp, flags = struct.unpack_from(f"{order}2i", raw_header, IMOD_STAMP_OFFSET)
    imod_flags = flags if stamp == IMOD_STAMP else None
    packed = mode == 101 or (mode == 0 and _is_packed(raw_header, imod_flags, (height, width)))
    if packed and mode == 0:
        width *= 2
    dtype = np.dtype(order + MODES[mode])
    stored = (height, (width + 1) // 2 if packed else width)
    row_bytes = stored[1] * dtype.itemsize
    start = HEADER_BYTES + int(header["nsymbt"])
    end = start + count * height * row_bytes
    _check_length(path, file, end, (row_bytes, height * dtype.itemsize), arrival)

    def mapped(index: int) -> Array:
        # One mapping a frame, so a movie's pages leave memory with the frame.
        offset = start + index * height * row_bytes
        return np.asarray(np.memmap(file, dtype, "r", offset, stored))

    coding = _byte_coding(mapped(0), imod_flags, byte_sign) if mode == 0 and not packed else None

    def read(index: int) -> Array:
        pixels = mapped(index)
        if packed:
            return unpack_nibbles(pixels, width)
        if coding == "signed":
            return pixels.view(np.int8)
        if coding == "offset":
            return pixels ^ np.uint8(128)
        return np.require(pixels, np.float32 if mode == 12 else MODES[mode], "A")

    return Frames(
        path,
        (height, width),
        count,
        read,
        _recorded(file, header),
        zero_tail=zeros_before(file, end, min(TAIL_ROWS, height) * row_bytes),
        relion_reads=not packed and coding != "unsigned",
    )


def write_mrc(target: Path, pixels: Array, pixel_size: float | None) -> None:
    with replacing(target) as partial, mrcfile.new(partial, pixels) as mrc:
        mrc.voxel_size = pixel_size or 0


def _parse_header(path: Path, raw_header: bytes) -> tuple[Any, str]:
    """The header and its byte order. Writers get the machine stamp wrong, so sizes decide."""
    little, big = (np.frombuffer(raw_header, HEADER_DTYPE.newbyteorder(o))[0] for o in "<>")

    def magnitude(header: Any) -> int:
        return sum(abs(int(header[key])) for key in ("nx", "ny", "nz", "mode"))

    header, order = (little, "<") if magnitude(little) <= magnitude(big) else (big, ">")
    if int(header["mode"]) not in MODES:
        known = ", ".join(map(str, MODES))
        raise InputError(
            f"{path}: not an MRC image, or damaged: mode {header['mode']} is none of {known}"
        )
    if header["nsymbt"] < 0:
        raise InputError(f"{path}: damaged: its extended header has a negative length")
    return header, order


def _refuse_volume(path: Path, header: Any) -> None:
    width, height, depth, space_group = (int(header[key]) for key in ("nx", "ny", "nz", "ispg"))
    if is_light_scale(_pixel_size(header)):
        raise light_stack_error(path)
    # Many programs give movies space group 1 too, so there the depth has to agree.
    deep = space_group == 1 and depth > max(64, min(width, height) / 5)
    if width == height == depth or 1 < space_group <= 630 or deep:
        raise InputError(
            f"{path}: is a 3D density map ({width}×{height}×{depth}), not a micrograph or movie"
        )


def _is_packed(raw_header: bytes, imod_flags: int | None, shape: tuple[int, int]) -> bool:
    labelled = b"4 bits packed" in raw_header and shape in PACKED_SHAPES
    return labelled or bool((imod_flags or 0) & IMOD_PACKED)


def _check_length(
    path: Path, file: BinaryIO, end: int, line_bytes: tuple[int, int], arrival: Arrival
) -> None:
    size = os.fstat(file.fileno()).st_size
    surplus = size - end
    # Whole rows or columns left over mean that the header understates the image.
    understated = surplus > MAX_PADDING_BYTES and any(surplus % line == 0 for line in line_bytes)
    if surplus < 0 or understated:
        raise arrival.incomplete(path, f"has {size:,} bytes, but its header describes {end:,}")


def _byte_coding(frame: Array, imod_flags: int | None, byte_sign: ByteSign) -> str:
    """How mode 0 is meant: "signed", "unsigned", or IMOD's "offset" (value minus 128)."""
    if byte_sign != "auto":
        return byte_sign
    if imod_flags is not None:
        return "offset" if imod_flags & IMOD_SIGNED else "unsigned"
    # The wrong reading wraps around, which shows as jumps between neighbours.
    rows = frame[:: max(len(frame) // 64, 1)]
    signed, unsigned = (
        np.abs(np.diff(rows.view(dtype).astype(np.int16))).sum() for dtype in (np.int8, np.uint8)
    )
    return "signed" if signed < unsigned else "unsigned"


def _pixel_size(header: Any) -> float:
    return float(header["cella"]["x"]) / int(header["mx"]) if header["mx"] > 0 else 0.0


def _recorded(file: BinaryIO, header: Any) -> Recorded:
    pixel_size = _pixel_size(header)
    if pixel_size == 1:  # what programs write when they do not know
        pixel_size = 0
    if bytes(header["exttyp"]) not in (b"FEI1", b"FEI2") or header["nsymbt"] < FEI_FIELDS.size:
        return recorded(pixel_size)
    file.seek(HEADER_BYTES)
    volts, dose, metres = FEI_FIELDS.unpack(file.read(FEI_FIELDS.size))
    return recorded(
        pixel_size or metres * ANGSTROMS_PER_METRE, volts / 1000, dose / ANGSTROMS_PER_METRE**2
    )
