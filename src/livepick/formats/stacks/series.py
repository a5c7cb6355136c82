"""What every stack format is reduced to: named axes over a run of equal blocks of pixels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from livepick.arrays import Array

VOLUME_AXES = "CSZYX"  # S: the colours of an RGB pixel, which count as channels
SPACING_RANGE_UM = (0.002, 200.0)
Spacing = tuple[float | None, float | None, float | None]


class NotAStackError(Exception):
    """The file is sound, but of no use for fitting nuclei."""


@dataclass(frozen=True)
class Series:
    name: str
    sizes: dict[str, int]  # in stored order; beside VOLUME_AXES, T is time and any other a position
    dtype: np.dtype[np.generic]
    block_axes: int  # how many of the last axes one block spans
    read_block: Callable[[int], Array]
    spacing_um: Spacing  # z, y, x
    channel_names: Sequence[str | None] = ()
    bits: int | None = None  # that the detector fills
    last_stored: int = -1  # the block that lies last in the file
    zeros_are_data: bool = False  # being compressed or indexed, it cannot be preallocated space
    open_ended: bool = False  # nothing in the file says how many slices it will have
    assumed_depth: bool = False  # nothing in the file says that its pages are slices

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.sizes.get("Z", 1), self.sizes.get("Y", 1), self.sizes.get("X", 1)

    @property
    def blocks(self) -> int:
        return math.prod(list(self.sizes.values())[: -self.block_axes])

    @property
    def channels(self) -> list[str]:
        """A name for each, and no two alike."""
        count = self.sizes.get("C", 1) * self.sizes.get("S", 1)
        names = [(name or "").strip() for name in self.channel_names]
        if len({name.casefold() for name in names if name}) == len(names) == count:
            return names
        return [f"c{index}" for index in range(count)]

    def positions(self) -> list[dict[str, int]]:
        """An index along every axis but time and those of a volume, for each position."""
        axes = [axis for axis in self.sizes if axis not in VOLUME_AXES + "T"]
        places = product(*(range(self.sizes[axis]) for axis in axes))
        return [dict(zip(axes, place, strict=True)) for place in places]

    def read(self, place: dict[str, int]) -> Array:
        """The volume (channel, z, y, x) at one time and position."""
        axes, lengths = list(self.sizes), list(self.sizes.values())
        split = len(axes) - self.block_axes
        kept = [axis for axis in axes if axis in VOLUME_AXES]
        order = [axis for axis in VOLUME_AXES if axis in kept]
        volume = np.empty([self.sizes[axis] for axis in order], self.dtype.newbyteorder("="))
        as_stored = volume.transpose([order.index(axis) for axis in kept])
        within = tuple(slice(None) if axis in kept else place[axis] for axis in axes[split:])
        ranges = [range(self.sizes[a]) if a in kept else [place[a]] for a in axes[:split]]
        for index in product(*ranges):
            block = self.read_block(
                int(np.ravel_multi_index(index, lengths[:split])) if split else 0
            )
            target = tuple(i for axis, i in zip(axes, index, strict=False) if axis in kept)
            as_stored[target] = block.reshape(lengths[split:])[within]
        return volume.reshape(-1, *self.shape)


def spacing(*micrometres: float | None) -> Spacing:
    """Files hold zeros and absurd values for lengths they do not know, and signs for directions."""
    low, high = SPACING_RANGE_UM
    z, y, x = (abs(float(um)) if um and low <= abs(um) <= high else None for um in micrometres)
    return z, y, x
