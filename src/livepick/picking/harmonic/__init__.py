"""The default picker: rotation-invariant features and a classifier taught by the operator."""

from collections.abc import Mapping

from livepick.arrays import Array
from livepick.picking.harmonic.learner import HarmonicLearner
from livepick.picking.harmonic.network import SPAN
from livepick.picking.harmonic.taught import TaughtPicker
from livepick.picking.harmonic.untaught import UntaughtPicker
from livepick.picking.interface import Picker

__all__ = ["PIXELS_PER_PARTICLE", "HarmonicLearner", "UntaughtPicker", "restore"]

PIXELS_PER_PARTICLE = float(SPAN)


def restore(arrays: Mapping[str, Array]) -> Picker:
    """The picker whose `to_arrays` gave these."""
    if arrays.keys() == {"threshold"}:
        return UntaughtPicker(float(arrays["threshold"]))
    return TaughtPicker.from_arrays(arrays)
