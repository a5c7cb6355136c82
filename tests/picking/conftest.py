import numpy as np
import pytest
from support.lessons import fully_picked

from livepick.picking.harmonic import HarmonicLearner, UntaughtPicker


@pytest.fixture(scope="session")
def trained():
    lessons = [fully_picked(seed, count=200) for seed in range(3)]
    return HarmonicLearner().learn(lessons, np.random.default_rng(0))


@pytest.fixture(params=["untaught", "trained"])
def picker(request, trained):
    return trained.picker if request.param == "trained" else UntaughtPicker()
