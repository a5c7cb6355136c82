import numpy as np
import pytest
import tifffile
from support.images import load, write_raw_mrc, write_readouts

from livepick.simulate.movies import simulate_gain

SHAPE = (64, 96)
GAIN = simulate_gain(np.random.default_rng(0), SHAPE, spread=0.2)
READOUTS = np.random.default_rng(1).random((203, *SHAPE)) < 0.1 / GAIN
METADATA = {"sensorPixelSize.width": 0.8e-10, "totalDose": 20.3, "numberOfFrames": 203}


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    return write_readouts(tmp_path_factory.mktemp("eer") / "x_EER.eer", READOUTS, **METADATA)


@pytest.mark.parametrize(("group", "fractions"), [(None, 40), (25, 8), (1000, 1)])
def test_every_electron_is_counted_in_stored_row_order(movie, group, fractions):
    pixels, exposure = load(movie, eer_group=group)
    assert (exposure.frames, len(exposure.drift)) == (203, fractions)
    assert np.mean(np.abs(pixels - READOUTS.sum(axis=0)) < 0.01) > 0.995
    assert "No gain was given" in exposure.flags[0]


def test_upsampling_halves_the_pixel(movie):
    pixels, exposure = load(movie, eer_upsampling=2)
    assert pixels.shape == (128, 192)
    assert exposure.optics.pixel_size == 0.4
    assert exposure.optics.dose == pytest.approx(20.3 / 0.64, rel=1e-4)
    binned = pixels.reshape(64, 2, 96, 2).sum(axis=(1, 3))
    assert np.mean(np.abs(binned - READOUTS.sum(axis=0)) < 0.01) > 0.99


@pytest.mark.parametrize("upsampling", [1, 2])
def test_a_tiff_gain_multiplies_and_an_mrc_gain_divides(movie, tmp_path, upsampling):
    tifffile.imwrite(tmp_path / "g.gain", GAIN)
    for gain in (tmp_path / "g.gain", write_raw_mrc(tmp_path / "g.mrc", 1 / GAIN)):
        pixels, exposure = load(movie, gain=gain, eer_upsampling=upsampling)
        assert pixels.sum() == pytest.approx((READOUTS.sum(axis=0) * GAIN).sum(), rel=1e-3)
        assert not any("gain" in flag for flag in exposure.flags)
