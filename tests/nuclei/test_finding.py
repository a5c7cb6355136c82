"""Whole stacks with known nuclei, all fitted with the defaults."""

import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from support.stacks import Fit, f1, overlaps

from livepick.nuclei.field import Field
from livepick.nuclei.seeds import blob_response
from livepick.protocol.nuclei import NucleiEdit
from livepick.simulate.stacks import Specimen, simulate_stack

BASE = Specimen(shape=(20, 128, 128), count=10)
SPECIMENS = {
    "pressed together": replace(BASE, count=30, spacing=0.92, margin=0.5),
    "faint": replace(BASE, photons=3, haze=0.5),
    "fading with depth": replace(BASE, brightness_spread=0.4, depth_loss=0.7),
    "with nucleoli": replace(BASE, nucleolus=0.5, texture=0.35),
    "speckled": replace(BASE, texture=0.7),
    "flat": replace(BASE, flattening=0.4, shape=(10, 160, 160), count=6),
    "of many sizes": replace(BASE, size_spread=0.25),
    "elongated": replace(BASE, elongation=0.35),
    "coarse": replace(
        BASE, voxel_size_um=(2.5, 0.7, 0.7), shape=(10, 48, 48), blur_um=(1.2, 0.4, 0.4)
    ),
    "pressed rims": replace(BASE, stain="rim", count=25, spacing=1, margin=0.5),
}


@pytest.mark.parametrize("name", SPECIMENS)
def test_one_set_of_defaults_serves_many_specimens(fit, name):
    stack = simulate_stack(SPECIMENS[name], np.random.default_rng(1))
    result = fit(stack.channels, SPECIMENS[name].voxel_size_um)
    assert result.volumes[0].stain == SPECIMENS[name].stain
    assert f1([overlaps(result.labels, stack.labels)], 0.7) >= 0.94


def test_noisy_coarse_rims_with_a_sixth_unstained(fit):
    specimen = Specimen(count=14, stain="rim", unstained=1 / 6, photons=15)
    tables, measured, true = [], [], []
    for seed in range(3):
        stack = simulate_stack(specimen, np.random.default_rng(seed))
        result = fit(stack.channels)
        tables.append(overlaps(result.labels, stack.labels))
        measured += list(result.column("c1_net_mean"))
        true += list(stack.signals[tables[-1].argmax(1)])
    assert f1(tables, 0.7) >= 0.95
    assert np.corrcoef(measured, true)[0, 1] >= 0.99


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("cells3d", (0.95, 0.9)),
        ("ovule-gonuclear", (0.65, 0.40)),
        ("embryo-bbbc050", (0.75, 0.55)),
    ],
)
def test_real_stacks_are_outlined_as_their_masks(shared_data, tmp_path, name, least):
    folder = shared_data / "nuclei" / name
    info = json.loads((folder / "info.json").read_text())
    sizes = {"voxel_size": info["voxel_size_um"], "diameter_um": info["diameter_um"]}
    tables = []
    for image in sorted((folder / "images").iterdir())[::4]:
        truth = tifffile.imread(folder / "labels" / image.name)
        table = overlaps(Fit(image, tmp_path, **sizes).labels, truth)
        tables.append(table[:, np.unique(truth)[1:] - 1])
    assert f1(tables, 0.5) >= least[0]
    assert f1(tables, 0.7) >= least[1]


def test_the_real_rim_stack_is_judged_to_be_one(shared_data, tmp_path):
    (image,) = (shared_data / "nuclei/drosophila-rim/images").iterdir()
    result = Fit(image, tmp_path, voxel_size=(1, 0.24165, 0.24165), diameter_um=12)
    assert result.volumes[0].stain == "rim"
    assert 22 <= len(result.nuclei) <= 26
    assert (result.column("c0_rim_mean") > result.column("c0_mean")).all()


def test_nuclei_cut_by_the_border_are_fitted_and_flagged(fit, small):
    column = round(ndimage.center_of_mass(small.labels == 1)[2])
    result = fit(small.channels[..., :column])
    table = overlaps(result.labels, small.labels[..., :column])
    assert table[:, 0].max() > 0.7
    assert "border" in result.nuclei[table[:, 0].argmax()].flags


def test_a_nucleus_between_two_slices_falls_back_on_its_ellipsoid(fit):
    blank = np.full((1, 4, 64, 64), 100, np.uint16)
    edit = NucleiEdit(add=[(1.5, 30, 30)])
    (nucleus,) = fit(blank, (10, 0.25, 0.25), edits=[edit]).nuclei
    assert nucleus.ellipses
    assert "poor_fit" in nucleus.flags


def test_an_edge_level_of_a_half_gives_true_volumes_under_blur(fit):
    stack = simulate_stack(replace(BASE, blur_um=(1.8, 0.5, 0.5)), np.random.default_rng(0))
    as_seen, halfway = (fit(stack.channels, edge_level=level).labels for level in (None, 0.5))
    assert np.count_nonzero(halfway) == pytest.approx(np.count_nonzero(stack.labels), rel=0.15)
    assert np.count_nonzero(as_seen) > np.count_nonzero(halfway)


def test_circles_and_the_squared_loss_are_options(fit, small):
    circles = fit(small.channels, outline_shape="circle")
    squared = fit(small.channels, outline_loss="squared")
    semi_axes = np.array([e[3:5] for nucleus in circles.nuclei for e in nucleus.ellipses])
    np.testing.assert_allclose(*semi_axes.T, atol=0.002)
    assert f1([overlaps(result.labels, small.labels) for result in (circles, squared)], 0.7) == 1


def test_gain_offset_and_pixel_type_change_nothing(fit, small):
    plain, scaled = fit(small.channels), fit((small.channels * 1e-4 - 3).astype(np.float32))
    assert f1([overlaps(scaled.labels, plain.labels)], 0.97) == 1


@pytest.mark.parametrize("mean", [0, 0.05, 5, 2000])
def test_noise_holds_no_nuclei(fit, mean):
    result = fit(np.random.default_rng(0).poisson(mean, (1, 16, 96, 96)).astype(np.uint16))
    assert not result.rows
    assert not result.labels.any()


@pytest.mark.parametrize("slices", [slice(7, 9), slice(0, None, 4)])
def test_stacks_of_very_few_slices(fit, small, slices):
    result = fit(small.channels[:, slices], (slices.step or 1, 0.25, 0.25))
    assert (overlaps(result.labels, small.labels[slices]).max(1) > 0.5).sum() >= 3


def test_missing_values_spoil_only_their_nucleus(fit, small):
    pixels = small.channels.astype(np.float32)
    pixels[:, *np.round(ndimage.center_of_mass(small.labels == 1)).astype(int)] = np.nan
    result = fit(pixels)
    assert len(result.rows) == 5
    assert [row["c1_mean"] for row in result.rows if "missing_values" in row["flags"]] == [""]


@given(st.tuples(*[st.integers(1, 5)] * 3))
def test_the_field_interpolates_as_scipy_does(shape):
    rng = np.random.default_rng(shape)
    field = Field(rng.random(shape, np.float32), rng.uniform(1, 3, 3), 0, 0)
    points = rng.uniform(-1, 4, (200, 3))
    voxels = (points / field.spacing - 0.5).T
    expected = ndimage.map_coordinates(field.values, voxels, order=1, mode="nearest")
    np.testing.assert_allclose(field.at(points), expected, atol=1e-5)


@given(st.integers(0, 2**32 - 1))
def test_the_blob_response_is_that_of_the_hessians_eigenvalues(seed):
    square = np.random.default_rng(seed).normal(size=(3, 3))
    hessian = square + square.T + 3 * np.eye(3)
    grid = np.moveaxis(np.mgrid[-1:2, -1:2, -1:2], 0, -1)
    response = blob_response((grid @ hessian * grid).sum(3) / 2, np.ones(3))
    eigenvalues = np.linalg.eigvalsh(hessian)
    assert response[1, 1, 1] == pytest.approx(np.cbrt(eigenvalues.prod()) * (eigenvalues[0] > 0))
