import mrcfile
import numpy as np
import pytest
from support.images import load, sum_of, write_raw_mrc, write_tiff

from livepick.errors import SetupError
from livepick.movies.defects import find_defects
from livepick.simulate.movies import simulate_gain

SHAPE = (96, 128)
GAIN = simulate_gain(np.random.default_rng(0), SHAPE, spread=0.15)


def counts(gain=GAIN, electrons=40, frames=6):
    return np.random.default_rng(1).poisson(electrons / gain, (frames, *gain.shape)).astype("u1")


def unevenness(pixels):
    return pixels.std() / pixels.mean()


@pytest.mark.parametrize("reciprocal", [False, True])
@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize("turns", range(4))
def test_report_21_a_gain_in_any_orientation(tmp_path, turns, flip, reciprocal):
    movie = write_tiff(tmp_path / "x.tif", counts())
    stored = np.rot90(GAIN[::flip], turns) ** (-1 if reciprocal else 1)
    pixels, exposure = load(movie, gain=write_raw_mrc(tmp_path / "g.mrc", stored))
    np.testing.assert_allclose(pixels, counts().sum(axis=0) * GAIN, rtol=1e-4)
    announced = any("the gain was" in flag for flag in exposure.flags)
    assert announced == ((turns, flip, reciprocal) != (0, 1, False))


def test_a_smooth_gain_is_oriented_too(tmp_path):
    y, x = np.indices(SHAPE) / 128
    gain = (0.7 + 0.5 * x + 0.3 * y**2).astype("f4")
    movie = write_tiff(tmp_path / "x.tif", counts(gain))
    pixels, _ = load(movie, gain=write_raw_mrc(tmp_path / "g.mrc", gain[:, ::-1]))
    assert unevenness(pixels) < 0.07


def test_a_gain_is_never_applied_twice(tmp_path):
    gain = write_raw_mrc(tmp_path / "g.mrc", GAIN)
    corrected = counts() * GAIN
    pixels, exposure = load(write_raw_mrc(tmp_path / "movie.mrc", corrected), gain=gain)
    assert unevenness(pixels) < 0.07
    assert "gain was not applied" in exposure.flags[0]
    single = load(write_raw_mrc(tmp_path / "single.mrc", corrected[0]), gain=gain)[0]
    np.testing.assert_array_equal(single, corrected[0])


def test_report_13_a_gain_of_the_wrong_shape_is_named_and_can_be_mended(tmp_path):
    movie, gain = write_tiff(tmp_path / "x.tif", counts()), tmp_path / "g.mrc"
    with pytest.raises(SetupError, match=r"g\.mrc: cannot read the gain"):
        load(movie, gain=gain)
    gain.write_bytes(b"half a header" * 9)
    with pytest.raises(SetupError, match=r"gain file .*g\.mrc"):
        load(movie, gain=gain)
    write_raw_mrc(gain, GAIN[:48, :64])
    with pytest.raises(SetupError, match=r"gain is 64×48, but the frames of x\.tif are 128×96"):
        load(movie, gain=gain)
    write_raw_mrc(gain, GAIN)
    pixels, _ = load(movie, gain=gain, pixel_size=0.9)
    with mrcfile.open(sum_of(movie)) as written:
        np.testing.assert_array_equal(written.data, pixels)
        assert (written.voxel_size.x, written.header.ispg) == (pytest.approx(0.9), 0)


def test_report_20_dead_lines_and_zero_gain_leave_no_trace(tmp_path):
    frames, gain = counts(electrons=2), GAIN.copy()
    frames[:, :, 30] = frames[:, 70] = 0
    frames[:, 5, 5] = frames[:, 50:52, 60:62] = 250
    gain[:, 90], gain[3, 3] = 0, np.nan
    movie = write_tiff(tmp_path / "x.tif", frames)
    pixels, _ = load(movie, gain=write_raw_mrc(tmp_path / "g.mrc", gain))
    for axis in (0, 1):
        np.testing.assert_allclose(pixels.mean(axis=axis), 12, rtol=0.15)
    assert pixels.max() < 35


def test_listed_defects_are_covered(tmp_path):
    frames = counts(np.ones(SHAPE))
    frames[:, 20:50, 60:100] //= 2
    movie, defects = write_tiff(tmp_path / "x.tif", frames), tmp_path / "defects.txt"
    defects.write_text("60 20 40 30\n")
    pixels, _ = load(movie, defects=defects)
    assert pixels[20:50, 60:100].mean() == pytest.approx(240, rel=0.02)
    defects.write_text("0 0 128 96\n")
    with pytest.raises(SetupError, match="most pixels"):
        load(movie, defects=defects)


@pytest.mark.parametrize("electrons", [0.05, 1, 40, 5000])
def test_sound_pixels_are_left_alone(electrons):
    total = np.random.default_rng(0).poisson(electrons, (512, 512)).astype("f4")
    assert np.count_nonzero(find_defects(total)) <= 2


def test_a_dead_pixel_is_found():
    total = np.random.default_rng(0).poisson(30, SHAPE).astype("f4")
    total[7, 9] = 0
    assert np.argwhere(find_defects(total)).tolist() == [[7, 9]]
