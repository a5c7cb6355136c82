import struct
import subprocess
import sys

import mrcfile
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.images import load, noisy_frames, patch, ramp, write_raw_mrc

from livepick.errors import InputError


def nibbles(pixels):
    padded = np.pad(pixels, ((0, 0), (0, pixels.shape[1] % 2))).astype(np.uint8)
    return padded[:, 0::2] | padded[:, 1::2] << 4


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "f4", "u2", "f2"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("extended", [b"", b"x" * 161])
def test_every_mode_and_byte_order_gives_the_same_picture(tmp_path, dtype, order, extended):
    path = write_raw_mrc(tmp_path / "x.mrc", ramp().astype(dtype), order=order, extended=extended)
    pixels, exposure = load(path)
    assert_array_equal(pixels, ramp())
    assert pixels.dtype.isnative and pixels.flags.aligned
    assert (exposure.width, exposure.height, exposure.summed) == (56, 40, False)
    assert exposure.mean_intensity == pytest.approx(ramp().mean())


def test_report_14_identifier_without_its_space(tmp_path):
    path = write_raw_mrc(tmp_path / "x.mrc", ramp().astype("f4"))
    patch(path, 211, b"\0")
    assert_array_equal(load(path)[0], ramp())


@pytest.mark.parametrize("stamp", [b"D\0\0\0", b"D   ", bytes(4), b"\x11\x11\0\0"])
@pytest.mark.parametrize("order", "<>")
def test_report_15_bent_machine_stamps(tmp_path, stamp, order):
    path = write_raw_mrc(tmp_path / "x.mrc", ramp((256, 512)).astype("i2"), order=order)
    patch(path, 212, stamp)
    assert_array_equal(load(path)[0], ramp((256, 512)))


def test_report_16_imod_bytes_signed_and_unsigned(tmp_path):
    picture = ramp(top=250) - 1
    signed = write_raw_mrc(tmp_path / "s.mrc", (picture - 128).astype("i1"), imod_flags=1)
    unsigned = write_raw_mrc(tmp_path / "u.mrc", picture.astype("u1"), imod_flags=0)
    assert_array_equal(load(signed)[0], picture)
    assert_array_equal(load(unsigned)[0], picture)


@pytest.mark.parametrize(("dtype", "mean"), [("i1", 0), ("u1", 128), ("u1", 200), ("i1", -40)])
def test_unstamped_bytes_are_judged_by_their_values(tmp_path, dtype, mean):
    limits = np.iinfo(dtype)
    noise = np.random.default_rng(0).normal(mean, 40, (64, 80))
    picture = noise.clip(limits.min, limits.max).astype(dtype)
    assert_array_equal(load(write_raw_mrc(tmp_path / "x.mrc", picture))[0], picture)


def test_the_operator_overrules_the_sign(tmp_path):
    picture = ramp(top=250).astype("u1")
    path = write_raw_mrc(tmp_path / "x.mrc", picture)
    assert_array_equal(load(path, mrc_bytes="signed")[0], picture.view("i1"))


def test_report_17_four_bit_ramp_with_row_padding(tmp_path):
    picture = np.arange(20).reshape(4, 5) % 16
    path = write_raw_mrc(tmp_path / "x.mrc", nibbles(picture), mode=101, width=5)
    assert_array_equal(load(path)[0], picture)


def test_imod_packed_bytes_are_twice_as_wide_as_the_header_says(tmp_path):
    path = write_raw_mrc(tmp_path / "x.mrc", nibbles(ramp()), imod_flags=16)
    assert_array_equal(load(path)[0], ramp())


def test_report_18_float16_is_widened_before_summing(tmp_path):
    path = write_raw_mrc(tmp_path / "x.mrcs", np.full((5, 40, 56), 30_000, "f2"))
    pixels, exposure = load(path)
    np.testing.assert_allclose(pixels, 150_000)
    assert exposure.mean_intensity == pytest.approx(150_000)


@pytest.mark.parametrize(("written", "read"), [(0, None), (1, None), (0.83, 0.83), (-2, None)])
def test_placeholder_pixel_sizes_are_unknown(tmp_path, written, read):
    path = write_raw_mrc(tmp_path / "x.mrc", ramp().astype("f4"), pixel_size=written)
    assert load(path)[1].optics.pixel_size == read


def test_thermo_extended_header(tmp_path):
    extended = np.zeros(1, mrcfile.dtypes.get_ext_header_dtype(b"FEI1"))
    extended["HT"], extended["Dose"], extended["Pixel size X"] = 200e3, 4.2e21, 0.9e-10
    path = write_raw_mrc(tmp_path / "x.mrc", ramp().astype("i2"), extended=extended.tobytes())
    patch(path, 104, b"FEI1")
    optics = load(path)[1].optics
    assert (optics.pixel_size, optics.voltage, optics.dose) == (0.9, 200, 42)


def test_a_header_that_understates_the_image_is_damage_but_padding_is_not(tmp_path):
    path = write_raw_mrc(tmp_path / "x.mrc", ramp((100, 56)).astype("f4"))
    path.write_bytes(path.read_bytes() + bytes(1000))
    assert load(path)[1].height == 100
    write_raw_mrc(path, ramp((100, 56)).astype("f4"))
    patch(path, 4, struct.pack("<i", 50))
    with pytest.raises(InputError, match="header describes"):
        load(path)


def test_pixels_that_are_not_numbers_leave_the_mean_finite(tmp_path):
    picture = np.full((40, 56), 3, "f4")
    picture[::2, :2] = np.nan, np.inf
    assert load(write_raw_mrc(tmp_path / "x.mrc", picture))[1].mean_intensity == 3


def test_a_movie_written_by_mrcfile_is_no_density_map(tmp_path):
    mrcfile.write(tmp_path / "x.mrc", noisy_frames(40, (64, 64)))
    assert load(tmp_path / "x.mrc")[1].frames == 40


def test_real_files(shared_data):
    folder = shared_data / "formats/em/mrc"
    for name in ("20may08a_16760340.mrc", "float16.mrc"):
        assert_array_equal(load(folder / name)[0], mrcfile.read(folder / name))
    unsigned = folder / "rawu048b.mrc"
    assert_array_equal(load(unsigned)[0], mrcfile.read(unsigned)[0].view("u1"))
    for path in [*folder.glob("*.map"), *shared_data.glob("maps/*.mrc")]:
        with pytest.raises(InputError, match="3D density map"):
            load(path)


def test_a_micrograph_loads_no_decoder(tmp_path):
    path = write_raw_mrc(tmp_path / "x.mrc", ramp().astype("f4"))
    script = (
        "import sys, pathlib, livepick.jobs.exposure as e;"
        "e.load_exposure(pathlib.Path(sys.argv[1]), None, e.ExposureSettings());"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "mrcfile" in loaded
    assert not {"tifffile", "imagecodecs", "scipy", "numba", "PIL"} & set(loaded)
