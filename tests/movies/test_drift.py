import tracemalloc

import numpy as np
import pytest
from scipy import ndimage

from livepick.movies import correction
from livepick.movies.correction import Detector, Movie, correct_movie
from livepick.movies.smoothing import smooth_path
from livepick.movies.summing import Dose, sum_frames
from livepick.simulate.movies import simulate_drift, simulate_frames, simulate_gain


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def texture(rng, shape, grain=1.5, contrast=0.12):
    field = ndimage.gaussian_filter(rng.standard_normal(shape), grain, mode="wrap")
    return 1 + contrast * field / field.std()


def correct(frames, rng, **options):
    frames = list(frames)
    movie = Movie(frames[0].shape, len(frames), frames.__getitem__)
    return correct_movie(movie, Detector(), rng, **options)


def rms(found, drift):
    return np.sqrt((found - drift).var(axis=0).sum())


@pytest.mark.parametrize(("reach", "jitter"), [(0, 0), (8, 0), (60, 0), (8, 2)])
def test_drift_within_0_15_px_at_one_electron_per_pixel(rng, reach, jitter):
    drift = simulate_drift(rng, 20, reach) + jitter * rng.standard_normal((20, 2))
    corrected = correct(simulate_frames(rng, texture(rng, (409, 575)), drift), rng)
    assert rms(corrected.drift, drift) < 0.15
    assert list(corrected.drift[0]) == [0, 0]


def test_large_frames_are_aligned_on_small_copies(rng):
    drift = simulate_drift(rng, 8, 20)
    corrected = correct(simulate_frames(rng, texture(rng, (1201, 1501), grain=3), drift), rng)
    assert rms(corrected.drift, drift) < 0.15


def test_hot_pixels_and_an_unknown_gain_do_not_hold_frames_in_place(rng):
    shape, drift = (512, 512), simulate_drift(rng, 20, 6)
    specimen = texture(rng, shape, grain=3, contrast=0.1)
    frames = np.array(
        list(simulate_frames(rng, specimen, drift, gain=simulate_gain(rng, shape, 0.1)))
    )
    frames[:, *rng.integers(512, size=(2, 50))] = 200
    corrected = correct(frames, rng)
    assert rms(corrected.drift, drift) < 0.25
    assert corrected.pixels.max() < 100


def test_noise_alone_is_not_chased(rng):
    corrected = correct(rng.poisson(1, (20, 256, 256)), rng)
    assert corrected.drift is None


def test_a_blank_frame_a_spike_and_pixels_that_are_not_numbers_spoil_nothing(rng):
    drift = simulate_drift(rng, 12)
    frames = np.array(list(simulate_frames(rng, texture(rng, (256, 320)), drift, 4)), "f4")
    frames[3, 10, 10], frames[5, 20, 20], frames[-1] = np.nan, np.inf, 0
    frames[2, 100, 100] = 1e8
    corrected = correct(frames, rng)
    assert np.isfinite(corrected.pixels).all()
    assert rms(corrected.drift[:-1], drift[:-1]) < 0.15


@pytest.mark.parametrize("scale", [16, 1e-4])
def test_report_22_scale_does_not_matter(rng, scale):
    frames = list(simulate_frames(rng, texture(rng, (200, 256)), simulate_drift(rng, 10), 3))
    plain = correct(frames, np.random.default_rng(0))
    scaled = correct([np.float32(scale) * frame for frame in frames], np.random.default_rng(0))
    np.testing.assert_allclose(scaled.drift, plain.drift, atol=0.01)
    np.testing.assert_allclose(scaled.pixels / scale, plain.pixels, atol=0.2)


@pytest.mark.parametrize("binning", [1, 2, 3])
def test_the_sum_lies_on_the_first_frame(rng, binning):
    specimen, drift = texture(rng, (205, 287), grain=4), simulate_drift(rng, 8)
    corrected = correct(simulate_frames(rng, specimen, drift, 100), rng, binning=binning)
    assert corrected.pixels.shape == (205 // binning, 287 // binning)
    assert rms(corrected.drift * binning, drift) < 0.05
    inner = np.s_[12:-12, 12:-12]
    expected = specimen[: 205 // binning * binning : binning, : 287 // binning * binning : binning]
    assert (corrected.pixels / 800 - expected)[inner].std() < 0.04 / binning


def test_dose_weights_follow_the_published_curve():
    """Each frame holds one wave, so the sum's amplitudes are the frames' weights."""
    count, side, cycles = 40, 128, 32  # 4 Å at 1 Å per pixel
    wave = np.cos(2 * np.pi * cycles * np.arange(side) / side, dtype="f4") * np.ones(
        (side, 1), "f4"
    )
    weights = []
    for lit in range(count):
        frames = (1 + wave * (index == lit) for index in range(count))
        total = sum_frames(frames, wave.shape, np.zeros((count, 2)), 1, Dose(40, 300, 1))
        assert total.mean() == pytest.approx(count, rel=1e-3)
        weights.append(2 * (total * wave).mean())
    exact = np.exp(-(np.arange(count) + 0.5) / 2 / (0.245 * 0.25**-1.665 + 2.81))
    assert np.square(weights).sum() == pytest.approx(count, rel=0.01)
    assert np.dot(weights, exact) / np.linalg.norm(weights) / np.linalg.norm(exact) > 0.99


def test_smoothing_removes_noise_and_keeps_a_measured_jump(rng):
    path = np.linspace((0, 0), (5, -3), 30)
    noise = rng.normal(0, 0.5, path.shape)
    assert rms(smooth_path(path + noise, np.full(path.shape, 4)), path) < noise.std() / 2
    path[15:] += 6
    assert rms(smooth_path(path + noise / 10, np.full(path.shape, 400)), path) < 0.1


def test_frames_are_streamed(rng):
    frame = rng.poisson(1, (2500, 2500)).astype("u1")
    assert frame.size > 4 * correction.SMALL_PIXELS
    tracemalloc.start()
    correct_movie(Movie(frame.shape, 24, lambda index: np.roll(frame, index)), Detector(), rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 24 * 4 * frame.size / 3
