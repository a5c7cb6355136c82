"""EER movies: TIFF pages that each list the electrons of one detector readout."""

from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np

from livepick.arrays import Array
from livepick.errors import InputError
from livepick.formats.frames import Frames, decoding
from livepick.formats.recorded import ANGSTROMS_PER_METRE, Recorded, number, recorded

EER_COMPRESSIONS = (65000, 65001, 65002)


def eer_frames(path: Path, file: BinaryIO, pages: list[Any]) -> Frames:
    """RELION keeps EER rows in stored order, unlike those of other TIFF files."""
    # The first page may be a ready-made sum.
    readouts = pages[1:] if pages[0].compression == 1 and pages[0].bitspersample > 1 else pages
    height, width = readouts[0].imagelength, readouts[0].imagewidth
    for page in readouts:
        whole = page.shape == (height, width) and len(page.dataoffsets) == page.chunked[0]
        if not whole or page.compression not in EER_COMPRESSIONS:
            raise InputError(f"{path}: damaged: page {page.index + 1} is not a whole frame")

    def add_events(index: int, counts: Array) -> None:
        page = readouts[index]
        upsampling = len(counts) // height
        rows = page.rowsperstrip * upsampling
        strips = zip(page.dataoffsets, page.databytecounts, strict=True)
        with decoding(lambda cause: InputError(f"{path}: frame {index + 1} is damaged: {cause}")):
            for strip, (offset, length) in enumerate(strips):
                file.seek(offset)
                band = counts[strip * rows : (strip + 1) * rows]
                imagecodecs.eer_decode(
                    file.read(length),
                    band.shape,
                    *_bit_widths(page),
                    superres=upsampling.bit_length() - 1,
                    out=band,
                )

    def read(index: int) -> Array:
        counts = np.zeros((height, width), np.uint16)
        add_events(index, counts)
        return counts

    return Frames(
        path,
        (height, width),
        len(readouts),
        read,
        _recorded(pages[0].eer_tags or {}),
        open_ended=True,
        add_events=add_events,
    )


def _bit_widths(page: Any) -> tuple[int, int, int]:
    """Bits for the gap between electrons, and for the position within a pixel in x and y."""
    if page.compression == 65002:
        value = page.tags.valueof
        return int(value(65007, 7)), int(value(65008, 2)), int(value(65009, 2))
    return (8 if page.compression == 65000 else 7), 2, 2


def _recorded(tags: dict[str, Any]) -> Recorded:
    # Despite its name, this is the size of a pixel at the specimen.
    metres = number(tags.get("sensorPixelSize.width"))
    pixel_size = recorded(metres * ANGSTROMS_PER_METRE).pixel_size or 0
    dose = number(tags.get("totalDose")) / pixel_size**2 if pixel_size else 0
    return recorded(pixel_size, dose=dose, frames=number(tags.get("numberOfFrames")))
