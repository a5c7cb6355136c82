"""Size, shape and signal of each nucleus, from the unprocessed pixels."""

from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.nuclei.territories import REACH, SURFACE, Territories

RIM = (85, 115)  # in hundredths of the radius
BACKGROUND_FROM = 135  # clear of the light that blurs out of a nucleus
MIN_BACKGROUND_VOXELS = 20
MAX_BACKGROUND_VOXELS = 4000
DETECTOR_BITS = (8, 10, 12, 14, 15, 16)
INTENSITIES = (
    *("mean", "total", "net_mean", "net_total", "saturated"),
    *("rim_mean", "rim_total", "rim_net_mean", "rim_net_total", "rim_saturated"),
    "background",
)


@dataclass(frozen=True)
class Measurement:
    voxels: int
    centre: Array  # (3,) in voxels
    axes_um: Array  # (3,) of the ellipsoid with the same second moments, longest first
    intensities: dict[str, Array]  # for each of INTENSITIES, a value per channel
    at_border: bool
    crowded: bool  # no free voxels near by: the background is that of its darkest surroundings


def saturation_levels(channels: Array, bits: int | None) -> Array:
    """The value at which each channel clips.

    Few files say that their 16 bits hold a 12-bit camera's counts, but then the brightest value is
    exactly 4095.
    """
    if channels.dtype.kind not in "ui":
        return np.full(len(channels), np.inf)
    ceiling = np.iinfo(channels.dtype).max
    stated = min(2**bits - 1, ceiling) if bits else ceiling
    peaks = channels.max((1, 2, 3))
    clipped = np.isin(peaks, [2**depth - 1 for depth in DETECTOR_BITS]) & (stated == ceiling)
    clipped &= [np.count_nonzero(c == peak) > 2 for c, peak in zip(channels, peaks, strict=True)]
    return np.where(clipped, peaks, np.where(peaks <= stated, stated, ceiling))


def measure(
    channels: Array, territories: Territories, index: int, voxel_um: Array, saturation: Array
) -> Measurement | None:
    """None if other nuclei have taken all its voxels."""
    box = territories.boxes[index]
    radii, mine = territories.radii[box], territories.owners[box] == index + 1
    inside = mine & (radii <= SURFACE)
    if not inside.any():
        return None
    crops = channels[:, *box]
    background, crowded = _background(crops, radii)
    intensities = {"background": background}
    for prefix, region in (("", inside), ("rim_", mine & (radii >= RIM[0]) & (radii <= RIM[1]))):
        values = np.array([crop[region] for crop in crops])
        count = values.shape[1] or np.nan
        total = values.sum(1, dtype=float)
        intensities |= {
            f"{prefix}mean": total / count,
            f"{prefix}total": total,
            f"{prefix}net_mean": total / count - background,
            f"{prefix}net_total": total - count * background,
            f"{prefix}saturated": (values >= saturation[:, None]).sum(1) / count,
        }

    voxels = np.array(np.nonzero(inside)) + np.array([[axis.start] for axis in box])
    spread = (np.cov(voxels, bias=True) + np.eye(3) / 12) * np.outer(voxel_um, voxel_um)
    return Measurement(
        voxels=voxels.shape[1],
        centre=voxels.mean(1),
        axes_um=2 * np.sqrt(5 * np.linalg.eigvalsh(spread)[::-1]),
        intensities=intensities,
        at_border=bool(voxels.min() == 0 or (voxels.max(1) + 1 == channels.shape[1:]).any()),
        crowded=crowded,
    )


def _background(crops: Array, radii: Array) -> tuple[Array, bool]:
    """A trimmed mean: a median would be off by up to half a count, which matters in dim stacks."""
    free = (radii >= BACKGROUND_FROM) & (radii < REACH)
    crowded = np.count_nonzero(free) < MIN_BACKGROUND_VOXELS
    if crowded:
        free = radii >= np.quantile(radii, 0.95)
    values = np.array([crop[free] for crop in crops])
    values = values[:, :: values.shape[1] // MAX_BACKGROUND_VOXELS + 1].astype(float)
    low, high = np.percentile(values, (16, 84), axis=1, keepdims=True)
    margin = 1.5 * (high - low) + (3 if crops.dtype.kind in "ui" else 0)
    typical = (values >= low - margin) & (values <= high + margin)
    return (values * typical).sum(1) / np.maximum(typical.sum(1), 1), bool(crowded)
