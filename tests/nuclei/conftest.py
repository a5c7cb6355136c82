from itertools import count

import numpy as np
import pytest
from support.stacks import Fit, save_stack

from livepick.simulate.stacks import Specimen, simulate_stack


@pytest.fixture
def fit(tmp_path):
    """Saves pixels (channel, z, y, x) and runs the job on them."""
    numbers = count()

    def run(pixels, voxel_size_um=Specimen.voxel_size_um, **options):
        source = save_stack(tmp_path / f"{next(numbers)}.tif", pixels, "CZYX", voxel_size_um)
        return Fit(source, tmp_path / "out", **options)

    return run


@pytest.fixture(scope="session")
def small():
    """Five filled nuclei."""
    return simulate_stack(Specimen(shape=(16, 96, 112), count=5), np.random.default_rng(0))
