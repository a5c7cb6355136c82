"""Seeds of nuclei by multi-scale Hessian eigenvalue thresholding (Widmer et al., GRED)."""

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.config.nuclei import Stain
from livepick.nuclei.field import Field, blur, shrink

SCALES = (0.11, 0.17, 0.25)
VOXELS_PER_SIGMA = 1.5
RADIUS_PER_SIGMA = {"filled": 2.2, "rim": 2.8}
MIN_STRENGTH_IN_NOISE = 1.2
MIN_SHARE_OF_STRONGEST = 0.05


def find_seeds(field: Field, stain: Stain) -> tuple[Array, Array]:
    """Centres (n, 3) and rough radii (n,) of blobs, strongest first; several may mark one nucleus.

    Inside a rim stain the blobs are dark: bright ones are where rims touch.
    """
    centres, radii, strengths = [], [], []
    for scale in SCALES:
        smooth = shrink(field.values, field.extent, scale / VOXELS_PER_SIGMA)
        spacing = field.extent / smooth.shape
        blur(smooth, scale / spacing)
        response = blob_response(smooth if stain == "rim" else -smooth, scale / spacing)
        peaks = _peaks(response, MIN_STRENGTH_IN_NOISE * field.noise)
        centres.append((peaks + 0.5) * spacing)
        radii.append(np.full(len(peaks), RADIUS_PER_SIGMA[stain] * scale))
        strengths.append(response[tuple(peaks.T)])
    strength = np.concatenate(strengths)
    order = np.argsort(-strength, kind="stable")
    if len(order):
        strongest = strength[order[min(10, len(order) // 10)]]
        order = order[strength[order] > MIN_SHARE_OF_STRONGEST * strongest]
    return np.concatenate(centres)[order], np.concatenate(radii)[order]


def blob_response(smooth: Array, sigma: Array) -> Array:
    """Geometric mean of the scale-normalised Hessian eigenvalues where all are positive, else 0.

    Sylvester's criterion needs no eigenvalues, and going slice by slice needs no memory.
    """
    sz, sy, sx = map(float, sigma)
    padded = np.pad(smooth, 1, mode="edge")
    response = np.empty_like(smooth)
    for z, plane in enumerate(response):
        below, here, above = padded[z : z + 3]
        twice, rise, slope = 2 * here[1:-1, 1:-1], above - below, here[2:] - here[:-2]
        zz = (above[1:-1, 1:-1] + below[1:-1, 1:-1] - twice) * sz**2
        yy = (here[2:, 1:-1] + here[:-2, 1:-1] - twice) * sy**2
        xx = (here[1:-1, 2:] + here[1:-1, :-2] - twice) * sx**2
        zy = (rise[2:, 1:-1] - rise[:-2, 1:-1]) * (sz * sy / 4)
        zx = (rise[1:-1, 2:] - rise[1:-1, :-2]) * (sz * sx / 4)
        yx = (slope[:, 2:] - slope[:, :-2]) * (sy * sx / 4)
        minor = xx * yy - yx * yx
        determinant = zz * minor - zy * (zy * xx - yx * zx) + zx * (zy * yx - yy * zx)
        plane[:] = np.cbrt(determinant * ((xx > 0) & (minor > 0) & (determinant > 0)))
    return response


def _peaks(response: Array, floor: float) -> Array:
    """Indices (n, 3) of the local maxima above `floor`."""
    square = np.ones((3, 3), np.uint8)
    peaks = []
    for z, plane in enumerate(response):
        around = cv2.dilate(response[max(z - 1, 0) : z + 2].max(0), square)
        rows, columns = np.nonzero((plane >= around) & (plane > floor))
        peaks.append(np.column_stack([np.full(len(rows), z), rows, columns]))
    return np.concatenate(peaks)
