import os

import mrcfile
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.images import write_raw_mrc, write_readouts, write_tiff
from support.relion import CENTRES, extract, hand_over, motion_correct, movie_frames, specimen

from livepick.config.exposures import ExposureSettings
from livepick.config.handover import HandoverSettings
from livepick.formats.mrc import write_mrc
from livepick.formats.relion import HandedOver, RelionProject
from livepick.formats.relion_star import original_name, read_coordinate_list, safe_name
from livepick.formats.star import read_star
from livepick.jobs.exposure import load_exposure, read_micrograph
from livepick.protocol.picks import Optics

BYTES = (specimen() * 180).clip(0, 255).astype("u1")


def write_micrograph(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".png":
        Image.fromarray(BYTES).save(path)
    elif path.suffix == ".tiff":
        write_tiff(path, BYTES)
    else:
        write_raw_mrc(path, BYTES if "bytes" in path.name else specimen())
    return path


def test_report_23_relion_extracts_centred_particles_whatever_the_format_and_name(
    tmp_path, program
):
    names = ["a/x.mrc", "b/x.tiff", "x.png", "bytes.mrc", "x_07.56.47.MRC", "grid (1)/5% a@b.mrc"]
    names += ["with space.mrcs", "job007/é.mrc"]
    entries = [(name, write_micrograph(tmp_path / "in" / name), Optics()) for name in names]
    before = sorted((tmp_path / "in").rglob("*"))
    hand_over(tmp_path / "out", entries)
    moved = (tmp_path / "out").rename(tmp_path / "moved")

    distances = extract(program, moved)
    assert len(distances) == len(names) * len(CENTRES)
    assert distances.max() < 1
    assert sorted((tmp_path / "in").rglob("*")) == before
    listed = read_coordinate_list(moved / "autopick.star")
    assert (
        list(listed) == read_star(moved / "micrographs.star")["micrographs"]["_rlnMicrographName"]
    )
    assert all((moved / path).is_file() for pair in listed.items() for path in pair)


@pytest.mark.parametrize("binning", [1, 2])
def test_our_sum_of_a_tiff_movie_is_relions(tmp_path, program, binning):
    movie = write_tiff(tmp_path / "Movies/x.tif", movie_frames())
    out, settings = tmp_path / "out", ExposureSettings(pixel_size=1.1, bin=binning)
    pixels, exposure = load_exposure(movie, out / "micrographs/x.mrc", settings)
    hand_over(out, [("x.tif", out / "micrographs/x.mrc", exposure.optics)], binning)
    assert extract(program, out.rename(tmp_path / "moved")).max() < 1

    motion_correct(program, tmp_path, [movie], binning)
    theirs = mrcfile.read(tmp_path / "MotionCorr/job002/Movies/x.mrc")
    assert np.corrcoef(pixels.ravel(), theirs.ravel())[0, 1] > 0.9
    assert pixels.mean() == pytest.approx(theirs.mean(), rel=0.01)


def test_eer_rows_run_as_in_relion(tmp_path, program):
    rng = np.random.default_rng(0)
    density = np.kron(0.02 * rng.random((8, 8), "f4"), np.ones((512, 512), "f4"))
    movie = write_readouts(tmp_path / "x.eer", [rng.random(density.shape, "f4") < density] * 3)
    motion_correct(program, tmp_path, [movie], options="--eer_grouping 1 --skip_defect")
    theirs = mrcfile.read(tmp_path / "MotionCorr/job002/x.mrc")
    ours, _ = load_exposure(movie, tmp_path / "sum.mrc", ExposureSettings())
    blocks = [image.reshape(8, 512, 8, 512).mean(axis=(1, 3)).ravel() for image in (ours, theirs)]
    assert np.corrcoef(blocks)[0, 1] > 0.99


def test_optics_groups_and_exactly_the_given_entries(tmp_path):
    path = write_micrograph(tmp_path / "x.mrc")
    fine = Optics(pixel_size=1.6, movie_pixel_size=0.8, voltage=200)
    entries = [HandedOver(f"{n}.mrc", path, o) for n, o in enumerate([fine, Optics(), fine])]
    project = RelionProject(tmp_path / "out", HandoverSettings(cs=0.01))
    project.write([*entries, HandedOver("gone.mrc", tmp_path / "gone.mrc", fine)])
    star = read_star(tmp_path / "out/micrographs.star")
    assert star["micrographs"]["_rlnOpticsGroup"] == ["1", "2", "1"]
    optics = [list(map(float, column)) for column in list(star["optics"].values())[2:]]
    assert optics == [[1.6, 1], [0.8, 1], [200, 300], [0.01, 0.01], [0.1, 0.1]]
    project.write(entries[1:2])
    assert list(read_coordinate_list(tmp_path / "out/autopick.star").values()) == [
        "picks/1_autopick.star"
    ]
    project.write([])
    assert read_coordinate_list(tmp_path / "out/autopick.star") == {}


def test_links_and_copies_follow_their_source_and_never_write_to_it(tmp_path):
    out = tmp_path / "out"
    project = RelionProject(out, HandoverSettings())

    def listed(name, source):
        project.write([HandedOver(name, source, Optics())])
        (link,) = read_coordinate_list(out / "autopick.star")
        return read_micrograph(out / link, ExposureSettings())

    mrc, png = write_micrograph(tmp_path / "x.mrc"), write_micrograph(tmp_path / "x.png")
    original = mrc.read_bytes()
    np.testing.assert_array_equal(listed("x.mrc", mrc), specimen())
    np.testing.assert_array_equal(listed("x.png", png), BYTES)
    Image.fromarray(BYTES[::-1]).save(png)
    os.utime(png, (0, 0))
    np.testing.assert_array_equal(listed("x.png", png), BYTES[::-1])
    np.testing.assert_array_equal(listed("x.mrc", mrc), specimen())
    write_mrc(out / "micrographs/x.mrc", specimen(seed=1), None)
    np.testing.assert_array_equal(listed("x.mrc", out / "micrographs/x.mrc"), specimen(seed=1))
    assert mrc.read_bytes() == original


@given(st.text("a~2B0 /@é\n\udc80", max_size=8))
def test_safe_names_stay_apart(name):
    assert original_name(safe_name(name)) == name
