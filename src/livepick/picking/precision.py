"""Precision and recall at every threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.picking.spacing import close_pairs


def match_by_score(picks: Array, scores: Array, truth: Array, radius: float) -> Array:
    """Which picks are right when each, best first, takes the nearest centre that is still free.

    A pick's verdict then does not depend on worse picks, and so holds at any threshold.
    """
    right, found = np.zeros(len(picks), bool), np.zeros(len(truth), bool)
    pick_indices, true_indices, distances = close_pairs(picks, truth, radius)
    order = np.lexsort((distances, -scores[pick_indices]))
    for i, j in zip(pick_indices[order].tolist(), true_indices[order].tolist(), strict=True):
        if not right[i] and not found[j]:
            right[i] = found[j] = True
    return right


@dataclass(frozen=True)
class Curve:
    """One entry for each distinct score, highest first."""

    thresholds: Array
    precision: Array
    recall: Array

    @classmethod
    def of(cls, scores: Sequence[Array], right: Sequence[Array], particles: int) -> "Curve":
        """Pools the scores and verdicts of several micrographs that hold `particles` in all."""
        pooled = np.concatenate(scores)
        order = np.argsort(-pooled, kind="stable")
        ranked, hits = pooled[order], np.cumsum(np.concatenate(right)[order])
        last = np.flatnonzero(np.diff(ranked, append=-np.inf))
        return cls(ranked[last], hits[last] / (last + 1), hits[last] / max(particles, 1))

    @property
    def f1(self) -> Array:
        total = np.maximum(self.precision + self.recall, 1e-12)
        return np.asarray(2 * self.precision * self.recall / total)

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def at(self, threshold: float) -> tuple[float, float]:
        """Precision and recall of the picks that score at least `threshold`."""
        n = np.count_nonzero(self.thresholds >= threshold)
        return (float(self.precision[n - 1]), float(self.recall[n - 1])) if n else (0.0, 0.0)
