"""Adding a frame to a sum at a sub-pixel offset, in one pass over memory."""

import numpy as np
from numba import njit

from livepick.arrays import Array
from livepick.movies.robust import level_and_spread

TAPS = 8  # of the Lanczos kernel
BEFORE = TAPS // 2 - 1


def add_shifted(total: Array, frame: Array, position: Array) -> None:
    """Add `frame`, moved back by (x, y). Where it has left the view, its mean stands in."""
    mean = np.float32(level_and_spread(frame)[0])
    whole = np.floor(position).astype(int)
    along_x, along_y = map(_lanczos, position - whole)
    _add_filtered(total, frame, whole[0] - BEFORE, whole[1] - BEFORE, along_x, along_y, mean)


def _lanczos(fraction: float) -> Array:
    offsets = np.arange(TAPS) - BEFORE - fraction
    kernel = np.sinc(offsets) * np.sinc(offsets / (TAPS // 2))
    return np.asarray(kernel / kernel.sum(), np.float32)


@njit(cache=True, fastmath=True)
def _add_filtered(
    total: Array,
    frame: Array,
    left: int,
    top: int,
    along_x: Array,
    along_y: Array,
    fill: np.float32,
) -> None:
    height, width = frame.shape
    line = np.full(width + TAPS, fill, np.float32)
    outside = line.copy()
    first, last = max(-left, 0), min(width - left, width + TAPS)
    seen = line[first : max(first, last)]
    # Unsigned indices spare Numba its check for negative ones, so that the loops vectorise.
    for y in range(height):
        start = y + top
        if start >= 0 and start + TAPS <= height:
            for x in range(len(seen)):
                value = np.float32(0)
                for tap in range(TAPS):
                    value += (
                        along_y[tap] * frame[np.uint64(start + tap), np.uint64(first + left + x)]
                    )
                seen[x] = value
        else:
            seen[:] = 0
            for tap in range(TAPS):
                row = frame[start + tap, first + left :] if 0 <= start + tap < height else outside
                seen += along_y[tap] * row[: len(seen)]
        target = total[y]
        for x in range(width):
            value = target[x]
            for tap in range(TAPS):
                value += along_x[tap] * line[np.uint64(x + tap)]
            target[x] = value
