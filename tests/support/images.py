"""Writing test images byte by byte, the way that real programs do."""

import struct

import numpy as np
import tifffile
from PIL import Image

from livepick.config.exposures import ExposureSettings
from livepick.formats.arrival import AT_REST, Arrival
from livepick.jobs.exposure import load_exposure
from livepick.simulate.eer import encode_readout, write_eer

MODES = {"i1": 0, "u1": 0, "i2": 1, "f4": 2, "u2": 6, "f2": 12}
UNCONFIRMED = Arrival()
WRITERS = {
    "image.mrc": lambda path: write_raw_mrc(path, noisy_frames(1).astype("f4")),
    "movie.mrc": lambda path: write_raw_mrc(path, noisy_frames(5)),
    "float.mrcs": lambda path: write_raw_mrc(path, noisy_frames(3).astype("f4")),
    "plain.tif": lambda path: write_tiff(path, noisy_frames(1), compression=None),
    "lzw.tif": lambda path: write_tiff(path, noisy_frames(5), rowsperstrip=8),
    "zip.tif": lambda path: write_tiff(path, noisy_frames(5), compression="zlib"),
    "pages-last.tif": lambda path: tifffile.imwrite(path, noisy_frames(5)),
    "movie.eer": lambda path: write_readouts(path, noisy_frames(5) > 7),
    "image.png": lambda path: Image.fromarray(noisy_frames(1)[0]).save(path),
    "image.jpg": lambda path: Image.fromarray(noisy_frames(1)[0] * 15).save(path),
}


def ramp(shape=(40, 56), top=15):
    """A picture with no symmetry and no zero."""
    y, x = np.indices(shape)
    return (1 + (top - 1) * (x + 2 * y) / (shape[1] + 2 * shape[0])).astype(int)


def noisy_frames(count, shape=(40, 56)):
    return np.random.default_rng(count).poisson(5, (count, *shape)).astype(np.uint8)


def write_raw_mrc(
    path, pixels, *, order="<", mode=None, width=None, pixel_size=0, extended=b"", imod_flags=None
):
    pixels = pixels.reshape(-1, *pixels.shape[-2:])
    count, height, stored_width = pixels.shape
    width = width or stored_width
    header = bytearray(1024)
    mode = MODES[pixels.dtype.str[1:]] if mode is None else mode
    struct.pack_into(f"{order}4i", header, 0, width, height, count, mode)
    cell = (width * pixel_size, height * pixel_size, pixel_size)
    struct.pack_into(f"{order}3i3f", header, 28, width, height, count, *cell)
    struct.pack_into(f"{order}3i", header, 64, 1, 2, 3)
    struct.pack_into(f"{order}i", header, 92, len(extended))
    if imod_flags is not None:
        struct.pack_into(f"{order}2i", header, 152, 1146047817, imod_flags)
    header[208:216] = b"MAP " + (b"DD\0\0" if order == "<" else b"\x11\x11\0\0")
    body = pixels.astype(pixels.dtype.newbyteorder(order)).tobytes()
    path.write_bytes(bytes(header) + extended + body)
    return path


def write_tiff(path, frames, **options):
    """`frames` are in RELION's row order."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tifffile.TiffWriter(path, byteorder=options.pop("byteorder", None)) as writer:
        for frame in np.reshape(frames, (-1, *np.shape(frames)[-2:])):
            writer.write(frame[::-1], metadata=None, **{"compression": "lzw", **options})
    return path


def write_readouts(path, readouts, **metadata):
    rng = np.random.default_rng(0)
    write_eer(path, (encode_readout(rng, hits) for hits in readouts), readouts[0].shape, metadata)
    return path


def patch(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset, 2 if offset < 0 else 0)
        file.write(content)


def load(path, arrival=AT_REST, **settings):
    return load_exposure(path, sum_of(path), ExposureSettings(**settings), arrival)


def sum_of(path):
    return path.parent / "sums" / f"{path.stem}.mrc"
