"""Sharing out the voxels: each belongs to the nucleus in which it lies deepest."""

from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.nuclei.outlines import Outline

SURFACE = 100  # radii are kept in hundredths, which fit a byte
REACH = 170
Box = tuple[slice, ...]


@dataclass(frozen=True)
class Territories:
    owners: Array  # (z, y, x) uint16: 1 + the index of the nearest outline, or 0
    radii: Array  # (z, y, x) uint8: how far out in that outline the voxel lies
    boxes: list[Box]  # around each outline, out to REACH

    def labels(self, numbers: Array) -> Array:
        """The label volume, with `numbers[i]` inside outline i."""
        table = np.concatenate([[0], numbers]).astype(np.uint16)
        labels = np.empty_like(self.owners)
        for plane, owners, radii in zip(labels, self.owners, self.radii, strict=True):
            plane[:] = table[owners * (radii <= SURFACE)]
        return labels


def share_out(outlines: list[Outline], shape: tuple[int, ...], voxel: Array) -> Territories:
    owners, radii = np.zeros(shape, np.uint16), np.full(shape, REACH, np.uint8)
    boxes = []
    for number, outline in enumerate(outlines, 1):
        reach = np.linalg.norm(outline.shape, axis=1) * REACH / SURFACE
        first = np.maximum((outline.centre - reach) / voxel - 1, 0).astype(int)
        last = np.minimum((outline.centre + reach) / voxel + 2, shape).astype(int)
        box = tuple(map(slice, first, last))
        own = _radii(outline, *((np.arange(first[k], last[k]) + 0.5) * voxel[k] for k in range(3)))
        # However small, an outline keeps the voxel at its centre.
        own[tuple(np.minimum((outline.centre / voxel).astype(int), last - 1) - first)] = 0
        np.copyto(owners[box], number, where=own < radii[box])
        np.minimum(radii[box], own, out=radii[box])
        boxes.append(box)
    return Territories(owners, radii, boxes)


def _radii(outline: Outline, z: Array, y: Array, x: Array) -> Array:
    heights, centres, spreads = outline.sections(z)
    form = np.linalg.inv(spreads).astype(np.float32)[..., None, None]
    dy = (y - centres[:, :1]).astype(np.float32)[:, :, None]
    dx = (x - centres[:, 1:]).astype(np.float32)[:, None, :]
    squares = 2 * form[:, 0, 1] * dy * dx
    squares += form[:, 0, 0] * dy**2 + (heights**2).astype(np.float32)[:, None, None]
    squares += form[:, 1, 1] * dx**2
    np.sqrt(np.clip(squares, 0, (REACH / SURFACE) ** 2, out=squares), out=squares)
    squares *= SURFACE
    return np.asarray(np.ceil(squares, out=squares).astype(np.uint8))
