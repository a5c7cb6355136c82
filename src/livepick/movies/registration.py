"""How two sums of one exposure lie on each other: binning, y direction and offset."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from livepick.arrays import Array

COMPARED_SIDE = 512
MAX_OFFSET = 0.1  # of the image
MIN_SIGMAS = 7.0  # unrelated images reach about 4.5


@dataclass(frozen=True)
class Placement:
    """Takes points from a source image to a target that shows the same field of view."""

    source_shape: tuple[float, ...]
    target_shape: tuple[int, ...]
    flipped: bool
    offset: tuple[float, float] = (0.0, 0.0)  # x, y in pixels of the target

    @property
    def binning(self) -> float:
        return self.source_shape[1] / self.target_shape[1]

    def apply(self, xy: Array) -> Array:
        shares = (xy + 0.5) / self.source_shape[::-1]
        if self.flipped:
            shares[:, 1] = 1 - shares[:, 1]
        placed: Array = shares * self.target_shape[::-1] - 0.5 + self.offset
        return placed


def register(source: Array, target: Array) -> Placement | None:
    """None if the images do not show the same thing, either way up."""
    shrink = max(min(max(source.shape), max(target.shape)) / COMPARED_SIDE, 1)
    height, width = (max(round(side / shrink), 4) for side in min(source.shape, target.shape))
    small, reference = (_reduce(image, width, height) for image in (source, target))
    peaks = [_peak(candidate, reference) for candidate in (small, small[::-1])]
    flipped = peaks[1][0] > peaks[0][0]
    sigmas, x, y = peaks[flipped]
    if sigmas < MIN_SIGMAS:
        return None
    offset = x * target.shape[1] / width, y * target.shape[0] / height
    return Placement(source.shape, target.shape, flipped, offset)


def _reduce(image: Array, width: int, height: int) -> Array:
    small = cv2.resize(np.asarray(image, np.float32), (width, height), interpolation=cv2.INTER_AREA)
    small = np.nan_to_num(small, posinf=0, neginf=0)
    small -= small.mean()
    window = cv2.createHanningWindow((width, height), cv2.CV_32F)
    tapered: Array = small * window / (np.abs(small).max() or 1)
    return tapered


def _peak(moving: Array, fixed: Array) -> tuple[float, float, float]:
    """The best correlation in standard deviations, and the x and y that `moving` must go."""
    cross = fft.rfft2(fixed) * fft.rfft2(moving).conj()
    # Whitening sharpens the peak; the blur then favours the frequencies that both sums kept.
    cross /= np.abs(cross) ** 0.75 + 1e-12
    correlation = cv2.GaussianBlur(fft.fftshift(fft.irfft2(cross, fixed.shape)), (0, 0), 0.8)
    centre = np.array(fixed.shape) // 2
    reach = np.maximum(MAX_OFFSET * np.array(fixed.shape), 1).astype(int)
    top, left = centre - reach
    near = correlation[top : top + 2 * reach[0], left : left + 2 * reach[1]]
    y, x = np.add(np.unravel_index(near.argmax(), near.shape), (top, left))
    return (
        float(correlation[y, x] / (correlation.std() or 1)),
        float(x - centre[1] + _vertex(*correlation[y, x - 1 : x + 2])),
        float(y - centre[0] + _vertex(*correlation[y - 1 : y + 2, x])),
    )


def _vertex(before: float, at: float, after: float) -> float:
    bend = before - 2 * at + after
    return (before - after) / (2 * bend) if bend < 0 else 0.0
