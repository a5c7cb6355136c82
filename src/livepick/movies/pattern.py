"""Taking the detector's fixed pattern out of frames, as it would hold them all in place."""

import numpy as np

from livepick.arrays import Array
from livepick.movies.robust import level_and_spread

SIGNIFICANCE = 2.5
MAX_SHARE = 0.5


def finest_detail(image: Array) -> Array:
    """The chequered part of each 2×2 block."""
    detail: Array = image[:-1:2, :-1:2] - image[1::2, :-1:2]
    detail -= image[:-1:2, 1::2]
    detail += image[1::2, 1::2]
    return detail


def pattern_share(early: Array, late: Array, bad: Array, parts: float) -> float:
    """The share of the mean frame to subtract, so that an unknown pattern stops correlating.

    `early` and `late` are the finest detail in the first and last of the movie's `parts` parts.
    Drift has separated the specimen between them, so what they share is the detector's. `bad`
    holds the rows and columns of pixels that are repaired anyway.
    """
    rows, columns = bad // 2
    inside = (rows < early.shape[0]) & (columns < early.shape[1])
    for detail in (early, late):
        detail[rows[inside], columns[inside]] = 0
    shared, *powers = (
        float(np.sum(a * b, dtype=float)) for a, b in ((early, late), (early, early), (late, late))
    )
    if not all(powers):
        return 0.0
    correlation = shared / float(np.sqrt(np.prod(powers)))
    if correlation < SIGNIFICANCE / np.sqrt(early.size):
        return 0.0
    # With pattern power P and noise power N, the share is 1 - sqrt(N / (N + n P)).
    ratio = parts * correlation / max(1 - correlation, 1e-6)
    return float(min(1 - (1 + ratio) ** -0.5, MAX_SHARE))


def remove_pattern(frames: list[Array], raw_sum: Array, clean_sum: Array, share: float) -> None:
    """Make `frames`, which add up to `raw_sum`, add up to `clean_sum`, less `share` of it."""
    levels = np.array([level_and_spread(frame)[0] for frame in frames])
    portions, scale = np.full(len(frames), 1 / len(frames)), 1.0
    if levels.min() >= 0 and levels.sum() > 0:
        portions = levels / levels.sum()
        scale = level_and_spread(raw_sum)[0] / (level_and_spread(clean_sum)[0] or 1)
    pattern = raw_sum - (1 - share) * scale * clean_sum
    for frame, portion in zip(frames, portions.tolist(), strict=True):
        frame -= portion * pattern
