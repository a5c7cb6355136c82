"""A counting camera that films a drifting specimen."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from livepick.arrays import Array


def simulate_drift(rng: np.random.Generator, frames: int, reach_px: float = 8.0) -> Array:
    """(frames, 2) x and y from the first frame: an early burst, a steady creep and some jitter."""
    time = np.linspace(0, 1, frames)[:, None]
    burst, creep = (np.array([np.cos(a), np.sin(a)]) for a in rng.uniform(0, 2 * np.pi, 2))
    path = 0.6 * burst * (1 - np.exp(-8 * time)) + 0.4 * creep * time
    path += np.cumsum(rng.normal(0, 0.01, (frames, 2)), axis=0)
    drift: Array = reach_px * (path - path[0])
    return drift


def simulate_gain(rng: np.random.Generator, shape: tuple[int, int], spread: float = 0.05) -> Array:
    """A gain reference, which varies from pixel to pixel and from column to column."""
    unevenness = rng.standard_normal(shape, np.float32) + rng.normal(0, 0.3, shape[1])
    return np.exp(spread * unevenness, dtype=np.float32)


def simulate_frames(
    rng: np.random.Generator,
    specimen: Array,
    drift: Array,
    electrons: float = 1.0,
    gain: Array | None = None,
) -> Iterator[Array]:
    """Uint8 counts of `specimen` (mean 1) at `electrons` per pixel, which `gain` would correct."""
    spectrum = fft.rfft2(specimen.astype(np.float32))
    ky, kx = fft.fftfreq(specimen.shape[0])[:, None], fft.rfftfreq(specimen.shape[1])
    for x, y in drift:
        moved = spectrum * np.exp(-2j * np.pi * kx * x).astype(np.complex64)
        moved *= np.exp(-2j * np.pi * ky * y).astype(np.complex64)
        expected = electrons * fft.irfft2(moved, specimen.shape).clip(0)
        if gain is not None:
            expected /= gain
        yield rng.poisson(expected).clip(max=255).astype(np.uint8)
