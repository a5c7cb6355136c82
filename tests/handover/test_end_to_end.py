"""From `livepick pick` to particles that RELION cuts out."""

import subprocess
import sys

import mrcfile
import numpy as np
import pytest
from support.images import write_raw_mrc, write_tiff
from support.relion import BOX, SHAPE, extract

from livepick.simulate.micrographs import simulate_micrograph
from livepick.simulate.movies import simulate_drift, simulate_frames


@pytest.mark.parametrize(("binning", "diameter_px"), [(1, 20), (2, 36)])
def test_relion_extracts_centred_particles_from_our_own_picks(
    tmp_path, program, binning, diameter_px
):
    rng = np.random.default_rng(0)
    specimen, centres = simulate_micrograph(
        rng, SHAPE, diameter_px, count=30, contrast=2, ice=False, carbon=False, ctf=False
    )
    frames = list(simulate_frames(rng, specimen, simulate_drift(rng, 6), electrons=10))
    write_tiff(tmp_path / "in/a/movie.tif", frames)
    write_raw_mrc(tmp_path / "in/micrograph.mrc", specimen[::binning, ::binning])
    flags = f"pick in --out out --diameter-px {diameter_px / binning} --workers 1 --bin {binning}"
    subprocess.run([sys.executable, "-m", "livepick", *flags.split()], cwd=tmp_path, check=True)

    assert np.median(extract(program, tmp_path / "out")) < 2
    for stack in ("a/movie.mrcs", "micrograph.mrcs"):
        boxes = mrcfile.read(tmp_path / "out/Extract" / stack)
        assert len(boxes) == pytest.approx(len(centres), rel=0.2)
        middle = boxes[:, BOX // 2 - 3 : BOX // 2 + 4, BOX // 2 - 3 : BOX // 2 + 4]
        assert np.mean(middle.mean(axis=(1, 2)) < boxes.mean(axis=(1, 2)) - boxes.std() / 2) > 0.9
