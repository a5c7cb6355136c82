"""The brightness at which a filled nucleus ends.

A sharp edge lies halfway down, where the stain falls fastest. Under heavy blur that point is well
inside the nucleus as people see and draw it, so the level sinks towards the foot of the slope, as
far as the haze around the nucleus allows.
"""

import numpy as np

from livepick.arrays import Array
from livepick.nuclei.field import Field

HALFWAY = 0.48
FOOT = 0.15
HAZE_WEIGHT = 0.5
BLURRED, SHARP = 2.6, 3.6  # the edge's slope along z, in contrasts per diameter
SOFTNESS = 0.1  # of the threshold, as a share of the contrast


def edge_levels(field: Field, traits: Array, sharpness: float, usual_rise: float) -> Array:
    """(n, 2): the threshold and its softness, in the units of the field.

    `sharpness` and `usual_rise` are those of the stack's typical nucleus. The dimmer a nucleus is,
    the less of its foot can be seen.
    """
    rise, background = traits["rise"], traits["background"]
    haze = (background - field.floor**2) / rise
    foot = np.minimum(FOOT * np.sqrt(usual_rise / rise) + HAZE_WEIGHT * haze, HALFWAY)
    share = foot + np.interp(sharpness, (BLURRED, SHARP), (0, 1)) * (HALFWAY - foot)
    level = np.sqrt(background + share * rise)
    return np.column_stack([level, SOFTNESS * rise / (2 * level)])
