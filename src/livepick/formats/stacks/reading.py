"""Opening a stack of any known format, once it is whole."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.errors import InputError, NotReadyError, SetupError
from livepick.formats.arrival import AT_REST, Arrival
from livepick.formats.frames import TAIL_ROWS, decoding, zeros_before
from livepick.formats.stacks import vendors
from livepick.formats.stacks.series import NotAStackError, Series
from livepick.formats.stacks.tiff import open_tiff

MAX_VOLUME_VOXELS = 2**31  # over all channels of one time point
MAX_VOLUMES = 100_000
TAIL_BYTES = 64
TIFF_SUFFIXES = (".tif", ".tiff", ".lsm")
ELECTRON_SUFFIXES = (".mrc", ".mrcs", ".eer")
VENDORS = {
    ".nd2": vendors.open_nd2,
    ".czi": vendors.open_czi,
    ".lif": vendors.open_lif,
    ".dv": vendors.open_dv,
}


@dataclass(frozen=True)
class StoredVolume:
    """One time point at one position of one series."""

    path: Path
    series: Series
    place: dict[str, int]
    identity: dict[str, int]  # its series, position and time, each from 0
    title: str

    def read(self) -> Array:
        """Pixels as (channel, z, y, x)."""
        with decoding(lambda cause: InputError(f"{self.path}: is damaged: {cause}")):
            pixels = self.series.read(self.place)
        if self.series.assumed_depth and _is_counting_noise(pixels[0]):
            raise InputError(
                f"{self.path}: holds sparse counts with no structure, like a cryo-EM movie; "
                "if it is a z-stack, say so with --stack-axes ZYX"
            )
        return pixels


@dataclass(frozen=True)
class Stack:
    volumes: list[StoredVolume]  # time runs fastest, then position, then series
    flags: list[str]


@contextmanager
def open_stack(path: Path, axes: str | None = None, arrival: Arrival = AT_REST) -> Iterator[Stack]:
    """Check a file's structure against its length; pixels are read only on demand."""
    with path.open("rb") as file:
        start, size = file.read(16), file.seek(0, 2)
        blank_end = zeros_before(file, size, TAIL_BYTES)
    if size < 16 or not any(start):
        raise arrival.incomplete(path, "has no header yet" if size else "is empty")
    with ExitStack() as opened:
        with decoding(lambda cause: arrival.incomplete(path, f"is short or damaged: {cause}")):
            try:
                found = opened.enter_context(_opener(path, start, axes))
                _check_sizes(found)
            except NotAStackError as error:
                raise InputError(f"{path}: {error}") from error
            except ModuleNotFoundError as error:
                raise SetupError(
                    f"{path}: reading it needs the package {error.name}; "
                    "install it with: pip install 'livepick[light]'"
                ) from error
        flags = _doubts(path, found[-1], blank_end, arrival)
        deep = {index: series for index, series in enumerate(found) if min(series.shape) > 1}
        if not deep:
            raise InputError(
                f"{path}: holds 2D images ({_listed(found[0])}), not a z-stack; "
                "if a TIFF's axes are mislabelled, give them with --stack-axes"
            )
        flags += ["2d_series_skipped"] * (len(deep) < len(found))
        yield Stack([v for index in deep for v in _volumes(path, found, index)], flags)


def _opener(path: Path, start: bytes, axes: str | None) -> AbstractContextManager[list[Series]]:
    suffix = path.suffix.lower()
    if suffix in VENDORS:
        return VENDORS[suffix](path)
    if suffix in ELECTRON_SUFFIXES:
        raise NotAStackError("is a cryo-EM image or movie, not a z-stack")
    if suffix not in TIFF_SUFFIXES:
        raise NotAStackError(f"not a known kind of stack ({', '.join([*TIFF_SUFFIXES, *VENDORS])})")
    if start[:2] not in (b"II", b"MM"):
        raise NotAStackError("not a TIFF file")
    return open_tiff(path, axes)


def _check_sizes(found: list[Series]) -> None:
    if not found:
        raise ValueError("it has no images")
    volumes = 0
    for series in found:
        voxels = math.prod(series.shape) * series.sizes.get("C", 1) * series.sizes.get("S", 1)
        if not 0 < voxels <= MAX_VOLUME_VOXELS:
            raise NotAStackError(
                f"claims {voxels:,} voxels in one time point ({_listed(series)}), "
                f"and the limit is {MAX_VOLUME_VOXELS:,}"
            )
        if series.dtype.kind not in "buif":
            raise NotAStackError("its pixels are neither integers nor real numbers")
        volumes += math.prod(series.sizes.values()) // voxels
    if volumes > MAX_VOLUMES:
        raise NotAStackError(f"claims {volumes:,} volumes, and the limit is {MAX_VOLUMES:,}")


def _doubts(path: Path, last: Series, blank_end: bool, arrival: Arrival) -> list[str]:
    """Signs that more is to come: they hold a file back, and flag it once it is quiet."""
    if arrival.closed:
        return []
    doubts = {}
    if last.open_ended:
        doubts["depth_unconfirmed"] = "nothing confirms that its last slice has been written"
    if blank_end if last.zeros_are_data else _ends_in_zeros(path, last, arrival):
        doubts["zero_tail"] = "it ends in zeros, as a preallocated file does"
    if doubts and not arrival.quiet:
        raise NotReadyError(f"{path}: {'; '.join(doubts.values())}")
    return list(doubts)


def _ends_in_zeros(path: Path, series: Series, arrival: Arrival) -> bool:
    with decoding(lambda cause: arrival.incomplete(path, f"its last plane is unreadable: {cause}")):
        block = series.read_block(series.last_stored % series.blocks)
    return not block.ravel()[-TAIL_ROWS * series.shape[2] :].any()


def _volumes(path: Path, found: list[Series], index: int) -> Iterator[StoredVolume]:
    series = found[index]
    positions, times = series.positions(), series.sizes.get("T", 1)
    counts = {"series": len(found), "position": len(positions), "time": times}
    for position, place in enumerate(positions):
        for time in range(times):
            identity = {"series": index, "position": position, "time": time}
            parts = [f"{key} {value}" for key, value in identity.items() if counts[key] > 1]
            if len(found) > 1 and series.name:
                parts[0] += f" ({series.name})"
            yield StoredVolume(path, series, place | {"T": time}, identity, ", ".join(parts))


def _listed(series: Series) -> str:
    return ", ".join(f"{axis} {length}" for axis, length in series.sizes.items() if length > 1)


def _is_counting_noise(frames: Array) -> bool:
    """A movie's frames hold a few electrons a pixel, and even their sum is mostly shot noise."""
    sample = frames[:, :: frames.shape[1] // 512 + 1, :: frames.shape[2] // 512 + 1]
    if frames.dtype.kind not in "ui" or not 0.002 < np.mean(sample == 0) < 1:
        return False
    total = sample.sum(0, dtype=float)
    neighbours = np.mean(np.diff(total) ** 2) / 2
    return bool(total.var() < 3 * neighbours and 0.5 * total.mean() < neighbours < 3 * total.mean())
