"""Shrinks a micrograph until a particle spans a few pixels, at about the cost of reading it."""

import math

import numpy as np

from livepick.arrays import Array
from livepick.picking.interface import Reduced

_STRIP_PIXELS = 100_000  # a strip and its float copy stay in the processor's cache
_LARGEST = 1e30  # sums of values below this cannot overflow float32


def reduced_shape(
    full_shape: tuple[int, ...], diameter_px: float, pixels_per_particle: float
) -> tuple[int, int]:
    """Rows and columns at which a particle spans `pixels_per_particle`; never more than given."""
    zoom = min(1.0, pixels_per_particle / diameter_px)
    rows, columns = (max(1, round(length * zoom)) for length in full_shape)
    return rows, columns


def reduce_image(pixels: Array, diameter_px: float, pixels_per_particle: float) -> Reduced:
    """Area-average a 2D image of any real dtype, strip by strip, and standardise it.

    Hot pixels are clipped and NaNs count as the median.
    """
    shape = reduced_shape(pixels.shape, diameter_px, pixels_per_particle)
    return Reduced(_shrink(np.asarray(pixels), shape), (pixels.shape[0], pixels.shape[1]))


def coarsen(image: Reduced, diameter_px: float, pixels_per_particle: float) -> Reduced:
    """Reduce further, unless the image is no finer than wanted."""
    wanted = reduced_shape(image.full_shape, diameter_px, pixels_per_particle)
    rows, columns = map(min, wanted, image.pixels.shape)
    if (rows, columns) == image.pixels.shape:
        return image
    return Reduced(_shrink(image.pixels, (rows, columns)), image.full_shape)


def _shrink(pixels: Array, shape: tuple[int, int]) -> Array:
    low, middle, high = _sound_range(pixels)
    # Rounding in the weights would print stripes on a large offset.
    offset = middle if abs(middle) > 2 * (high - low) or high == _LARGEST else 0.0
    if pixels.strides[0] < 0:  # reading in stored order is faster
        short = _average_rows(pixels[::-1], shape[0], low, middle, high, offset)[::-1]
    else:
        short = _average_rows(pixels, shape[0], low, middle, high, offset)
    small = np.empty(shape, np.float32)
    for outputs, inputs, weights in _bands(short.shape[1], shape[1], 16):
        small[:, outputs] = short[:, inputs] @ weights.T
    small -= np.float32(small.mean(dtype=np.float64))
    deviation = math.sqrt(np.square(small, dtype=np.float64).mean())
    if deviation > 0:
        small /= np.float32(deviation)
    return small.astype(np.float16).astype(np.float32)


def _sound_range(pixels: Array) -> tuple[float, float, float]:
    """Lowest believable value, median and highest believable value, from a sample."""
    rows, columns = pixels.shape
    lines = np.linspace(0, rows - 1, min(rows, 48)).astype(int)
    sample = pixels[lines, :: max(1, columns // 400)].astype(np.float32)
    sample = np.sort(sample[np.abs(sample) < _LARGEST])
    if not sample.size:
        return 0.0, 0.0, 0.0
    low, middle, high = (float(sample[int(share * sample.size)]) for share in (0.005, 0.5, 0.995))
    if high - low <= 0:
        return -_LARGEST, middle, _LARGEST
    return low - (high - low), middle, high + (high - low)


def _average_rows(
    pixels: Array, rows: int, low: float, middle: float, high: float, offset: float
) -> Array:
    result = np.empty((rows, pixels.shape[1]), np.float32)
    group = int(np.clip(_STRIP_PIXELS * rows / pixels.size, 1, 16))
    bands = _bands(len(pixels), rows, group)
    buffer = np.empty((bands[0][2].shape[1] + 2, pixels.shape[1]), np.float32)
    for outputs, inputs, weights in bands:
        source, strip = pixels[inputs], buffer[: weights.shape[1]]
        if source.dtype != np.float32:
            strip[:] = source
            source = strip
        source.clip(np.float32(low), np.float32(high), out=strip)
        if offset:
            strip -= np.float32(offset)
        with np.errstate(invalid="ignore"):
            np.matmul(weights, strip, out=result[outputs])
        if np.isnan(result[outputs].max()):
            strip[np.isnan(strip)] = middle - offset
            np.matmul(weights, strip, out=result[outputs])
    return result


def _bands(length: int, reduced: int, group: int) -> list[tuple[slice, slice, Array]]:
    """The area-averaging matrix of one axis, as dense blocks of `group` outputs each."""
    step = length / reduced
    firsts = np.arange(0, reduced, group)
    starts = firsts * length // reduced
    inputs = starts[:, None, None] + np.arange(math.ceil(group * step) + 1)
    edges = (firsts[:, None] + np.arange(group + 1))[:, :, None] * step
    blocks = (np.diff(np.clip(edges - inputs, 0, 1), axis=1) / step).astype(np.float32)
    return [
        (
            slice(first, first + group),
            slice(start, start + block.shape[1]),
            block[: reduced - first, : length - start],
        )
        for first, start, block in zip(firsts.tolist(), starts.tolist(), blocks, strict=True)
    ]
