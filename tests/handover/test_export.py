import shutil

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from support.images import write_tiff
from support.relion import CENTRES, extract, hand_over, motion_correct, movie_frames, specimen

from livepick.cli.export import command
from livepick.config.exposures import ExposureSettings
from livepick.errors import InputError, SetupError
from livepick.formats.coordinates import read_coordinates
from livepick.formats.mrc import write_mrc
from livepick.formats.relion_star import read_coordinate_list
from livepick.formats.star import format_loop
from livepick.jobs.export import export_picks
from livepick.jobs.exposure import load_exposure
from livepick.jobs.matching import NameIndex
from livepick.protocol.picks import Optics


def our_folder(root, images):
    for name, pixels in images.items():
        write_mrc(root / "in" / name, pixels, None)
    hand_over(root / "out", [(n, root / "in" / n, Optics(pixel_size=1.1)) for n in images])
    return root / "out"


def their_star(root, images, pixel_size=1.1):
    for name, pixels in images.items():
        write_mrc(root / "project" / name, np.ascontiguousarray(pixels), None)
    star = root / "project/Select/job009/micrographs.star"
    star.parent.mkdir(parents=True, exist_ok=True)
    rows = [(name, 1) for name in images]
    star.write_text(
        format_loop("optics", ["rlnOpticsGroup", "rlnMicrographPixelSize"], [(1, pixel_size)])
        + format_loop("micrographs", ["rlnMicrographName", "rlnOpticsGroup"], rows)
    )
    return star


def test_picks_are_centred_on_relions_own_binned_sums(tmp_path, program):
    movie = write_tiff(tmp_path / "Movies/a/x_07.56.47.tif", movie_frames())
    out, name = tmp_path / "out", "a/x_07.56.47.tif"
    _, exposure = load_exposure(movie, out / "micrographs/x.mrc", ExposureSettings())
    hand_over(out, [(name, out / "micrographs/x.mrc", exposure.optics)])
    star = motion_correct(program, tmp_path, [movie], binning=2)

    result = CliRunner().invoke(command, [str(out), "--onto", str(star)])
    assert "1 micrographs: pixels 2× the size of ours, same y direction" in result.output
    distances = extract(program, tmp_path, star, "out/export")
    assert len(distances) == len(CENTRES)
    assert distances.max() < 1
    assert read_coordinate_list(out / "export/autopick.star") == {
        "MotionCorr/job002/Movies/a/x_07_56_47.mrc": "out/export/Movies/a/x_07_56_47_autopick.star"
    }


@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize("size", [(575, 409), (288, 204), (192, 136), (1150, 818)])
def test_report_24_each_axis_is_scaled_exactly_and_report_23_flips_are_found(tmp_path, size, flip):
    ours = specimen((409, 575))
    theirs = cv2.resize(np.roll(ours, (3, -5), (0, 1)), size, interpolation=cv2.INTER_AREA)
    star = their_star(tmp_path, {"x.mrc": theirs[::flip]})
    export_picks(our_folder(tmp_path, {"x.mrc": ours}), star, tmp_path / "picks")
    expected = (np.add(CENTRES, (-5, 3)) + 0.5) * size / (575, 409) - 0.5
    if flip < 0:
        expected[:, 1] = size[1] - 1 - expected[:, 1]
    picks = read_coordinates(tmp_path / "picks/x_autopick.star")
    np.testing.assert_allclose(picks.xy, expected, atol=0.8)
    assert picks.scores[0] == 0.9


def test_what_does_not_match_is_listed_with_its_cause(tmp_path):
    noise = np.random.default_rng(5).normal(size=(5, 408, 576)).astype("f4")
    names = ["good.mrc", "other.mrc", "turned.mrc", "lost.mrc", "spare.mrc"]
    out = our_folder(tmp_path, dict(zip(names, noise, strict=True)))
    theirs = [noise[0], noise[4], noise[2].T, noise[3], noise[4]]
    star = their_star(tmp_path, dict(zip([*names[:4], "new.mrc"], theirs, strict=True)))
    (tmp_path / "project/lost.mrc").unlink()
    export = export_picks(out, star, tmp_path / "picks")
    causes = {
        "other": "does not show",
        "turned": "turned",
        "lost": "missing",
        "new": "no micrograph",
    }
    assert list(export.unmatched) == [f"{stem}.mrc" for stem in causes]
    assert all(cause in export.unmatched[f"{stem}.mrc"] for stem, cause in causes.items())
    assert "spare.mrc" in (tmp_path / "picks/unmatched.txt").read_text()
    assert list(read_coordinate_list(tmp_path / "picks/autopick.star")) == ["good.mrc"]

    export_picks(out, their_star(tmp_path, {"spare.mrc": noise[4]}), tmp_path / "picks")
    assert not (tmp_path / "picks/good_autopick.star").exists()


def test_equal_names_in_one_folder_are_told_apart_by_their_images(tmp_path):
    noise = np.random.default_rng(5).normal(size=(2, 408, 576)).astype("f4")
    out = our_folder(tmp_path, {"a/x.mrc": noise[0], "b/x.mrc": noise[1]})
    export = export_picks(out, their_star(tmp_path, {"flat/x.mrc": noise[1]}), tmp_path / "picks")
    assert export.unused == ["a/x.mrc"]


def test_without_our_images_the_direction_must_be_given(tmp_path):
    out = our_folder(tmp_path, {"x.mrc": specimen()})
    star = their_star(tmp_path, {"x.mrc": specimen()[::-2, ::2]}, pixel_size=2.2)
    shutil.rmtree(tmp_path / "in")
    result = CliRunner().invoke(command, [str(out), "--onto", str(star)])
    assert isinstance(result.exception, InputError)
    assert "give --y-direction" in result.output
    CliRunner().invoke(command, [str(out), "--onto", str(star), "--y-direction", "flipped"])
    found = read_coordinates(out / "export/x_autopick.star").xy
    np.testing.assert_allclose(found, np.abs((0, 203) - CENTRES / 2), atol=0.8)


def test_no_other_picks_are_overwritten(tmp_path):
    out = our_folder(tmp_path, {"x.mrc": specimen()})
    star = their_star(tmp_path, {"x.mrc": specimen()})
    shutil.copy(out / "autopick.star", star.parent)
    for target in (out, out / "picks", star.parent):
        with pytest.raises(SetupError, match="another folder"):
            export_picks(out, star, target)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("MotionCorr/job002/Movies/b/001.mrc", "b/001.mrc"),
        ("MotionCorr/job002/Movies/a/b/001.mrc", "a/b/001.mrc"),
        ("MotionCorr/job002/Movies/x_07_56_48.mrc", "x_07.56.48.mrc"),
        ("J2/motioncorrected/012345678901234567890_y_EER_patch_aligned_doseweighted.mrc", "y.mrc"),
        ("sums/z_DW.mrc", "z_Fractions.mrc"),
        ("grid 1/w.mrc", "grid~201/w.mrc"),
    ],
)
def test_names(theirs, ours):
    names = ["a/001", "b/001", "a/b/001", "x_07.56.47", "x_07.56.48", "y", "z_Fractions", "w"]
    index = NameIndex(f"Linked/job000/{name}.mrc" for name in [*names, "grid~201/w"])
    assert index.candidates(theirs) == [f"Linked/job000/{ours}"]
