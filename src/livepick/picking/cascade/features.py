"""The paper's rotation-invariant features: 575 for 16 rings, 16 sectors and 8 grey levels.

Symmetry makes some of them copies of others. Only the 400 distinct ones are computed, and
`feature_sources` says which of those each of the 575 is.
"""

from collections.abc import Iterator

import numpy as np

from livepick.arrays import Array
from livepick.config.cascade import CascadeSettings
from livepick.picking.cascade import kernels
from livepick.picking.cascade.polar import polar_mask
from livepick.picking.cascade.preprocess import Prepared

BATCH = 128  # points worked on side by side; their cells stay in the processor's cache


def ring_pairs(rings: int) -> Array:
    """Each ring of the outer half with the one and the two inside it."""
    first = rings // 2
    return np.array([(i, j) for i in range(first, rings) for j in (i - 1, i - 2) if j >= first])


def feature_sources(settings: CascadeSettings) -> Array:
    """For each of the paper's features, the row of `describe` that holds it."""
    sectors = settings.sectors
    plain = settings.rings * (settings.grey_levels - 1) + len(ring_pairs(settings.rings)) * sectors
    folded = np.minimum(np.arange(sectors), sectors - np.arange(sectors))
    starts = plain + (folded[1:, None] - 1) * (sectors // 2 + 2)
    return np.concatenate([np.arange(plain), (starts + np.r_[0, 1 + folded]).ravel()])


def describe(image: Prepared, points: Array, settings: CascadeSettings) -> Array:
    """(distinct features, points) float32, for whole-pixel `points` inside the image."""
    nothing = np.empty((feature_sources(settings).max() + 1, 0), np.float32)
    return np.hstack([nothing, *map(np.copy, describe_batches(image, points, settings))])


def describe_batches(image: Prepared, points: Array, settings: CascadeSettings) -> Iterator[Array]:
    """`describe`, a few points at a time. Each batch overwrites the one before."""
    radius = image.diameter * settings.mask_diameter / 2
    mask = polar_mask(radius, settings.rings, settings.sectors)
    reach = int(mask.offsets.max())
    padded = np.pad(image.grey, reach, mode="symmetric")
    strides = np.array([1, padded.shape[1]])
    centres, offsets = (points + reach) @ strides, mask.offsets @ strides
    pairs = ring_pairs(settings.rings)
    histograms_end = settings.rings * (settings.grey_levels - 1)
    pairs_end = histograms_end + len(pairs) * settings.sectors
    patches = np.zeros((len(offsets), BATCH), np.uint8)
    cells = np.empty((settings.rings, settings.sectors, BATCH), np.float32)
    out = np.empty((feature_sources(settings).max() + 1, BATCH), np.float32)
    histograms = out[:histograms_end].reshape(settings.rings, -1, BATCH)
    for start in range(0, len(points), BATCH):
        batch = centres[start : start + BATCH]
        kernels.gather(padded.ravel(), batch, offsets, patches)
        kernels.ring_histograms(patches, mask.orbit_ends, *mask.ring_shares, histograms)
        kernels.cell_means(patches, *mask.cells, cells.reshape(-1, BATCH))
        cells -= (settings.grey_levels - 1) / 2  # or products would mostly tell brightness
        kernels.ring_correlations(cells, pairs, out[histograms_end:pairs_end])
        kernels.sector_correlations(cells, out[pairs_end:])
        yield out[:, : len(batch)]
