"""Reduced images on disk: thumbnails for picking again, and the images of corrections."""

from pathlib import Path

import numpy as np

from livepick.formats.archive import read_archive, write_archive
from livepick.picking.interface import Reduced

CONTENT = "reduced image"


def write_reduced(path: Path, image: Reduced, *, durable: bool) -> None:
    header = {"full_shape": image.full_shape}
    pixels = {"pixels": image.pixels.astype(np.float16)}
    write_archive(path, CONTENT, header, pixels, durable=durable)


def read_reduced(path: Path) -> Reduced:
    header, arrays = read_archive(path, CONTENT)
    return Reduced(arrays["pixels"].astype(np.float32), tuple(header["full_shape"]))
