"""Writing simulated electrons as an EER movie. No library encodes this format."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import tifffile

from livepick.arrays import Array

GAP_BITS, POSITION_BITS = 7, 4
LONGEST_GAP = 2**GAP_BITS - 1  # this code skips pixels without placing an electron
EER_7_BIT, METADATA_TAG = 65001, 65001


def encode_readout(rng: np.random.Generator, hits: Array) -> bytes:
    """The stream for a boolean image: each electron's distance from the last, and its sub-pixel."""
    gaps = np.diff(np.flatnonzero(hits), prepend=-1, append=hits.size) - 1
    skips, rests = np.divmod(gaps, LONGEST_GAP)
    electrons = np.cumsum(skips + 1) - 1
    codes = np.full(electrons[-1] + 1, LONGEST_GAP, "<u2")
    codes[electrons] = rests | rng.integers(2**POSITION_BITS, size=len(gaps)) << GAP_BITS
    widths = np.full(len(codes), GAP_BITS)
    widths[electrons[:-1]] += POSITION_BITS  # the last gap only reaches the end of the frame
    bits = np.unpackbits(codes.view(np.uint8), bitorder="little").reshape(-1, 16)
    stream = np.packbits(bits[np.arange(16) < widths[:, None]], bitorder="little").tobytes()
    return stream + bytes(len(stream) % 2)


def write_eer(
    path: Path, readouts: Iterable[bytes], shape: tuple[int, int], metadata: Mapping[str, object]
) -> None:
    items = "".join(f'<item name="{key}">{value}</item>' for key, value in metadata.items())
    xml = f"<metadata>{items}</metadata>".encode()
    # tifffile takes ready-made strips only for compressions that it can write: relabel after.
    with tifffile.TiffWriter(path, bigtiff=True) as writer:
        for readout in readouts:
            writer.write(
                iter([readout]),
                shape=shape,
                dtype=np.uint8,
                compression="lzw",
                rowsperstrip=shape[0],
                metadata=None,
                extratags=[(METADATA_TAG, 7, len(xml), xml, True)],
            )
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for page in tiff.pages:
            tags = page.aspage().tags
            tags["Compression"].overwrite(EER_7_BIT)
            tags["BitsPerSample"].overwrite(1)
