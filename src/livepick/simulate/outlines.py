"""Points on the outline of a known nucleus, with strays among them: the paper's experiment."""

from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array

POINT_NOISE = 0.02  # in radii
STRAY_REACH = 2.0  # half the side of the square that strays fall in, in radii


@dataclass(frozen=True)
class SimulatedOutline:
    xy: Array  # (n, 2), about the origin and of about unit radius
    slices: Array  # (n,)
    truth: Array  # (n, 2): where each point would lie without noise and strays


def simulate_outline(
    rng: np.random.Generator, depth: int = 15, per_slice: int = 24, stray_share: float = 0
) -> SimulatedOutline:
    """Sections of a leaning ellipsoid, with points evenly spaced around each."""
    slices = np.arange(depth).repeat(per_slice)
    heights = np.linspace(-0.7, 0.7, depth)[slices, None]
    angles = np.tile(np.arange(per_slice) * 2 * np.pi / per_slice, depth)
    circles = np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(1 - heights**2)
    shape = np.eye(2) + rng.uniform(-0.2, 0.2, (2, 2))
    truth = circles @ shape + rng.uniform(-0.1, 0.1, 2) * heights + rng.uniform(-0.1, 0.1, 2)
    xy = truth + rng.normal(0, POINT_NOISE, truth.shape)
    strays = rng.permutation(len(xy))[: round(stray_share * len(xy))]
    xy[strays] = rng.uniform(-STRAY_REACH, STRAY_REACH, (len(strays), 2))
    return SimulatedOutline(xy, slices, truth)
