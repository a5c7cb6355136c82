"""Finds points that lie close together, and thins them out."""

import numpy as np

from livepick.arrays import Array


def close_pairs(first: Array, second: Array, radius: float) -> tuple[Array, Array, Array]:
    """Indices into `first` (ascending), into `second`, and distances, of pairs within `radius`.

    Points are hashed into cells, which saves the quarter second that importing a k-d tree takes.
    """
    if not len(first) or not len(second):
        return np.empty(0, int), np.empty(0, int), np.empty(0)
    side = max(radius, 1e-3)
    cells, other = (
        np.floor(points / side).astype(np.int64) @ (1, 1 << 31) for points in (first, second)
    )
    order = np.argsort(other, kind="stable")
    other = other[order]
    rows = (cells[:, None] + np.array([-1, 0, 1]) * (1 << 31)).ravel()
    starts = np.searchsorted(other, rows - 1)
    counts = np.searchsorted(other, rows + 2) - starts
    i = np.repeat(np.arange(len(rows)) // 3, counts)
    j = order[np.arange(len(i)) + np.repeat(starts - np.cumsum(counts) + counts, counts)]
    distances = np.hypot(first[i, 0] - second[j, 0], first[i, 1] - second[j, 1])
    close = distances <= radius
    return i[close], j[close], distances[close]


def nearest(points: Array, others: Array, radius: float = np.inf) -> tuple[Array, Array]:
    """Per point, the distance to the nearest of `others` and its index; past `radius`, inf, -1."""
    if not len(points) or not len(others):
        return np.full(len(points), np.inf), np.full(len(points), -1)
    if len(points) * len(others) > 500_000:
        from scipy.spatial import KDTree  # slow to import, and rarely needed

        distance, index = KDTree(others).query(points)
    else:
        distances = np.abs((points @ [1, 1j])[:, None] - others @ [1, 1j])
        distance, index = distances.min(axis=1), distances.argmin(axis=1)
    within = distance <= radius
    return np.where(within, distance, np.inf), np.where(within, index, -1)


def border_distance(xy: Array, shape: tuple[int, ...]) -> Array:
    """From each point to the nearest edge of an image of this shape, in its pixels."""
    far = np.array(shape[::-1]) - 0.5
    return np.asarray(np.minimum(xy + 0.5, far - xy).min(axis=1))


def suppress(xy: Array, scores: Array, min_distance: float) -> Array:
    """Indices, best first, of the points left when each kept one removes its worse neighbours."""
    order = np.argsort(-scores, kind="stable")
    worse, better, distances = close_pairs(xy[order], xy[order], min_distance)
    rivals = (better < worse) & (distances < min_distance)
    worse, better = worse[rivals], better[rivals]
    kept = np.ones(len(xy), bool)
    while len(worse):
        contested = np.zeros(len(xy), bool)
        contested[worse] = True
        kept[worse[~contested[better]]] = False
        undecided = kept[worse] & kept[better]
        worse, better = worse[undecided], better[undecided]
    return order[kept]
