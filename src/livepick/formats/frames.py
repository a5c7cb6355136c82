"""What every image reader gives, and the limits that all of them enforce."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from livepick.arrays import Array
from livepick.errors import InputError, LivepickError
from livepick.formats.recorded import Recorded

MAX_SIDE = 32_768
MAX_PIXELS = 16_384**2
MAX_FRAMES = 20_000
TAIL_ROWS = 4
COMPRESSED_TAIL_BYTES = 64
LIGHT_PIXEL_SIZES = (200.0, 20_000.0)  # Å
# Height and width of K2 and K3 super-resolution frames, when two pixels share a byte.
PACKED_SHAPES = {(8184, 5760), (11520, 4092), (7676, 3710), (7420, 3838)}


@dataclass(frozen=True)
class Frames:
    """An open image file. `read(i)` gives frame i in RELION's row order."""

    path: Path
    shape: tuple[int, int]
    count: int
    read: Callable[[int], Array]
    recorded: Recorded = field(default_factory=Recorded)
    zero_tail: bool = False  # the end of its pixels may not have been written yet
    open_ended: bool = False  # the format cannot tell whether more frames will follow
    relion_reads: bool = False  # RELION would see the same pixels
    # EER only: `add_events(i, counts)` adds frame i to a uint16 image 1, 2 or 4 times as wide.
    add_events: Callable[[int, Array], None] | None = None

    @property
    def is_movie(self) -> bool:
        return self.count > 1 or self.add_events is not None


def check_size(path: Path, height: int, width: int, count: int = 1) -> None:
    if min(height, width, count) < 1:
        raise InputError(f"{path}: damaged: its header gives a size of {width}×{height}×{count}")
    if max(height, width) > MAX_SIDE or height * width > MAX_PIXELS:
        raise InputError(
            f"{path}: {width}×{height} pixels is past the limit of {MAX_SIDE:,} a side "
            f"and {MAX_PIXELS:,} in all"
        )
    if count > MAX_FRAMES:
        raise InputError(f"{path}: has more frames than the limit of {MAX_FRAMES:,}")


def light_stack_error(path: Path) -> InputError:
    return InputError(
        f"{path}: is a light-microscope stack, not a movie; to fit nuclei in it, "
        "set diameter_um (and nuclei_patterns, if the folder also holds micrographs)"
    )


def is_light_scale(pixel_size: float) -> bool:
    return LIGHT_PIXEL_SIZES[0] <= pixel_size <= LIGHT_PIXEL_SIZES[1]


def zeros_before(file: BinaryIO, end: int, length: int) -> bool:
    """Whether the `length` bytes before `end` are all zero, as in a preallocated file."""
    start = file.seek(max(end - length, 0))
    return not file.read(end - start).strip(b"\0")


def unpack_nibbles(packed: Array, width: int) -> Array:
    """Rows of two 4-bit pixels a byte, the first in the low half."""
    pixels = np.empty((len(packed), 2 * packed.shape[1]), np.uint8)
    np.bitwise_and(packed, 15, out=pixels[:, 0::2])
    np.right_shift(packed, 4, out=pixels[:, 1::2])
    return pixels[:, :width]


@contextmanager
def decoding(error_for: Callable[[str], LivepickError]) -> Iterator[None]:
    """Blame the file for whatever a library raises on it, but never for the system's faults."""
    try:
        yield
    except (LivepickError, MemoryError):
        raise
    except Exception as error:
        # Libraries raise OSError without a number for bad data; a wild offset gives EINVAL.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise error_for(str(error) or type(error).__name__) from error
