"""Label volumes as calibrated OME-TIFF."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tifffile

from livepick.arrays import Array
from livepick.formats.atomic import replacing

BIGTIFF_VOXELS = 2**33  # labels shrink more than tenfold


class LabelFile:
    def __init__(self, writer: tifffile.TiffWriter) -> None:
        self._writer = writer

    def add_image(
        self,
        volumes: Iterable[Array],
        times: int,
        shape: tuple[int, int, int],
        voxel_size_um: tuple[float, float, float],
        title: str,
    ) -> None:
        """One position's time points, each written and let go before the next is asked for."""
        sizes = {f"PhysicalSize{a}": um for a, um in zip("ZYX", voxel_size_um, strict=True)}
        self._writer.write(
            (plane for volume in volumes for plane in volume),
            shape=(times, *shape),
            dtype=np.uint16,
            photometric="minisblack",
            compression="zlib",
            compressionargs={"level": 1},
            maxworkers=1,
            resolution=(1e4 / voxel_size_um[2], 1e4 / voxel_size_um[1]),
            resolutionunit="centimeter",
            metadata={"axes": "TZYX", "Name": title, **sizes},
        )


@contextmanager
def label_file(path: Path, voxels: int) -> Iterator[LabelFile]:
    with (
        replacing(path) as partial,
        tifffile.TiffWriter(partial, ome=True, bigtiff=voxels > BIGTIFF_VOXELS) as writer,
    ):
        yield LabelFile(writer)
