import imagecodecs
import numpy as np
import pytest
from support.lessons import DIAMETER, SHAPE, candidates, f1, picks, simulate

from livepick.picking.harmonic import UntaughtPicker, survey

PICKER = UntaughtPicker()


@pytest.mark.parametrize("count", [15, 400])
@pytest.mark.parametrize("bright", [False, True])
@pytest.mark.parametrize("form", ["globular", "shell", "rod"])
def test_particles_of_any_kind_are_found_and_centred(form, bright, count):
    pixels, centres = simulate(1, form=form, bright=bright, count=count)
    assert f1(picks(PICKER, pixels), centres) > 0.85


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("noise", [0.02, 1])
def test_a_few_plain_spots_are_found(sign, noise):
    centres = np.array([(60, 70), (300, 90), (480, 200), (150, 260), (390, 370), (90, 390)])
    y, x = np.indices(SHAPE)
    spots = sum(np.exp(-((x - a) ** 2 + (y - b) ** 2) / (DIAMETER**2 / 8)) for a, b in centres)
    pixels = sign * spots + np.random.default_rng(0).normal(0, noise, SHAPE)
    assert f1(picks(PICKER, pixels), centres) == 1


def test_carbon_and_ice_count_as_junk():
    clean, dirty = (simulate(1, carbon=junk, ice=junk)[0] for junk in (False, True))
    assert candidates(PICKER, clean).junk_share < 0.01 < candidates(PICKER, dirty).junk_share


def test_tiles_give_the_picks_of_the_whole_image(monkeypatch):
    pixels = simulate(1, carbon=False, ice=False)[0]
    whole = picks(PICKER, pixels)
    monkeypatch.setattr(survey, "_TILE_CELLS", 30)
    assert f1(picks(PICKER, pixels), whole, 1) > 0.97


def test_real_empty_holes_give_next_to_no_picks(shared_data):
    paths = sorted((shared_data / "no-labels/micassess/3Empty_no_ice").glob("*.png"))
    images = [np.atleast_3d(imagecodecs.imread(path))[..., 0] for path in paths]
    assert max(len(picks(PICKER, pixels, size)) for pixels in images for size in (16, 30)) <= 2
