"""TIFF micrographs and movies, and the chain of pages that EER shares with them."""

import logging
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
import tifffile

from livepick.arrays import Array
from livepick.errors import InputError
from livepick.formats.arrival import Arrival
from livepick.formats.eer import EER_COMPRESSIONS, eer_frames
from livepick.formats.frames import (
    COMPRESSED_TAIL_BYTES,
    PACKED_SHAPES,
    TAIL_ROWS,
    Frames,
    check_size,
    decoding,
    is_light_scale,
    light_stack_error,
    unpack_nibbles,
    zeros_before,
)
from livepick.formats.recorded import number, recorded

ANGSTROMS_PER_RESOLUTION_UNIT = {2: 2.54e8, 3: 1e8}
ANGSTROMS_PER_IMAGEJ_UNIT = {"\\u00C5": 1, "A": 1, "nm": 10, "um": 1e4, "micron": 1e4}
RELION_DTYPES = ("uint8", "uint16", "int16", "float32")

# tifffile logs damage and carries on; here the same damage becomes an error naming the file.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def open_tiff(path: Path, file: BinaryIO, arrival: Arrival) -> Frames:
    if file.read(2) not in (b"II", b"MM"):
        raise InputError(f"{path}: not a TIFF file")
    file.seek(0)
    with decoding(lambda cause: arrival.incomplete(path, f"short or damaged TIFF: {cause}")):
        tiff = tifffile.TiffFile(file)
        pages = _whole_pages(path, tiff)
        zero_tail = _has_zero_tail(file, pages[-1])
        if zero_tail and pages[-1].compression != tifffile.COMPRESSION.NONE:
            raise ValueError("its last frame ends in zeros")
        if pages[-1].compression in EER_COMPRESSIONS:
            return eer_frames(path, file, pages)
        return replace(_plain_frames(path, file, tiff, pages), zero_tail=zero_tail)


def _whole_pages(path: Path, tiff: tifffile.TiffFile) -> list[Any]:
    """Every full-size page. tifffile alone would pass a broken chain as a shorter one."""
    pages: list[Any] = []
    handle = tiff.filehandle
    for count, listed in enumerate(tiff.pages, 1):
        page = listed.aspage()
        if not page.dataoffsets or len(page.dataoffsets) != len(page.databytecounts):
            raise ValueError(f"page {count} is blank")
        check_size(path, page.imagelength, page.imagewidth, count)
        starts, lengths = np.array([page.dataoffsets, page.databytecounts], float)
        if min(starts.min(), lengths.min()) < 0 or (starts + lengths).max() > handle.size:
            raise ValueError(f"page {count} reaches past the end of the file")
        pages.append(page)
    if not pages:
        raise ValueError("it has no pages")
    layout = tiff.tiff
    handle.seek(pages[-1].offset)
    (tags,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
    handle.seek(tags * layout.tagsize, 1)
    if handle.read(layout.offsetsize) != bytes(layout.offsetsize):
        raise ValueError(f"what follows page {len(pages)} is missing")
    return [page for page in pages if not page.is_reduced] or pages


def _has_zero_tail(file: BinaryIO, page: Any) -> bool:
    length = COMPRESSED_TAIL_BYTES
    if page.compression == tifffile.COMPRESSION.NONE:
        length = TAIL_ROWS * page.imagewidth * page.bitspersample // 8
    end = page.dataoffsets[-1] + page.databytecounts[-1]
    return zeros_before(file, end, min(length, page.databytecounts[-1]))


def _plain_frames(path: Path, file: BinaryIO, tiff: tifffile.TiffFile, pages: list[Any]) -> Frames:
    first = pages[0]
    pixel_size = _pixel_size(tiff, first)
    if _is_light_stack(tiff, len(pages), pixel_size):
        raise light_stack_error(path)
    _check_pages(path, pages)
    height, width = first.imagelength, first.imagewidth
    packed = (height, width) in PACKED_SHAPES and first.dtype == np.uint8

    def read(index: int) -> Array:
        with decoding(lambda cause: InputError(f"{path}: frame {index + 1} is damaged: {cause}")):
            pixels = _decode(file, pages[index], in_movie=len(pages) > 1)
        return (unpack_nibbles(pixels, 2 * width) if packed else pixels)[::-1]

    return Frames(
        path,
        (height, 2 * width if packed else width),
        len(pages),
        read,
        recorded(0 if round(pixel_size, 5) == 1 else pixel_size),
        open_ended=True,
        relion_reads=len(tiff.pages) == first.samplesperpixel == 1
        and first.dtype.name in RELION_DTYPES
        and not first.is_tiled,
    )


def _check_pages(path: Path, pages: list[Any]) -> None:
    first = pages[0]
    if first.dtype is None or first.dtype.kind not in "buif":
        raise InputError(f"{path}: its pixels are neither integers nor real numbers")
    if first.imagedepth > 1 or first.samplesperpixel > (4 if len(pages) == 1 else 1):
        raise InputError(f"{path}: holds a volume or several channels, not a micrograph or movie")
    for place, page in enumerate(pages, 1):
        if (page.shape, page.dtype) != (first.shape, first.dtype):
            raise InputError(f"{path}: page {place} differs from the first in size or pixel type")
        if page.is_tiled:
            check_size(path, page.tiledepth * page.tilelength, page.tilewidth)
        # Readers fill a strip that is not there with zeros.
        if len(page.dataoffsets) < np.prod(page.chunked) or not (
            all(page.dataoffsets) and all(page.databytecounts)
        ):
            raise ValueError(f"page {place} lacks part of its pixels")


def _is_plain_lzw(page: Any) -> bool:
    return (
        page.compression == tifffile.COMPRESSION.LZW
        and page.predictor == page.fillorder == 1
        and page.bitspersample == 8 * page.dtype.itemsize
        and not page.is_tiled
    )


def _decode_lzw(file: BinaryIO, page: Any) -> Array:
    from livepick.formats.lzw import decode_strips  # loading Numba pays off only for a movie

    starts = np.array(page.dataoffsets[: page.chunked[0]], np.int64)
    ends = starts + page.databytecounts[: len(starts)]
    first = file.seek(starts.min())
    data = file.read(ends.max() - first)
    stored = page.dtype.newbyteorder(page.parent.byteorder)
    strip_bytes = page.chunks[0] * page.imagewidth * stored.itemsize
    decoded = decode_strips(data, starts - first, ends - first, strip_bytes, page.nbytes)
    pixels: Array = decoded.view(stored).reshape(page.shape).astype(page.dtype, copy=False)
    return pixels


def _decode(file: BinaryIO, page: Any, in_movie: bool) -> Array:
    if in_movie and _is_plain_lzw(page):
        pixels = _decode_lzw(file, page)
    else:
        pixels = page.asarray(maxworkers=1).reshape(page.shape)
    if page.samplesperpixel > 1:
        colours = np.moveaxis(pixels, page.axes.index("S"), 0)
        grey: Array = colours[: 3 if len(colours) > 2 else 1].mean(axis=0, dtype=np.float32)
        return grey
    return pixels if pixels.dtype.name in RELION_DTYPES else pixels.astype(np.float32)


def _pixel_size(tiff: tifffile.TiffFile, page: Any) -> float:
    """In Å, or 0. A printer's resolution, such as 72 dpi, gives one that no microscope has."""
    pixels, units = page.tags.valueof("XResolution", (0, 1))
    scale = ANGSTROMS_PER_IMAGEJ_UNIT.get(
        (tiff.imagej_metadata or {}).get("unit", ""),
        ANGSTROMS_PER_RESOLUTION_UNIT.get(page.resolutionunit, 0),
    )
    return float(scale * units / pixels) if pixels else 0.0


def _is_light_stack(tiff: tifffile.TiffFile, pages: int, pixel_size: float) -> bool:
    if pages > 1 and (tiff.is_lsm or is_light_scale(pixel_size)):
        return True
    imagej = tiff.imagej_metadata or {}
    if number(imagej.get("images")) > pages and not imagej.get("slices"):
        raise ValueError(f"it has {pages} of {imagej['images']} pages")
    # ImageJ calls the pages of any stack slices, so an electron microscope's pixel overrules it.
    if recorded(pixel_size).pixel_size and number(imagej.get("images")) <= pages:
        return False
    sizes = [imagej.get("slices"), imagej.get("channels")]
    for shaped in tiff.shaped_metadata or ():
        lengths = dict(zip(shaped.get("axes", ""), shaped["shape"], strict=False))
        sizes += [lengths.get("Z"), lengths.get("C")]
    if tiff.ome_metadata and pages > 1:
        for pixels in ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}Pixels"):
            sizes += [pixels.get("SizeZ"), pixels.get("SizeC")]
    return any(number(size) > 1 for size in sizes)
