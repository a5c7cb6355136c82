import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from support.images import load, noisy_frames, ramp, write_tiff

from livepick.errors import InputError
from livepick.formats.images import open_image


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {"compression": None},
        {"compression": "lzw", "rowsperstrip": 3},
        {"compression": "lzw", "byteorder": ">"},
        {"compression": "lzw", "tile": (16, 16)},
        {"compression": "zlib", "predictor": True},
    ],
)
def test_rows_are_reversed_as_in_relion(tmp_path, dtype, options):
    path = write_tiff(tmp_path / "x.TIF", ramp().astype(dtype), **options)
    assert_array_equal(load(path)[0], ramp())
    write_tiff(path, np.array([ramp() * 0, ramp()], dtype), **options)
    with open_image(path) as movie:
        assert_array_equal(movie.read(1), ramp())


def test_frames_of_a_libtiff_movie(tmp_path):
    frames = noisy_frames(3)
    first, *rest = (Image.fromarray(frame[::-1]) for frame in frames)
    first.save(tmp_path / "x.tif", save_all=True, append_images=rest, compression="tiff_lzw")
    with open_image(tmp_path / "x.tif") as movie:
        assert_array_equal([movie.read(index) for index in range(movie.count)], frames)


def test_a_thumbnail_is_no_frame_and_colour_is_grey(tmp_path):
    with tifffile.TiffWriter(tmp_path / "x.tif") as writer:
        writer.write(np.ones((8, 8), "u1"), subfiletype=1)
        writer.write(np.dstack([ramp().astype("u1")[::-1]] * 3), photometric="rgb")
    assert_array_equal(load(tmp_path / "x.tif")[0], ramp())


def test_four_bit_frames_are_known_by_the_size_of_the_camera(tmp_path):
    path = write_tiff(tmp_path / "x.tif", np.full((7676, 3710), 0x21, "u1"), compression=None)
    pixels, _ = load(path)
    assert pixels.shape == (7676, 7420)
    assert list(pixels[0, :4]) == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("per_unit", "unit", "expected"),
    [(72, 2, None), (1, 1, None), (1e8, 3, None), (1e8 / 0.8, 3, 0.8), (2.54e8 / 1.25, 2, 1.25)],
)
def test_pixel_size(tmp_path, per_unit, unit, expected):
    options = {"resolution": (per_unit, per_unit), "resolutionunit": unit}
    path = write_tiff(tmp_path / "x.tif", ramp().astype("u1"), **options)
    assert load(path)[1].optics.pixel_size == expected


@pytest.mark.parametrize(
    "options",
    [
        {"ome": True, "metadata": {"axes": "ZYX"}},
        {"imagej": True, "metadata": {"axes": "ZYX"}},
        {"metadata": {"axes": "ZYX"}},
        {"resolution": (50_000, 50_000), "resolutionunit": 3},
    ],
)
def test_a_z_stack_is_no_movie(tmp_path, options):
    tifffile.imwrite(tmp_path / "x.tif", noisy_frames(6), **options)
    with pytest.raises(InputError, match=r"light-microscope stack.*diameter_um"):
        load(tmp_path / "x.tif")


def test_a_movie_saved_by_imagej_is_a_movie(tmp_path):
    metadata = {"axes": "ZYX", "unit": "nm"}
    path = tmp_path / "x.tif"
    tifffile.imwrite(path, noisy_frames(6), imagej=True, resolution=(8, 8), metadata=metadata)
    exposure = load(path)[1]
    assert (exposure.frames, exposure.optics.pixel_size) == (6, 1.25)


def test_real_z_stacks_are_no_movies(shared_data):
    stacks = [
        *shared_data.glob("nuclei/*/images/*.tif"),
        *shared_data.glob("formats/light/xyz*.tif"),
    ]
    assert stacks
    for path in stacks:
        with pytest.raises(InputError, match="light-microscope stack"), open_image(path):
            pass
