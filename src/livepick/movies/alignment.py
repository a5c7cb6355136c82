"""Whole-frame drift, by maximum likelihood under a prior of smooth motion.

Each frame is the same specimen, shifted, plus noise. With signal power S and noise power N per
frame, the log-likelihood of a frame's shift is twice its correlation with the sum of the other
frames, under the weights S / (N (N + n S)). S and N are measured from the movie, ring by ring.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import pairwise

import numpy as np
from scipy import fft

from livepick.arrays import Array
from livepick.movies.robust import level_and_spread
from livepick.movies.smoothing import smooth_path

MIN_SIDE = 16
BAND = 0.8  # share of the frequencies that is used; the rest is aliased by binning
RINGS = 48
TAPER = 0.04
OUTLIER_SIGMAS = 8
SIGNIFICANCE = 3.5
SEARCH_ROUNDS, REFINE_ROUNDS = 6, 15
JUMP_EVIDENCE = 14.0  # log-likelihood that noise alone hardly reaches anywhere in the search
TOLERANCE = 0.004  # pixels


def estimate_drift(frames: list[Array]) -> Array | None:
    """Where the specimen lies in each frame relative to the first, as (n, 2) x and y.

    None if the frames share nothing to align on. The list is emptied, to free its memory.
    """
    if len(frames) < 2 or min(frames[0].shape) < MIN_SIDE:
        return None
    stack = _Spectra(frames)
    weights = stack.weights(unaligned=True)
    if not weights.any():
        return None
    for _ in range(SEARCH_ROUNDS):
        if not stack.jump_to_peaks(weights):
            break
        weights = stack.weights(unaligned=True)
    for done in range(REFINE_ROUNDS):
        if done in (1, 3):
            weights = stack.weights()
        if stack.refine(weights) < TOLERANCE:
            break
    drift: Array = stack.positions - stack.positions[0]
    return drift


class _Spectra:
    """The frames' Fourier transforms, each moved back by its current position."""

    def __init__(self, frames: list[Array]) -> None:
        height, width = frames[0].shape
        self.shape = fft.next_fast_len(height, True), fft.next_fast_len(width, True)
        ky, kx = fft.fftfreq(self.shape[0]), fft.rfftfreq(self.shape[1])
        self.rows = np.flatnonzero(np.abs(ky) <= BAND / 2)
        self.ky, self.kx = ky[self.rows], kx[kx <= BAND / 2]
        window = np.outer(_taper(height), _taper(width)).astype(np.float32)
        spread = max(level_and_spread(frame)[1] for frame in frames[:: len(frames) // 2]) or 1
        window /= np.float32(spread * np.sqrt(height * width))
        self.spectra = []
        while frames:
            frame = frames.pop(0)
            frame -= level_and_spread(frame)[0]
            frame.clip(-OUTLIER_SIGMAS * spread, OUTLIER_SIGMAS * spread, out=frame)
            half = fft.rfft(frame * window, self.shape[1])[:, : len(self.kx)]
            self.spectra.append(fft.fft(half, self.shape[0], axis=0)[self.rows])
        self.positions = np.zeros((len(self.spectra), 2))
        self.total = sum(self.spectra[1:], self.spectra[0].copy())

        radius = np.hypot(self.ky[:, None], self.kx) / (BAND / 2)
        self.ring = np.minimum(np.sqrt(radius) * RINGS, RINGS).astype(np.intp)
        # The last ring is left out. It takes what stays put on the detector: uneven illumination,
        # and stripes along its rows and columns.
        self.ring[np.hypot(self.ky[:, None] * height, self.kx * width) < 4] = RINGS
        self.ring[np.abs(self.ky) * height < 1.5] = RINGS
        self.ring[:, self.kx * width < 1.5] = RINGS
        self.ring_sizes = np.maximum(np.bincount(self.ring.ravel()), 1)
        self.power = self._ring_sums(np.abs(s) ** 2 for s in self.spectra)

    def weights(self, unaligned: bool = False) -> Array:
        count = len(self.spectra)
        power = self.power / count
        pairs = count * (count - 1)
        shared = (self._ring_sums([np.abs(self.total) ** 2]) - self.power) / pairs
        signal = self._significant(shared, power, pairs)
        if unaligned:  # drift blurs the sum, but consecutive frames still agree
            steps = pairwise(self.spectra)
            shared = self._ring_sums((a * b.conj()).real for a, b in steps) / (count - 1)
            signal = np.maximum(signal, self._significant(shared, power, 2 * (count - 1)))
        noise = np.maximum(power - signal, 0.01 * power) + 1e-12
        by_ring = signal / (noise * (noise + count * signal))
        by_ring[RINGS] = 0
        weights: Array = by_ring.astype(np.float32)[self.ring]
        return weights

    def jump_to_peaks(self, weights: Array) -> bool:
        """Move each frame that fits clearly better elsewhere; says whether any did."""
        height, width = self.shape
        padded = np.zeros((height, len(self.kx)), np.complex64)
        jumped = False
        for index, spectrum in enumerate(self.spectra):
            padded[self.rows] = self._cross_spectrum(spectrum, weights)
            likelihood = fft.irfft2(padded, self.shape, norm="forward")
            y, x = np.unravel_index(likelihood.argmax(), self.shape)
            step = (np.array([x / width, y / height]) + 0.5) % 1 - 0.5
            if likelihood[y, x] > likelihood[0, 0] + JUMP_EVIDENCE and np.abs(step).max() < 0.25:
                step *= (width, height)
                self._move(index, step)
                jumped |= np.abs(step).max() > 1.5
        return jumped

    def refine(self, weights: Array) -> float:
        """One Newton step for all frames; gives the largest movement."""
        count = len(self.spectra)
        along_y, along_x = (
            np.vander(2 * np.pi * k, 3, increasing=True).astype(np.complex64)
            for k in (self.ky, self.kx)
        )
        moments = 2 * np.array(
            [along_y.T @ self._cross_spectrum(s, weights) @ along_x for s in self.spectra]
        )
        slope = -moments[:, [0, 1], [1, 0]].imag.astype(float)
        curvature = moments[:, [0, 2], [2, 0]].real.astype(float)
        # A weak frame's own curvature is mostly noise.
        curvature = np.maximum(curvature, np.maximum(0.7 * curvature.mean(axis=0), 1e-3))
        # The other frames move too, so each goes only its share of the way.
        curvature *= count / (count - 1)
        steps = smooth_path(self.positions + slope / curvature, curvature) - self.positions
        steps = (steps - steps.mean(axis=0)).clip(-2, 2)
        for index, step in enumerate(steps):
            self._move(index, step)
        return float(np.abs(steps).max())

    def _cross_spectrum(self, spectrum: Array, weights: Array) -> Array:
        cross: Array = self.total - spectrum
        np.conjugate(cross, out=cross)
        cross *= spectrum
        cross *= weights
        return cross

    def _move(self, index: int, step: Array) -> None:
        spectrum = self.spectra[index]
        self.total -= spectrum
        spectrum *= np.exp(2j * np.pi * step[0] * self.kx).astype(np.complex64)
        spectrum *= np.exp(2j * np.pi * step[1] * self.ky).astype(np.complex64)[:, None]
        self.total += spectrum
        self.positions[index] += step

    def _ring_sums(self, terms: Iterable[Array]) -> Array:
        """The sum of `terms`, averaged over each ring."""
        return np.bincount(self.ring.ravel(), reduce(np.add, terms).ravel()) / self.ring_sizes

    def _significant(self, shared: Array, power: Array, pairs: int) -> Array:
        chance = power / np.sqrt(pairs * self.ring_sizes)
        return np.where(shared > SIGNIFICANCE * chance, shared, 0)


def _taper(length: int) -> Array:
    from_edge = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    ramp: Array = np.sin(np.pi / 2 * np.minimum(from_edge / (TAPER * length), 1)) ** 2
    return ramp
