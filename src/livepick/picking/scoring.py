"""Compares picks with known particle centres."""

import numpy as np

from livepick.arrays import Array
from livepick.picking.spacing import close_pairs


def match(picks: Array, truth: Array, radius: float) -> tuple[Array, Array]:
    """Pair picks and true centres one to one, nearest first; flag the paired ones of each."""
    right, found = np.zeros(len(picks), bool), np.zeros(len(truth), bool)
    pick_indices, true_indices, distances = close_pairs(picks, truth, radius)
    order = np.argsort(distances, kind="stable")
    for i, j in zip(pick_indices[order].tolist(), true_indices[order].tolist(), strict=True):
        if not right[i] and not found[j]:
            right[i] = found[j] = True
    return right, found
