"""The stain as a smooth function of position.

Throughout this package, positions are (z, y, x) in typical nucleus diameters from the corner of
the stack, so that no constant depends on the microscope.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from livepick.arrays import Array

FINEST_SPACING = 1 / 28
SMOOTHING = 0.05
SAMPLED_VOXELS = 200_000


@dataclass(frozen=True)
class Field:
    values: Array  # (z, y, x) float32: the root of the smoothed stain above its floor
    extent: Array  # (3,) size of the stack
    floor: float  # the value of the darkest background
    noise: float  # spread of `values` at the scale of the smoothing

    @property
    def spacing(self) -> Array:
        return np.asarray(self.extent / self.values.shape)

    def at(self, points: Array) -> Array:
        """Values at (..., 3) positions; beyond the stack, those of its nearest face.

        Trilinear, in under half the time of SciPy's `map_coordinates`, which would dominate a fit.
        """
        _, height, width = self.values.shape
        first, axes = np.zeros(points.shape[:-1], np.intp), []
        for axis, stride in enumerate((height * width, width, 1)):
            last = self.values.shape[axis] - 1
            voxel = (points[..., axis] * (1 / self.spacing[axis]) - 0.5).astype(np.float32)
            whole = np.floor(np.fmin(np.fmax(voxel, 0, out=voxel), max(last - 1, 0)))
            first += whole.astype(np.intp) * stride
            axes.append((min(last, 1) * stride, np.minimum(voxel - whole, 1)))
        return _blend(self.values.ravel(), first, axes)

    def holds(self, points: Array) -> Array:
        within = (points >= 0) & (points <= self.extent)
        return np.asarray(within[..., 0] & within[..., 1] & within[..., 2])


def _blend(flat: Array, first: Array, axes: list[tuple[int, Array]]) -> Array:
    """Each of `axes` is the step to the next voxel, and that voxel's weight."""
    if not axes:
        return flat.take(first)
    (step, weight), *rest = axes
    near = _blend(flat, first, rest)
    return np.asarray(near + weight * (_blend(flat[step:], first, rest) - near))


def make_field(stack: Array, voxel: Array) -> Field:
    """The root evens out shot noise, and keeps bright spots from outweighing dim nuclei."""
    extent = voxel * stack.shape
    values = shrink(stack, extent, FINEST_SPACING)
    sigma = np.maximum(SMOOTHING * np.array(values.shape) / extent, [0, 0.7, 0.7])
    blur(values, sigma)
    values -= np.percentile(values.ravel()[:: values.size // SAMPLED_VOXELS | 1], 2)
    np.maximum(values, 0, out=values)
    # Without a pedestal, the root would magnify the ripples of a dark background without bound.
    pedestal = 4 * _ripple(values, sigma)
    values += pedestal
    np.sqrt(values, out=values)
    return Field(values, extent, pedestal**0.5, _ripple(values, sigma))


def shrink(stack: Array, extent: Array, spacing: float) -> Array:
    """A float32 copy, area-averaged along each axis that is sampled finer than `spacing`."""
    depth, height, width = map(int, np.clip(np.round(extent / spacing), 1, stack.shape))
    planes = np.empty((len(stack), height, width), np.float32)
    for plane, source in zip(planes, stack, strict=True):
        finite = source.astype(np.float32)
        finite[~np.isfinite(finite)] = 0
        plane[:] = cv2.resize(finite, (width, height), interpolation=cv2.INTER_AREA)
    if depth == len(stack):
        return planes
    columns = planes.reshape(len(stack), -1)
    merged = cv2.resize(columns, (height * width, depth), interpolation=cv2.INTER_AREA)
    return merged.reshape(depth, height, width)


def blur(values: Array, sigma: Array) -> None:
    """Gaussian smoothing in place; `sigma` is in voxels."""
    for plane in values:
        cv2.GaussianBlur(plane, (0, 0), sigma[2], plane, sigma[1], cv2.BORDER_REFLECT)
    kernel = cv2.getGaussianKernel(2 * int(3 * sigma[0] + 1) + 1, sigma[0], cv2.CV_32F)
    for row in range(values.shape[1]):
        values[:, row] = cv2.filter2D(values[:, row], -1, kernel, borderType=cv2.BORDER_REFLECT)


def _ripple(values: Array, sigma: Array) -> float:
    """The typical size of detail at the scale `sigma`, from a few slices that are not blank."""
    planes = values[len(values) // 16 :: len(values) // 8 + 1]
    detail = np.abs([p - cv2.GaussianBlur(p, (0, 0), sigma[2], sigmaY=sigma[1]) for p in planes])
    detail = detail.ravel()[:: detail.size // SAMPLED_VOXELS | 1]
    varying = detail[detail > 1e-4 * detail.max()]
    return float(np.median(varying)) if varying.size else 0
