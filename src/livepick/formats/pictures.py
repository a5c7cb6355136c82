"""PNG and JPEG micrographs."""

import os
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import JpegImagePlugin, PngImagePlugin

from livepick.arrays import Array
from livepick.errors import InputError, LivepickError
from livepick.formats.arrival import Arrival
from livepick.formats.frames import (
    COMPRESSED_TAIL_BYTES,
    Frames,
    check_size,
    decoding,
    zeros_before,
)

# Image.open would apply Pillow's own size limit, which a super-resolution image exceeds.
READERS = {b"\x89P": PngImagePlugin.PngImageFile, b"\xff\xd8": JpegImagePlugin.JpegImageFile}
GREY_MODES = ("L", "I;16", "I")


def open_picture(path: Path, file: BinaryIO, arrival: Arrival) -> Frames:
    def unreadable(cause: str) -> LivepickError:
        return arrival.incomplete(path, f"short or damaged picture: {cause}")

    if zeros_before(file, os.fstat(file.fileno()).st_size, COMPRESSED_TAIL_BYTES):
        raise unreadable("it ends in zeros")
    file.seek(0)
    reader = READERS.get(file.read(2))
    if reader is None:
        raise InputError(f"{path}: not a PNG or JPEG picture")
    file.seek(0)
    with decoding(unreadable):
        picture = reader(file)
    check_size(path, picture.height, picture.width)

    def read(_index: int) -> Array:
        with decoding(unreadable):
            return np.asarray(picture if picture.mode in GREY_MODES else picture.convert("L"))

    return Frames(path, (picture.height, picture.width), 1, read)
