"""Adding up shifted frames, weighted by dose and binned."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import fft

from livepick.arrays import Array
from livepick.movies.shifting import add_shifted

# Frames share a weight while it changes little: over this many e/Å², or this share of the dose
# so far. That saves most Fourier transforms.
RUN_DOSE, RUN_SHARE = 3.0, 0.4


@dataclass(frozen=True)
class Dose:
    total: float  # e/Å²
    voltage: float  # kV
    pixel_size: float  # Å per pixel of the frames


def sum_frames(
    frames: Iterable[Array], shape: tuple[int, int], drift: Array, binning: int, dose: Dose | None
) -> Array:
    """The float32 sum of `frames`, each moved back by its (x, y) in `drift`.

    Binning crops the Fourier transform, as RELION does: pixel i of the sum lies on pixel
    i × binning of the first frame.
    """
    placed = zip(frames, drift, strict=True)
    if dose is None and binning == 1:
        return _sum_shifted(placed, shape)
    height, width = (side // binning for side in shape)
    rows = np.r_[: (height + 1) // 2, -(height // 2) : 0]
    spectrum = np.zeros((height, width // 2 + 1), np.complex64)
    decay = _decay((height, width), binning, dose)
    squared_weights = np.zeros_like(decay)
    for count, mean_dose in _runs(len(drift), dose):
        run = _sum_shifted(islice(placed, count), shape)[: height * binning, : width * binning]
        part = fft.fft(fft.rfft(run)[:, : width // 2 + 1], axis=0, overwrite_x=True)
        del run
        weight = np.exp(decay * np.float32(-mean_dose))
        part = part[rows] if binning > 1 else part
        part *= weight
        spectrum += part
        weight *= weight
        weight *= count
        squared_weights += weight
        del part, weight
    # Noise stays white, and the mean is that of the plain sum.
    spectrum *= np.sqrt(len(drift) / np.maximum(squared_weights, 1e-20)) / binning**2
    total: Array = fft.irfft2(spectrum, (height, width), overwrite_x=True)
    return total


def _runs(count: int, dose: Dose | None) -> Iterator[tuple[int, float]]:
    """Lengths of the runs of frames that share a weight, and the dose at their middle."""
    if dose is None:
        yield count, 0.0
        return
    per_frame = dose.total / count
    start = 0
    while start < count:
        length = round(max(RUN_DOSE / per_frame, RUN_SHARE * start, 1))
        length = min(length, count - start)
        yield length, (start + length / 2) * per_frame
        start += length


def _decay(shape: tuple[int, int], binning: int, dose: Dose | None) -> Array:
    """Loss of log amplitude per e/Å² at each frequency (Grant and Grigorieff, eLife 2015)."""
    if dose is None:
        return np.zeros((1, 1), np.float32)
    spacing = dose.pixel_size * binning
    ky = fft.fftfreq(shape[0], spacing).astype(np.float32)
    kx = fft.rfftfreq(shape[1], spacing).astype(np.float32)
    squared = np.maximum(ky[:, None] ** 2 + kx**2, 1e-20)
    critical = 0.245 * squared ** (-1.665 / 2) + 2.81
    tolerance = float(np.interp(dose.voltage, (100, 200, 300), (0.64, 0.8, 1)))
    decay: Array = 0.5 / tolerance / critical
    return decay


def _sum_shifted(placed: Iterable[tuple[Array, Array]], shape: tuple[int, int]) -> Array:
    total = np.zeros(shape, np.float32)
    for frame, position in placed:
        add_shifted(total, frame, position)
    return total
