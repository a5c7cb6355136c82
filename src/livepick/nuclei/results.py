"""The labels, outlines and measurements of one volume."""

from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.nuclei.corrections import Body
from livepick.nuclei.measurement import Measurement, measure, saturation_levels
from livepick.nuclei.outlines import Outline
from livepick.nuclei.territories import share_out
from livepick.protocol.nuclei import Ellipse, Nucleus

POOR_FIT = 0.5
SATURATED_SHARE = 0.01


@dataclass(frozen=True)
class Fitted:
    labels: Array  # (z, y, x) uint16
    nuclei: list[Nucleus]
    intensities: list[dict[str, Array]]  # for each nucleus, as in Measurement


def label_and_measure(
    channels: Array,
    traced: list[tuple[Body, Outline]],
    voxel_um: Array,
    diameter_um: float,
    bits: int | None,
) -> Fitted:
    """Nuclei are numbered in order of z, then y, then x."""
    voxel = voxel_um / diameter_um
    traced = sorted(traced, key=lambda pair: tuple(pair[1].centre))
    territories = share_out([outline for _, outline in traced], channels.shape[1:], voxel)
    saturation = saturation_levels(channels, bits)
    numbers = np.zeros(len(traced), int)
    nuclei: list[Nucleus] = []
    intensities = []
    for index, (body, outline) in enumerate(traced):
        if measured := measure(channels, territories, index, voxel_um, saturation):
            numbers[index] = len(nuclei) + 1
            intensities.append(measured.intensities)
            nuclei.append(
                Nucleus(
                    label=len(nuclei) + 1,
                    centre=measured.centre.round(2).tolist(),
                    volume_um3=measured.voxels * voxel_um.prod(),
                    axes_um=measured.axes_um.tolist(),
                    fit_quality=round(outline.quality, 3),
                    origin=body.origin,
                    flags=_flags(body, outline, measured),
                    ellipses=_ellipses(outline, voxel, channels.shape[1]),
                    mean_intensity=np.nan_to_num(measured.intensities["net_mean"]).tolist(),
                )
            )
    return Fitted(territories.labels(numbers), nuclei, intensities)


def _flags(body: Body, outline: Outline, measured: Measurement) -> list[str]:
    raised = {
        "border": measured.at_border,
        "no_edge": body.edgeless,
        "not_ellipse": outline.fallback and not body.edgeless,
        "poor_fit": outline.quality < POOR_FIT,
        "saturated": measured.intensities["saturated"].max() > SATURATED_SHARE,
        "crowded": measured.crowded,
        "missing_values": not np.isfinite(measured.intensities["net_mean"]).all(),
    }
    return [flag for flag, applies in raised.items() if applies]


def _ellipses(outline: Outline, voxel: Array, depth: int) -> list[Ellipse]:
    distance = np.abs((np.arange(depth) + 0.5) * voxel[0] - outline.centre[0])
    slices = np.flatnonzero((distance < outline.half_height) | (distance == distance.min()))
    heights, centres, spreads = outline.sections((slices + 0.5) * voxel[0])
    squares, directions = np.linalg.eigh(spreads)
    semi_axes = np.sqrt(squares[:, ::-1] * np.maximum(1 - heights**2, 0.01)[:, None]) / voxel[2]
    angles = np.arctan2(directions[:, 0, 1], directions[:, 1, 1]) % np.pi
    table = np.column_stack([centres / voxel[1:] - 0.5, semi_axes, angles]).round(3)
    return list(zip(slices.tolist(), *table.T.tolist(), strict=True))
