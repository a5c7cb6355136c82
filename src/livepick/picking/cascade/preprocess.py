"""The paper's preprocessing: high-pass, wavelet denoising, halving, clipping, few grey levels."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import pywt

from livepick.arrays import Array
from livepick.config.cascade import CascadeSettings
from livepick.picking.interface import Reduced
from livepick.picking.reduce import coarsen
from livepick.picking.spacing import border_distance

WAVELET = pywt.Wavelet("db6")  # Daubechies, 12 taps
_SCALING = np.array(WAVELET.rec_lo, np.float32)
_CENTROID = float(_SCALING @ np.arange(len(_SCALING)) / _SCALING.sum())
_SAMPLE_PIXELS = 60_000


@dataclass(frozen=True)
class Prepared:
    """A micrograph as the features see it."""

    grey: Array  # (rows, columns) uint8
    diameter: float  # of a particle, in these pixels
    scale: Array  # full pixels per pixel, as (x, y)
    origin: Array  # where pixel (0, 0) lies in the full micrograph

    def to_full(self, xy: Array) -> Array:
        return np.asarray(xy * self.scale + self.origin)

    def from_full(self, xy: Array) -> Array:
        return np.asarray((xy - self.origin) / self.scale)

    def margin(self, xy: Array) -> Array:
        """Distance to the border, in diameters."""
        return border_distance(xy, self.grey.shape) / self.diameter

    def inside(self, xy: Array) -> Array:
        """The nearest whole pixels of the image."""
        return np.asarray(np.rint(xy).astype(int).clip(0, np.array(self.grey.shape[::-1]) - 1))


def prepare(
    image: Reduced, diameter_px: float, settings: CascadeSettings, noise_factor: float = 1
) -> Prepared:
    """Coarse images are enlarged: wavelet levels and polar cells compare only at one sampling."""
    span = settings.pixels_per_particle
    pixels = coarsen(image, diameter_px, span).pixels
    rows, columns = (max(1, round(side * span / diameter_px)) for side in image.full_shape)
    noise = noise_factor * noise_power(pixels) * rows * columns / pixels.size
    image = Reduced(
        cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_CUBIC), image.full_shape
    )
    # Filtering is linear, so the high-pass can wait until there is a quarter of the pixels.
    pixels = high_pass(halve(image.pixels), 2 * settings.high_pass)
    pixels = denoise(pixels, noise, settings.wavelet_levels - 1)
    if settings.blur:
        pixels = cv2.GaussianBlur(pixels, (0, 0), settings.blur)
    grey = partition(pixels, settings.outlier_share, settings.grey_levels)
    return Prepared(grey, span / 2, 2 * image.scale, image.to_full(np.full(2, _CENTROID % 1)))


def halve(pixels: Array) -> Array:
    """The wavelet approximation, without computing the finest details only to drop them."""
    anchor = (int(_CENTROID),) * 2
    smooth = cv2.sepFilter2D(pixels, -1, _SCALING, _SCALING, anchor=anchor)
    return np.ascontiguousarray(smooth[::2, ::2])


def high_pass(pixels: Array, cutoff: float) -> Array:
    """A Gaussian filter that halves the amplitude at `cutoff` cycles per pixel."""
    sigma = math.sqrt(math.log(2) / 2) / (math.pi * cutoff)
    shrink = max(1, int(sigma / 2))  # a wide blur loses nothing on a coarse copy
    rows, columns = pixels.shape
    size = math.ceil(columns / shrink), math.ceil(rows / shrink)
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    blurred = cv2.GaussianBlur(small, (0, 0), sigma / shrink)
    return np.asarray(pixels - cv2.resize(blurred, (columns, rows)))


def noise_power(pixels: Array) -> float:
    """Power of the finest level, taken to be all noise and to be the same at every level."""
    top, left = (max(0, length // 2 - 128) for length in pixels.shape)
    _, details = pywt.dwt2(pixels[top : top + 256, left : left + 256], WAVELET)
    return float(np.square(details).mean())


def denoise(pixels: Array, noise: float, levels: int) -> Array:
    levels = min(levels, pywt.dwtn_max_level(pixels.shape, WAVELET))
    coarse, *bands = pywt.wavedec2(pixels, WAVELET, level=levels)
    shrunk = [tuple(shrink_level(np.array(details), noise)) for details in bands]
    rows, columns = pixels.shape
    return np.asarray(pywt.waverec2([coarse, *shrunk], WAVELET)[:rows, :columns])


def shrink_level(y: Array, noise: float) -> Array:
    """y · S/(S+N) · g1/(g0+g1), with g0 = exp(-y²/2N) and g1 = exp(-y²/2(S+N))."""
    squares = np.square(y)
    total = float(squares.mean())
    if total <= noise:
        return np.zeros_like(y)
    signal_share = 1 - noise / total
    exponents = np.minimum(squares * np.float32(signal_share / 2 / max(noise, 1e-12)), 30)
    return np.asarray(y * np.float32(signal_share) / (1 + np.exp(-exponents)))


def partition(pixels: Array, outlier_share: float, levels: int) -> Array:
    """Clip both tails, then number the grey levels of equal population from 0."""
    stride = max(1, math.isqrt(pixels.size // _SAMPLE_PIXELS))
    sample = np.sort(pixels[::stride, ::stride], axis=None)
    # Clipping keeps the order of the pixels, so it is enough to clip the levels' bounds.
    shares = np.arange(1, levels) / levels
    grey = np.zeros(pixels.shape, np.uint8)
    for share in shares[shares < 1 - outlier_share]:
        grey += pixels > sample[int(max(share, outlier_share) * sample.size)]
    return grey
