"""Corrections: what they do to their stack, and what they teach about others."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from support.stacks import Fit, f1, overlaps, save_stack

from livepick.config.nuclei import NucleiSettings
from livepick.errors import InputError
from livepick.formats.nuclei_models import read_nuclei_model
from livepick.jobs.stack_training import train_nuclei
from livepick.protocol.nuclei import NucleiEdit
from livepick.simulate.stacks import Specimen, simulate_stack

SETTINGS = NucleiSettings(diameter_um=Specimen.diameter_um, channel=0)


def centre_of(stack, label):
    return ndimage.center_of_mass(stack.labels == label)


def mending(result, stack):
    """The clicks of an operator who knows the truth."""
    right = overlaps(result.labels, stack.labels) > 0.5
    return NucleiEdit(
        remove=[result.nuclei[index].centre for index in np.flatnonzero(~right.any(1))],
        add=[centre_of(stack, index + 1) for index in np.flatnonzero(~right.any(0))],
    )


@pytest.fixture
def teach(tmp_path):
    def run(stack, edit, seed=None, name="first"):
        source = save_stack(tmp_path / f"{name}.tif", stack.channels)
        assert train_nuclei([(source, [edit])], SETTINGS, seed, source.with_suffix(".model"))
        return source.with_suffix(".model")

    return run


def test_a_removed_nucleus_comes_back_with_one_click_off_its_centre(fit, small):
    before, centre = fit(small.channels), centre_of(small, 2)
    removal = NucleiEdit(remove=[centre])
    without = fit(small.channels, edits=[removal])
    assert len(without.nuclei) == 4
    assert not without.labels[small.labels == 2].any()
    back = fit(small.channels, edits=[removal, NucleiEdit(add=[np.add(centre, (1, 6, -5))])])
    assert f1([overlaps(back.labels, before.labels)], 0.9) == 1
    assert [nucleus.origin for nucleus in back.nuclei].count("added") == 1


def test_a_click_on_nothing_gives_a_flagged_sphere(fit):
    blank = np.full((1, 16, 64, 64), 100, np.uint16)
    (nucleus,) = fit(blank, edits=[NucleiEdit(add=[(8, 30, 30)])]).nuclei
    assert "no_edge" in nucleus.flags
    assert nucleus.axes_um == pytest.approx((8, 8, 8), rel=0.05)


def test_two_clicks_split_a_nucleus(fit, small):
    clicks = [np.add(centre_of(small, 1), (0, 0, side * 9)) for side in (-1, 1)]
    result = fit(small.channels, edits=[NucleiEdit(add=clicks)])
    assert len(result.nuclei) == 6
    assert len({0, *(result.labels[*click.astype(int)] for click in clicks)}) == 3


def test_removing_debris_teaches_to_leave_it_out(fit, teach):
    specimen = Specimen(count=8, debris=7)
    first, second = (simulate_stack(specimen, np.random.default_rng(seed)) for seed in (0, 1))
    model = teach(first, mending(fit(first.channels), first))
    untaught, taught = (fit(second.channels, model=chosen) for chosen in (None, model))
    assert f1([overlaps(untaught.labels, second.labels)], 0.7) < 0.9
    assert f1([overlaps(taught.labels, second.labels)], 0.7) == 1


def test_adding_faint_nuclei_teaches_to_find_them(fit, teach):
    stacks = [
        simulate_stack(Specimen(spacing=1.3, brightness_spread=0.05), np.random.default_rng(seed))
        for seed in (0, 1)
    ]
    for stack in stacks:
        faint = ndimage.binary_dilation(stack.labels % 3 == 1, iterations=4)
        stack.channels[0][faint] = 103.5 + (stack.channels[0][faint] - 103.0) * 0.08
    first, second = stacks
    model = teach(first, mending(fit(first.channels), first))
    untaught, taught = (fit(second.channels, model=chosen) for chosen in (None, model))
    assert f1([overlaps(untaught.labels, second.labels)], 0.5) < 0.9
    assert f1([overlaps(taught.labels, second.labels)], 0.5) > 0.95


def test_adding_real_nuclei_does_not_let_in_the_noise(shared_data, tmp_path):
    folder, model = shared_data / "nuclei/ovule-gonuclear", tmp_path / "ovule.model"
    source, truth = (
        folder / "images/1136_mini.tif",
        tifffile.imread(folder / "labels/1136_mini.tif"),
    )
    sizes = {"voxel_size": (0.2837, 0.127, 0.127), "diameter_um": 4.25}
    numbers = np.unique(truth)[1:]
    missed = numbers[
        overlaps(Fit(source, tmp_path, **sizes).labels, truth).max(0)[numbers - 1] < 0.2
    ]
    edit = NucleiEdit(add=ndimage.center_of_mass(truth > 0, truth, missed))
    train_nuclei([(source, [edit])], NucleiSettings(**sizes), None, model)
    assert (
        len(numbers)
        <= len(Fit(source, tmp_path, model, [edit], **sizes).nuclei)
        <= len(numbers) + 4
    )


@pytest.mark.parametrize(("resized", "learnt"), [(1, 0.96), (4, 0.9)])
def test_resizing_teaches_where_the_edge_lies(fit, teach, small, resized, learnt):
    before = fit(small.channels)
    edit = NucleiEdit(resize=[(*nucleus.centre, 0.9) for nucleus in before.nuclei[:resized]])
    after = fit(small.channels, model=teach(small, edit), edits=[edit])
    factors = np.cbrt(after.column("volume_um3") / before.column("volume_um3"))
    np.testing.assert_allclose(factors, [0.9] * resized + [learnt] * (5 - resized), atol=0.015)


def test_a_model_carries_its_diameter_and_goes_on_learning(teach, small, tmp_path):
    edit = NucleiEdit(resize=[(*centre_of(small, 1), 1.2)])
    model = teach(small, edit, seed=teach(small, edit), name="second")
    assert read_nuclei_model(model).examples.label_count == 2
    assert len(Fit(tmp_path / "first.tif", tmp_path, model, diameter_um=None).nuclei) == 5
    model.write_bytes(model.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"second\.model: is not a livepick nuclei model"):
        read_nuclei_model(model)
