"""Stacks as microscopes and programs save them."""

import shutil

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from support.stacks import Fit, save_stack

from livepick.errors import InputError, NotReadyError, SetupError
from livepick.formats.arrival import Arrival
from livepick.formats.stacks.reading import open_stack

# Volumes, the shape (channel, z, y, x) and voxel size of each, and the first channel's name.
REAL_STACKS = {
    "2010-06-18x24y5z1t2c8b-text.ome.tiff": (1, (2, 5, 24, 18), (None,) * 3, "c0"),
    "4D-series.ome.tif": (7, (1, 5, 167, 439), (None,) * 3, "c0"),
    "CD_s_1_t_3_c_2_z_5.czi": (3, (2, 5, 170, 240), (0.32, 0.0906, 0.0906), "LED555"),
    "PR2729_frameOrderCombinedScanTypes.lif": (8, (2, 3, 64, 64), (6.228, 3.968, 3.968), "Green"),
    "cluster.nd2": (3, (2, 10, 31, 38), (0.5, 0.1678, 0.1678), "5-FAM/pH 9.0"),
    "toxo.dv": (1, (2, 17, 128, 128), (0.3, 0.1326, 0.1326), "525 nm"),
    "xyz_8bit__nuclei_autothresh.tif": (1, (1, 37, 118, 132), (4, 0.8286, 0.8286), "c0"),
    "xyz__multiple_images.czi": (2, (1, 2, 251, 251), (0.3, 0.1956, 0.1956), "ChA"),
    "xyzc_16bit__dna_conf_wf.tif": (1, (2, 45, 130, 133), (0.4994, 0.5119, 0.5119), "c0"),
    "xz-example.lif": (1, (2, 128, 23, 128), (0.1403, 0.2291, 0.1403), "Green"),
}
RAMP = np.arange(1, 2 * 3 * 5 * 6 * 7 + 1, dtype=np.uint16).reshape(2, 3, 5, 6, 7)  # TCZYX


@pytest.fixture
def light(shared_data):
    return shared_data / "formats/light"


def read_all(path, *options, **named):
    with open_stack(path, *options, **named) as stack:
        return np.array([volume.read() for volume in stack.volumes])


@pytest.mark.parametrize("name", REAL_STACKS)
def test_real_files_are_read_and_fitted(light, tmp_path, name):
    count, shape, voxel, channel = REAL_STACKS[name]
    assert read_all(light / name).shape == (count, *shape)
    with open_stack(light / name) as stack:
        assert stack.volumes[0].series.spacing_um == pytest.approx(voxel, abs=1e-3)
    given_size = None if all(voxel) else (1, 1, 1)
    diameter = shape[3] / 5 * (voxel[2] or 1) + 1
    result = Fit(
        light / name, tmp_path, voxel_size=given_size, diameter_um=diameter, channel=channel
    )
    assert len({volume.title for volume in result.volumes}) == count
    assert read_all(result.paths.labels).shape == (count, 1, *shape[1:])


def test_vendor_pixels_are_those_of_their_libraries(light):
    import czifile
    import liffile
    import mrc
    import nd2

    lif = liffile.imread(light / "PR2729_frameOrderCombinedScanTypes.lif")  # TMZCYX
    expected = {
        "cluster.nd2": nd2.imread(light / "cluster.nd2").swapaxes(1, 2),
        "toxo.dv": mrc.imread(str(light / "toxo.dv")),
        "CD_s_1_t_3_c_2_z_5.czi": czifile.imread(light / "CD_s_1_t_3_c_2_z_5.czi"),
        "PR2729_frameOrderCombinedScanTypes.lif": lif.transpose(1, 0, 3, 2, 4, 5),
        "xz-example.lif": liffile.imread(light / "xz-example.lif", 1).transpose(1, 2, 0, 3),
    }
    for name, pixels in expected.items():
        np.testing.assert_array_equal(read_all(light / name).ravel(), pixels.ravel(), name)


@pytest.mark.parametrize("name", ["test.lsm", "170918_tn_neutrophil_migration_wave.ome.tif"])
def test_real_2d_images_are_refused(light, name):
    with pytest.raises(InputError, match=f"{name}: holds 2D images"):
        read_all(light / name)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", REAL_STACKS)
def test_half_copied_files_wait_and_then_fail(light, tmp_path, name):
    content, path = (light / name).read_bytes(), tmp_path / name
    for share in (0, 0.01, 0.5, 0.8):
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(NotReadyError):
            read_all(path, arrival=Arrival())
        with pytest.raises(InputError, match=name):
            read_all(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", REAL_STACKS)
def test_real_files_wait_while_their_end_is_preallocated(light, tmp_path, name):
    content = (light / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 99 // 100].ljust(len(content), b"\0"))
    with pytest.raises(NotReadyError):
        read_all(tmp_path / name, arrival=Arrival())


def test_the_letter_case_of_an_ending_does_not_matter(light, tmp_path):
    for name in ("cluster.nd2", "toxo.dv", "xz-example.lif", "xyz__multiple_images.czi"):
        assert len(read_all(shutil.copyfile(light / name, tmp_path / name.upper())))


@given(st.permutations("TCZ"), st.booleans(), st.sampled_from("<>"), st.sampled_from([None, "lzw"]))
def test_any_axis_order(tmp_path, order, is_ome, byteorder, compression):
    axes, path = "".join(order) + "YX", tmp_path / "x.tif"
    tifffile.imwrite(
        path,
        RAMP.transpose(["TCZYX".index(axis) for axis in axes]),
        photometric="minisblack",
        ome=is_ome,
        metadata={"axes": axes} if is_ome else {},
        byteorder=byteorder,
        compression=compression,
    )
    np.testing.assert_array_equal(read_all(path, None if is_ome else axes.lower()), RAMP)


@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_hyperstacks_and_their_units(tmp_path, truncate):
    tifffile.imwrite(
        path := tmp_path / "x.tif",
        RAMP.swapaxes(1, 2),
        imagej=True,
        truncate=truncate,
        resolution=(1 / 250, 1 / 250),
        metadata={"axes": "TZCYX", "unit": "nm", "spacing": 800},
    )
    np.testing.assert_array_equal(read_all(path), RAMP)
    with open_stack(path) as stack:
        assert stack.volumes[0].series.spacing_um == pytest.approx((0.8, 0.25, 0.25))


def test_colours_count_as_channels(tmp_path):
    tifffile.imwrite(path := tmp_path / "x.tif", np.moveaxis(RAMP[0], 0, -1), photometric="rgb")
    np.testing.assert_array_equal(read_all(path), RAMP[:1])


def test_what_a_file_does_not_say_is_asked_for(tmp_path, small):
    tifffile.imwrite(path := tmp_path / "x.tif", small.channels, resolution=(72, 72))
    with pytest.raises(SetupError, match="--stack-axes"):
        Fit(path, tmp_path)
    with pytest.raises(SetupError, match=r"no voxel size along Z, Y, X; .* --voxel-size"):
        Fit(path, tmp_path, stack_axes="CZYX")
    with pytest.raises(SetupError, match="too few to fit"):
        Fit(path, tmp_path, stack_axes="CZYX", voxel_size=(1000, 250, 250))


def test_the_channel_is_chosen_by_name_or_index(tmp_path, small):
    path = save_stack(tmp_path / "x.tif", small.channels[::-1], channels=["405", "DAPI"])
    for channel, index in [(" dapi", 1), ("1", 1), (405, 0)]:
        assert Fit(path, tmp_path, channel=channel).volumes[0].channel == index
    for channel in (None, "GFP", 2):
        with pytest.raises(SetupError, match=r"--channel .*: 0 \(405\), 1 \(DAPI\)"):
            Fit(path, tmp_path, channel=channel)


def test_a_given_voxel_size_wins_and_is_flagged(fit, small):
    (volume,) = fit(small.channels, voxel_size=(1.2, 0.25, 0.25)).volumes
    assert (volume.voxel_size_um[0], volume.flags) == (1.2, ["voxel_size_overridden"])


@pytest.mark.parametrize("size", ["SizeZ", "SizeT", "SizeC", "SizeX"])
def test_ome_xml_that_claims_terabytes_is_refused(tmp_path, size):
    path = save_stack(tmp_path / "x.tif", RAMP, "TCZYX")
    claim = tifffile.tiffcomment(path).replace(f'{size}="', f'{size}="99999999999')
    tifffile.tiffcomment(path, claim.encode())
    with pytest.raises(InputError, match=r"claims|damaged"):
        read_all(path)


@pytest.mark.parametrize("dialect", [{"imagej": True}, {}, {"metadata": None}])
def test_tags_that_claim_terabytes_are_refused(tmp_path, dialect):
    tifffile.imwrite(path := tmp_path / "x.tif", RAMP[0, 0], **dialect)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for page in tiff.pages:
            for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                page.tags[tag].overwrite(2_000_000)
    with pytest.raises(InputError, match=r"claims|damaged"):
        read_all(path)


def test_a_dv_header_that_claims_terabytes_is_refused(light, tmp_path):
    content = (light / "toxo.dv").read_bytes()
    (path := tmp_path / "x.dv").write_bytes(np.full(3, 40_000, "<i4").tobytes() + content[12:])
    with pytest.raises(InputError, match=r"claims|damaged"):
        read_all(path)


def test_a_preallocated_stack_waits_until_it_is_quiet(tmp_path, small):
    pixels = small.channels.copy()
    pixels[1, 8:] = 0
    path = save_stack(tmp_path / "x.tif", pixels)
    with pytest.raises(NotReadyError, match="ends in zeros"):
        read_all(path, arrival=Arrival())
    with open_stack(path, arrival=Arrival(quiet=True)) as stack:
        assert stack.flags == ["zero_tail"]


def test_a_movie_is_not_taken_for_a_stack(tmp_path):
    frames = np.random.default_rng(0).poisson(1, (20, 128, 128)).astype(np.uint8)
    tifffile.imwrite(path := tmp_path / "x.tif", frames, metadata=None, compression="lzw")
    with pytest.raises(InputError, match="like a cryo-EM movie"):
        read_all(path)
    np.testing.assert_array_equal(read_all(path, "ZYX")[0, 0], frames)
