"""The brightness at which a filled nucleus ends.

A sharp edge lies halfway down, where the stain falls fastest. Under heavy blur that point is well
inside the nucleus as people see and draw it, so the level sinks towards the foot of the slope, as
far as the haze around the nucleus allows. People also see all nuclei at one exposure: they draw a
dim one tighter and a bright one wider, and more so under blur.
"""

import numpy as np

from livepick.arrays import Array
from livepick.nuclei.field import Field

HALFWAY = 0.48
HALFWAY_LEANING = 0.2  # the power of a nucleus's dimness by which that share grows
FOOT, HIGHEST_FOOT = 0.11, 0.3
HAZE_WEIGHT = 0.15
DIMNESS_RANGE = (0.5, 3)
SHARP, BLURRED = 0.11, 0.15  # the standard deviation of the blur along z, in diameters
SOFTNESS = 0.1  # of the threshold, as a share of the contrast


def seen_shares(field: Field, traits: Array, sharpness: float, usual_rise: float) -> Array:
    """(n,): the share of each nucleus's rise at which people would draw its edge.

    `sharpness` and `usual_rise` are those of the stack's typical nucleus.
    """
    dimness = np.clip(usual_rise / traits["rise"], *DIMNESS_RANGE)
    haze = (traits["background"] - field.floor**2) / traits["rise"]
    foot = np.minimum(FOOT * dimness + HAZE_WEIGHT * haze, HIGHEST_FOOT)
    halfway = HALFWAY * dimness**HALFWAY_LEANING
    return np.asarray(halfway + _blurredness(field, sharpness) * (foot - halfway))


def _blurredness(field: Field, sharpness: float) -> float:
    """From 0 to 1. Interpolating between coarse slices flattens an edge too, but is no blur."""
    variance = 1 / (2 * np.pi * max(sharpness, 0.1) ** 2) - field.spacing[0] ** 2 / 6
    return float(np.interp(variance, (SHARP**2, BLURRED**2), (0, 1)))


def edge_levels(traits: Array, shares: Array | float) -> Array:
    """(n, 2): the threshold and its softness, in the units of the field."""
    level = np.sqrt(traits["background"] + shares * traits["rise"])
    return np.column_stack([level, SOFTNESS * traits["rise"] / (2 * level)])
