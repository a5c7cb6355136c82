"""The demo's microscope: it writes simulated micrographs into a folder, each arriving whole."""

from pathlib import Path

import numpy as np

from livepick.formats.mrc import write_mrc
from livepick.simulate.micrographs import simulate_micrograph

SHAPE = 1024, 1440
DIAMETER_PX = 56
PIXEL_SIZE = 3.9


def expose(folder: Path, number: int) -> None:
    pixels, _ = simulate_micrograph(np.random.default_rng(number), SHAPE, DIAMETER_PX)
    write_mrc(folder / f"exposure_{number:04}.mrc", pixels, PIXEL_SIZE)
