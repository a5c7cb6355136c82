"""Opening a micrograph or movie of any known format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from livepick.errors import InputError
from livepick.formats.arrival import AT_REST, Arrival
from livepick.formats.frames import Frames
from livepick.formats.mrc import ByteSign, open_mrc

MRC_SUFFIXES = (".mrc", ".mrcs", ".map")
TIFF_SUFFIXES = (".tif", ".tiff", ".eer", ".gain")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
SIGNATURE_BYTES = 16


@contextmanager
def open_image(
    path: Path, arrival: Arrival = AT_REST, byte_sign: ByteSign = "auto"
) -> Iterator[Frames]:
    """Check a file's structure against its length; pixels are read only on demand."""
    suffix = path.suffix.lower()
    known = MRC_SUFFIXES + TIFF_SUFFIXES + PICTURE_SUFFIXES
    if suffix not in known:
        raise InputError(f"{path}: not a known kind of image ({', '.join(known)})")
    with path.open("rb") as file:
        start = file.read(SIGNATURE_BYTES)
        if len(start) < SIGNATURE_BYTES:
            raise arrival.incomplete(path, f"has only {len(start)} bytes" if start else "is empty")
        if not any(start):
            raise arrival.incomplete(path, "its header is all zeros")
        file.seek(0)
        # Each decoder is imported when first needed: MRC micrographs should not wait for them.
        if suffix in MRC_SUFFIXES:
            yield open_mrc(path, file, arrival, byte_sign)
        elif suffix in TIFF_SUFFIXES:
            from livepick.formats.tiff import open_tiff

            yield open_tiff(path, file, arrival)
        else:
            from livepick.formats.pictures import open_picture

            yield open_picture(path, file, arrival)
