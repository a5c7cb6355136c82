"""What holds for the default method, untaught and trained alike."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from support.lessons import DIAMETER, SHAPE, candidates, f1, picks, simulate

from livepick.picking.harmonic import restore


def test_report_5_flat_images_and_noise_give_no_picks(picker):
    assert not len(picks(picker, np.full(SHAPE, 7, np.uint8)))
    noise = [np.random.default_rng(seed).normal(size=SHAPE) for seed in range(4)]
    assert sum(len(picks(picker, pixels)) for pixels in noise) <= 2


def test_report_29_no_count_is_assumed(picker):
    """The trained picker saw crowded micrographs only."""
    assert sum(len(picks(picker, simulate(seed, count=0, ice=False)[0])) for seed in range(4)) <= 2
    pixels, centres = simulate(5, count=12)
    assert f1(picks(picker, pixels), centres) > 0.85


def test_report_12_picks_do_not_depend_on_what_came_before(picker):
    images = [simulate(seed)[0] for seed in (5, 6, 7)]
    forward = [candidates(picker, pixels) for pixels in images]
    restored = restore(picker.to_arrays())
    for pixels, first in zip(images[::-1], forward[::-1], strict=True):
        again = candidates(restored, pixels)
        assert np.array_equal(again.xy, first.xy)
        assert np.array_equal(again.scores, first.scores)


@pytest.mark.parametrize(
    ("scale", "offset"), [(16, 0), (1e-6, 0), (1e9, 0), (200, 30_000), (1, -1)]
)
def test_report_22_intensity_scale_and_offset_do_not_matter(picker, scale, offset):
    pixels = simulate(5)[0]
    assert f1(picks(picker, pixels * scale + offset), picks(picker, pixels), 0.2) == 1


def test_report_24_picks_stay_centred_in_the_corners_of_an_oblong_image(picker):
    pixels, centres = simulate(5, (409, 575), 37, count=200, carbon=False)
    found = picks(picker, pixels, 37)
    offsets = found[np.linalg.norm(found - centres[:, None], axis=2).argmin(axis=1)] - centres
    quadrant = (centres > (287, 204)) @ (1, 2)
    for corner in range(4):
        assert np.abs(np.median(offsets[quadrant == corner], axis=0)).max() < 1


@pytest.mark.parametrize("diameter", [12, 32, 90])
def test_report_28_one_pick_per_particle_at_any_pixel_size(picker, diameter):
    pixels, centres = simulate(5, (12 * diameter,) * 2, diameter)
    found = candidates(picker, pixels, diameter)
    assert pdist(found.xy).min() >= 0.49 * diameter
    assert f1(found.xy[found.scores >= picker.threshold], centres, diameter / 4) > 0.9


@pytest.mark.parametrize("factor", [0.7, 1.3])
def test_a_diameter_30_percent_off_costs_little_and_is_noticed(picker, factor):
    pixels, centres = simulate(5)
    found = candidates(picker, pixels, factor * DIAMETER)
    assert f1(found.xy[found.scores >= picker.threshold], centres, DIAMETER / 2) > 0.85
    assert found.measured_diameter_px == pytest.approx(DIAMETER, rel=0.2)


def test_hot_pixels_and_nans_change_little(picker):
    pixels, centres = simulate(5)
    pixels[50::97, 31::89], pixels[20::101, 60::83], pixels[7, 7] = 1e9, np.nan, np.inf
    assert f1(picks(picker, pixels), centres) > 0.9


@given(st.integers(8, 150), st.integers(8, 150), st.floats(0, 1), st.integers(0, 9))
def test_candidates_are_ranked_probabilities_inside_any_image(trained, rows, columns, size, seed):
    pixels = np.random.default_rng(seed).poisson(seed, (rows, columns))
    found = candidates(trained.picker, pixels, 8 + size * (min(rows, columns) - 8))
    assert ((found.xy >= 0) & (found.xy <= (columns - 1, rows - 1))).all()
    assert (np.diff([1, *found.scores, 0]) <= 0).all()
