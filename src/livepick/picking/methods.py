"""The picking methods by name. Each is imported when first used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livepick.arrays import Array
from livepick.config.picking import PickingSettings
from livepick.picking import harmonic
from livepick.picking.interface import Learner, Lesson, Picker, Trained
from livepick.picking.likeness import restore_filter, with_likeness_filter


def untaught_picker() -> Picker:
    return harmonic.UntaughtPicker()


def make_learner(settings: PickingSettings) -> Learner:
    if settings.method == "cascade":
        from livepick.picking import cascade

        return cascade.CascadeLearner(settings.cascade)
    return harmonic.HarmonicLearner()


def restore_picker(method: str, arrays: dict[str, Array]) -> Picker:
    if method == "cascade":
        from livepick.picking import cascade

        return restore_filter(cascade.restore(arrays), arrays)
    return restore_filter(harmonic.restore(arrays), arrays)


def learn(learner: Learner, lessons: Sequence[Lesson], drop_unlike: float) -> Trained | None:
    """Seeded, so that the same lessons always give the same model."""
    trained = learner.learn(lessons, np.random.default_rng(0))
    if trained and drop_unlike:
        return replace(trained, picker=with_likeness_filter(trained.picker, lessons, drop_unlike))
    return trained
