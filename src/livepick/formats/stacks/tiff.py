"""OME-TIFF, ImageJ, LSM and plain TIFF stacks."""

import math
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from livepick.arrays import Array
from livepick.errors import SetupError
from livepick.formats.stacks.series import NotAStackError, Series
from livepick.formats.stacks.tiff_metadata import describe, is_electron_movie

MAX_PLANES = 1_000_000
PAGE_SIZE_RANGE = 10  # allowance for series whose pages are larger than the first
DESCRIPTION_TAG = 270
UNNAMED_AXES = "IQ"  # tifffile's letters for a run of pages and for an axis it knows nothing of


@contextmanager
def open_tiff(path: Path, axes: str | None) -> Iterator[list[Series]]:
    # Micro-Manager's own index joins the files of all positions; its OME-XML keeps them apart.
    with tifffile.TiffFile(path, is_mmstack=False, is_ndtiff=False) as tiff:
        _check_chain(tiff)
        _check_description(tiff)
        if is_electron_movie(tiff):
            raise NotAStackError("is a cryo-EM image or movie, not a z-stack")
        _check_claims(tiff)
        yield [_series(path, tiff, *run, axes) for run in _runs(tiff)]


def _check_chain(tiff: Any) -> None:
    """tifffile alone would pass a broken chain of pages as a shorter one."""
    if not len(tiff.pages):
        raise ValueError("it has no pages")
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise ValueError(f"what follows page {len(tiff.pages)} is missing")


def _check_description(tiff: Any) -> None:
    """OME-XML comes last. tifffile drops it if cut short, and channels would pass as slices."""
    layout, file, page = tiff.tiff, tiff.filehandle, tiff.pages.first
    file.seek(page.offset)
    (count,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
    codes = np.frombuffer(file.read(count * layout.tagsize), f"{tiff.byteorder}u2")
    if DESCRIPTION_TAG in codes[:: layout.tagsize // 2] and DESCRIPTION_TAG not in page.tags:
        raise ValueError("its description reaches past the end of the file")


def _check_claims(tiff: Any) -> None:
    """tifffile makes a list of as many pages as it takes to hold what the OME-XML says."""

    def claimed(axes: str) -> int:
        return sum(
            math.prod(map(int, re.findall(rf"\bSize[{axes}]\s*=\s*[\"'](\d{{1,30}})", pixels)))
            for pixels in re.findall(r"<(?:\w+:)?Pixels\s[^>]*", tiff.ome_metadata or "")
        )

    if (planes := claimed("ZCT")) > MAX_PLANES:
        raise NotAStackError(f"claims {planes:,} planes, and the limit is {MAX_PLANES:,}")
    if (voxels := claimed("ZCTYX")) > MAX_PLANES * PAGE_SIZE_RANGE * tiff.pages.first.size:
        raise NotAStackError(f"claims {voxels:,} voxels, far more than its pages can hold")


def _runs(tiff: Any) -> Iterator[tuple[Any, tuple[int, ...], str, Callable[[int], Array], bool]]:
    """Each image's series, shape, axes and page reader, and whether its length is stated."""
    found = [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series
    first = found[0]
    if first.kind in ("generic", "uniform") and (tiff.is_ome or tiff.is_imagej or tiff.is_shaped):
        raise ValueError("its pages do not match its description")
    if first.kind == "shaped" and len(found) > 1 and {s.shape for s in found} == {first[0].shape}:
        # Written a page at a time, each with a description of its own.
        pages = [series[0] for series in found]
        yield first, (len(pages), *first.shape), "I" + first.axes, _page_reader(tiff, pages), False
        return
    for series in found:
        if any(page and page.parent is not tiff for page in series.pages):
            if any(page and page.parent is tiff for page in series.pages):
                raise NotAStackError("is one part of a stack in several files; save it as one file")
            continue
        stated = series.kind not in ("generic", "uniform")
        yield series, series.shape, series.axes, _series_reader(tiff, series), stated


def _series_reader(tiff: Any, series: Any) -> Callable[[int], Array]:
    page = series.keyframe
    wanted = math.prod(series.shape) // page.size
    described = {
        "imagej": (tiff.imagej_metadata or {}).get("images", 0),
        "shaped": math.prod((tiff.shaped_metadata or [{}])[0].get("shape", ())) // page.size,
    }
    if series is tiff.series[0] and wanted < described.get(series.kind, 0):
        raise ValueError(f"it has {wanted} of {described[series.kind]} planes")
    if not series.is_truncated:
        pages = list(series.pages)
        if len(pages) < wanted or None in pages:
            raise ValueError(f"it has {len(pages) - pages.count(None)} of {wanted} planes")
        return _page_reader(tiff, pages)

    # ImageJ lists only the first page of a large stack; the rest follow it without a gap.
    if series.dataoffset + wanted * page.nbytes > tiff.filehandle.size:
        raise ValueError("its pixels reach past the end of the file")

    def read(index: int) -> Array:
        offset, dtype = series.dataoffset + index * page.nbytes, tiff.byteorder + page.dtype.char
        return np.asarray(tiff.filehandle.read_array(dtype, page.size, offset))

    return read


def _page_reader(tiff: Any, pages: list[Any]) -> Callable[[int], Array]:
    for number, page in enumerate(pages, 1):
        if not (page.dataoffsets and all(page.dataoffsets) and all(page.databytecounts)):
            raise ValueError(f"plane {number} lacks part of its pixels")
        if np.add(page.dataoffsets, page.databytecounts, dtype=float).max() > tiff.filehandle.size:
            raise ValueError(f"plane {number} reaches past the end of the file")
    return lambda index: np.asarray(pages[index].asarray(maxworkers=1))


def _series(
    path: Path,
    tiff: Any,
    series: Any,
    shape: tuple[int, ...],
    stored_axes: str,
    read: Callable[[int], Array],
    stated: bool,
    given_axes: str | None,
) -> Series:
    page = series.keyframe
    axes = _named_axes(path, shape, stored_axes, given_axes)
    if len(set(axes)) < len(axes) or page.dtype is None:
        raise NotAStackError(f"has pixels or axes ({axes}) of an unknown kind")
    block_axes = next(n for n in range(1, len(shape) + 1) if math.prod(shape[-n:]) >= page.size)
    voxel, channels, bits = describe(tiff, series)
    return Series(
        name=series.name if series.kind == "ome" else "",
        sizes=dict(zip(axes, shape, strict=True)),
        dtype=page.dtype,
        block_axes=block_axes,
        read_block=read,
        spacing_um=voxel,
        channel_names=channels,
        bits=bits,
        zeros_are_data=page.compression != tifffile.COMPRESSION.NONE,
        open_ended=not stated,
        assumed_depth=not given_axes and "Z" not in stored_axes,
    )


def _named_axes(path: Path, shape: tuple[int, ...], stored: str, given: str | None) -> str:
    long = [index for index, length in enumerate(shape) if length > 1]
    if given and len(given) == len(shape):
        return given.upper()
    if given and len(given) == len(long):
        spare, letters = iter("123456789"), dict(zip(long, given.upper(), strict=True))
        return "".join(letters.get(index) or next(spare) for index in range(len(shape)))
    if given:
        raise SetupError(f"{path}: has the shape {shape}, which the axes {given} do not fit")
    unnamed = [index for index in long if stored[index] in UNNAMED_AXES]
    if len(unnamed) + ("Z" in stored) > 1:
        raise SetupError(
            f"{path}: does not name the axes of its shape {shape}; give them with --stack-axes, "
            "such as ZCYX"
        )
    return "".join(
        axis if axis not in UNNAMED_AXES else "Z" if index in unnamed else str(index)
        for index, axis in enumerate(stored)
    )
