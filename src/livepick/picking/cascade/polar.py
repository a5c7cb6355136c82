"""How much of each pixel lies in each ring and sector of the disc around a point."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from livepick.arrays import Array


class Weights(NamedTuple):
    """A sparse matrix: output `rows[k]` takes `values[k]` of input `columns[k]`."""

    rows: Array
    columns: Array
    values: Array


class PolarMask(NamedTuple):
    offsets: Array  # (pixels, 2) x, y from the centre
    orbit_ends: Array  # pixels come in runs that mirror each other and so share their rings
    cells: Weights  # from pixels to the mean of each ring × sector
    ring_shares: Weights  # from the count in each orbit to the share in each ring


@lru_cache(maxsize=16)
def polar_mask(radius: float, rings: int, sectors: int) -> PolarMask:
    reach = math.ceil(radius)
    areas = cell_areas(radius, rings, sectors).reshape(rings * sectors, -1)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    orbits = np.maximum(abs(x), abs(y)) * (reach + 1) + np.minimum(abs(x), abs(y))
    used = np.flatnonzero(np.isin(orbits, orbits[areas.any(axis=0)]))
    used = used[np.argsort(orbits[used], kind="stable")]
    _, starts, sizes = np.unique(orbits[used], return_index=True, return_counts=True)
    in_rings = areas[:, used].reshape(rings, sectors, -1).mean(axis=1)
    return PolarMask(
        np.column_stack([x[used], y[used]]),
        starts + sizes,
        _sparse(areas[:, used]),
        _sparse(np.add.reduceat(in_rings, starts, axis=1) / sizes),
    )


def cell_areas(radius: float, rings: int, sectors: int, samples: int = 8) -> Array:
    """(rings, sectors, rows, columns): each cell's area by pixel, summing to 1.

    Cells are sampled rather than pixels, so that a cell smaller than a pixel is never empty.
    """
    reach = math.ceil(radius)
    within = (np.arange(samples) + 0.5) / samples
    r = (np.arange(rings)[:, None] + within)[:, None, :, None] * radius / rings
    angle = (np.arange(sectors)[:, None] + within)[None, :, None, :] * 2 * np.pi / sectors
    x, y = (np.rint(r * turn(angle)).astype(int) + reach for turn in (np.cos, np.sin))
    ring, sector = np.ogrid[:rings, :sectors]
    areas = np.zeros((rings, sectors, 2 * reach + 1, 2 * reach + 1))
    np.add.at(areas, (ring[..., None, None], sector[..., None, None], y, x), r)
    return np.asarray(areas / areas.sum(axis=(2, 3), keepdims=True))


def _sparse(matrix: Array) -> Weights:
    rows, columns = map(np.ascontiguousarray, np.nonzero(matrix))
    return Weights(rows, columns, matrix[rows, columns].astype(np.float32))
