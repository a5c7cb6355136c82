"""The demo's microscope: it writes simulated micrographs into a folder, each arriving whole."""

from pathlib import Path

import numpy as np

from livepick.formats.mrc import write_mrc
from livepick.simulate.micrographs import simulate_micrograph

SHAPE = 1024, 1440
DIAMETER_PX = 56
PIXEL_SIZE = 3.9
IMPURITY = 0.25  # the untaught picker takes these too, so there is something to teach


def expose(folder: Path, number: int) -> None:
    rng = np.random.default_rng(number)
    pixels, _ = simulate_micrograph(rng, SHAPE, DIAMETER_PX, impurity=IMPURITY)
    write_mrc(folder / f"exposure_{number:04}.mrc", pixels, PIXEL_SIZE)
