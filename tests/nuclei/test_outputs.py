"""What is written for a stack, and whether its numbers are true."""

import tracemalloc

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from support.daemon import livepick
from support.stacks import Fit, overlaps, read_table, save_stack

from livepick.formats.nuclei_table import write_table
from livepick.formats.stacks.reading import open_stack
from livepick.simulate.stacks import Specimen, simulate_stack


def test_the_table_agrees_with_the_labels(fit, small):
    result = fit(small.channels)
    labels, numbers = result.labels, np.arange(1, 6)
    voxels = np.bincount(labels.ravel())[1:]
    centres = np.array(ndimage.center_of_mass(labels > 0, labels, numbers))
    expected = {"label": numbers, "volume_um3": voxels / 16, "x_um": centres[:, 2] / 4}
    expected |= dict(zip("zyx", centres.T, strict=True))
    for channel, pixels in enumerate(small.channels):
        totals = ndimage.sum_labels(pixels, labels, numbers)
        background = result.column(f"c{channel}_background")
        np.testing.assert_allclose(background, 103, atol=1)  # the camera's offset and the haze
        expected |= {
            f"c{channel}_total": totals,
            f"c{channel}_mean": totals / voxels,
            f"c{channel}_net_total": totals - voxels * background,
            f"c{channel}_rim_net_mean": result.column(f"c{channel}_rim_mean") - background,
        }
    for name, values in expected.items():
        np.testing.assert_allclose(result.column(name), values, 1e-5, 0.01, err_msg=name)
    axes = [result.column(f"{axis}_axis_um") for axis in ("long", "middle", "short")]
    np.testing.assert_allclose(np.pi / 6 * np.prod(axes, 0), voxels / 16, rtol=0.05)
    assert [(row["flags"], row["origin"]) for row in result.rows] == [("", "model")] * 5
    assert cv2.imread(str(result.paths.overlay)).std() > 10


def test_the_ellipses_redraw_the_labels(fit):
    specimen = Specimen(shape=(16, 96, 112), count=3, elongation=0.35, spacing=1.2)
    result = fit(simulate_stack(specimen, np.random.default_rng(0)).channels)
    drawn, (y, x) = np.zeros_like(result.labels), np.indices(specimen.shape[1:])
    for row in read_table(result.paths.ellipses):
        centre = complex(float(row["x"]), float(row["y"]))
        turned = (x + 1j * y - centre) * np.exp(-1j * float(row["angle_rad"]))
        major, minor = float(row["semi_major_px"]), float(row["semi_minor_px"])
        inside = np.hypot(turned.real / major, turned.imag / minor) <= 1
        drawn[int(row["z"])][inside] = int(row["label"])
    assert overlaps(drawn, result.labels).diagonal().min() > 0.99


@pytest.mark.parametrize("stain", ["filled", "rim"])
def test_a_twofold_signal_is_recovered_under_blur_and_an_offset(fit, stain):
    specimen = Specimen(stain=stain, blur_um=(1.2, 0.4, 0.4), camera_offset=500)
    weak, strong = (
        fit(simulate_stack(specimen, np.random.default_rng(signal), np.array([signal])).channels)
        for signal in (40, 80)
    )
    ratio = strong.column("c1_net_mean").mean() / weak.column("c1_net_mean").mean()
    assert ratio == pytest.approx(2, rel=0.1)


def test_a_twelve_bit_camera_saturates_at_4095(fit, small):
    pixels = small.channels.copy()
    pixels[1][(small.labels == 1) & (np.arange(112) % 2 == 0)] = 4095
    (row,) = [row for row in fit(pixels).rows if "saturated" in row["flags"]]
    assert float(row["c1_saturated"]) == pytest.approx(0.5, abs=0.05)
    assert float(row["c0_saturated"]) == 0


def test_every_series_and_time_point_is_measured_and_identified(tmp_path, small):
    source = tmp_path / "wells.ome.tif"
    with tifffile.TiffWriter(source) as writer:
        for name in ("A1", "B2"):
            times = np.stack([small.channels, small.channels[..., ::-1]])
            writer.write(times, photometric="minisblack", metadata={"axes": "TCZYX", "Name": name})
    result = Fit(source, tmp_path, voxel_size=(1, 0.25, 0.26))
    places = [(row["series"], row["series_name"], row["time"]) for row in result.rows]
    assert places == sorted([(*well, t) for well in [("0", "A1"), ("1", "B2")] for t in "01"] * 5)
    with open_stack(result.paths.labels) as stack:
        assert [volume.series.spacing_um for volume in stack.volumes] == [(1, 0.25, 0.26)] * 4
        mirrored = stack.volumes[3].read()[0]
    assert overlaps(mirrored, small.labels[..., ::-1]).max(1).min() > 0.8


def test_one_table_for_all_keeps_names_as_text_and_a_bad_file_fails_alone(tmp_path, small):
    folder, out = tmp_path / "in", tmp_path / "out"
    names = ["=1+1", 'GFP, "µ"']
    save_stack(folder / "+a/x.1.tif", small.channels, channels=names)
    save_stack(folder / "b/x.1.tif", small.channels[[0, 1, 1]])
    (folder / "broken.tif").write_bytes(b"not an image at all")
    run = livepick("nuclei", folder, "--out", out, "--diameter-um=8", "--channel=0", "--workers=1")
    assert run.returncode == 1
    assert "broken.tif: not a TIFF file" in run.stderr
    rows = read_table(out / "nuclei.csv")
    assert [(row["file"], row["c0_name"], row["c1_name"], row["c2_name"]) for row in rows] == [
        *[("'+a/x.1.tif", "'=1+1", names[1], "")] * 5,
        *[("b/x.1.tif", "c0", "c1", "c2")] * 5,
    ]
    assert tifffile.imread(out / "nuclei/b/x.1_labels.ome.tif").shape == small.labels.shape


@given(st.text(st.sampled_from('=+-@ \t\r\n,;"µa1')), st.floats(-1e9, 1e9))
def test_no_text_becomes_a_formula_or_another_cell(tmp_path, text, number):
    write_table(tmp_path / "t.csv", ["text", "number"], [{"text": text, "number": number}])
    (row,) = read_table(tmp_path / "t.csv")
    assert row["text"] in (text, f"'{text}")
    assert not row["text"].lstrip().startswith(("=", "+", "-", "@"))
    assert float(row["number"]) == pytest.approx(number)


def test_memory_stays_within_six_times_the_stack(tmp_path, small):
    pixels = np.pad(small.channels, [(0, 0), (0, 24), (0, 200), (0, 200)], constant_values=103)
    source = save_stack(tmp_path / "large.tif", pixels)
    tracemalloc.start()
    try:
        assert len(Fit(source, tmp_path).nuclei) == 5
        assert tracemalloc.get_traced_memory()[1] < 6 * 4 * pixels[0].size
    finally:
        tracemalloc.stop()
