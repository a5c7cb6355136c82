"""Statistics that a hot pixel or an X-ray hit cannot spoil."""

import numpy as np

from livepick.arrays import Array

SAMPLED_PIXELS = 2**16


def level_and_spread(image: Array) -> tuple[float, float]:
    """Mean and standard deviation of a sample of rows, without far outliers.

    Medians would not do: both are zero for sparse counts.
    """
    sample = image[:: max(image.size // SAMPLED_PIXELS, 1)].astype(float)
    low, high = np.quantile(sample, (0.01, 0.99))
    reach = 2 * (high - low) or np.inf
    kept = sample[(sample >= low - reach) & (sample <= high + reach)]
    return float(kept.mean()), float(kept.std())
