"""Which files are taken, and under which names."""

import os
import shutil

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from support.daemon import Daemon, deliver, wait_for
from support.specimen import SIZE, f1, micrograph, specimen, star_positions, tiny

from livepick.config.daemon import FolderSettings
from livepick.formats.folders import NameRules, epu_exposure, free_output_name
from livepick.formats.layout import stem_of

EXPOSURE = "GridSquare_1/Data/FoilHole_1_Data_2_3_20250108_154915"


def movie():
    return np.random.default_rng(0).poisson(5, (3, 96, 128)).astype(np.int16)


def rules(**settings):
    return NameRules(FolderSettings(**settings), ["picks"])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("FoilHole_1_Data_2_3_gain.tiff", "gain"),
        ("FoilHole_1_Data_2_3-gain-ref.MRC", "gain"),
        ("SuperRef_x.mrc", "gain"),
        ("CountRef_x.dm4", "gain"),
        ("gain.mrc", "gain"),
        ("20250101_1200_EER_GainReference.gain", "gain"),
        ("defects_1.txt", "defect"),
        ("Atlas/Atlas_1.mrc", "atlas"),
        ("Atlas/Tile_123_0_1.mrc", "atlas"),
        ("GridSquare_1/GridSquare_20250108_151151.mrc", "square"),
        ("GridSquare_1/FoilHoles/FoilHole_9_20250108_154715.mrc", "hole"),
        ("19aug_a_00005gr_00003sq_00001hl_v1.mrc", "Leginon"),
        (f"{EXPOSURE}.jpg", "preview"),
        (f"{EXPOSURE}.xml", "metadata"),
        (".x.mrc.Ab12Cd", "temporary"),
        ("x.mrc.part", "temporary"),
        ("x.tmp.mrc", "temporary"),
        ("notes.txt", "not a micrograph"),
    ],
)
def test_report_33_what_is_no_exposure_is_skipped_with_its_reason(name, words):
    assert words in rules().why_skipped(name)


@pytest.mark.parametrize(
    "name",
    [
        f"{EXPOSURE}_Fractions.TIFF",
        f"{EXPOSURE}_EER.eer",
        "19aug_a_00005gr_00003sq_00001hl_v1_00002en.frames.mrc",
        "try_again.mrc",
        "gainesville_1.mrc",
        "atlastin_001.mrc",
        "img_0004_X+0Y-1-1.tif",
        "x_gaincorrected.mrcs",
        "complex.part.2.mrc",
    ],
)
def test_exposures_are_taken(name):
    assert rules().why_skipped(name) is None


def test_patterns_override_in_any_case_and_at_any_depth():
    chosen = rules(include=("*.png", "atlas_1.mrc"), exclude=("Screening", "**/*_bad.mrc"))
    assert chosen.why_skipped("a/x.PNG") is chosen.why_skipped("a/Atlas_1.mrc") is None
    assert chosen.why_skipped("screening_later/x.mrc") is None
    for name in ("screening/x.png", "a/screening/b/x.mrc", "x_bad.mrc", "a/b/x_BAD.mrc"):
        assert "excluded" in chosen.why_skipped(name)


@pytest.mark.parametrize("ending", ["_Fractions.mrc", "_fractions.tiff", "_EER.eer", "-1234.mrc"])
def test_an_epu_movie_shares_its_key_with_its_sum(ending):
    assert epu_exposure(EXPOSURE + ending) == (EXPOSURE, True)
    assert epu_exposure(EXPOSURE + ".mrc") == (EXPOSURE, False)


@given(st.lists(st.from_regex(r"x(_tif|_mrc|\.tif)?2?\.(mrc|tif)", fullmatch=True), unique=True))
def test_no_two_inputs_share_an_output(names):
    stems = set()
    for name in names:
        stems.add(stem_of(free_output_name(name, stems.__contains__)))
    assert len(stems) == len(names)


STEMS = ["a/001", "b/001", "G_1/Data/x", "G_2/Data/x", "x_07.56.47", "x_07.56.48", "a b+é"]


@pytest.fixture(scope="module")
def picked(tmp_path_factory):
    """Says whether the outputs with these stems each hold the picks of their own input."""
    with Daemon(tmp_path_factory.mktemp("names"), *SIZE) as daemon:
        for seed, stem in enumerate(STEMS):
            daemon.deliver(f"{stem}.mrc", micrograph(seed))
        daemon.wait(done=len(STEMS))
        tifffile.imwrite(daemon.folder / "a/001.tif", micrograph(len(STEMS))[::-1])
        daemon.wait(done=len(STEMS) + 1)
    truths = {stem: specimen(seed)[1] for seed, stem in enumerate([*STEMS, "a/001_tif"])}
    return lambda *stems: all(f1(star_positions(daemon.out, s), truths[s]) > 0.7 for s in stems)


def test_report_19_summed_micrographs_are_picked_as_they_are(picked):
    assert picked(*STEMS)


def test_report_25_equal_names_stay_apart(picked):
    assert picked("a/001", "b/001", "a/001_tif")


def test_report_26_the_whole_tree_is_mirrored(picked):
    assert picked("G_1/Data/x", "G_2/Data/x")


def test_report_27_only_the_last_extension_is_stripped(picked):
    assert picked("x_07.56.47", "x_07.56.48", "a b+é")


def test_odd_entries_stop_nothing(daemon):
    daemon.deliver(os.fsdecode(b"latin\xe9.mrc"), tiny())
    daemon.deliver("line\nbreak.mrc", tiny())
    daemon.deliver("n" * 250 + ".mrc", tiny())
    os.mkfifo(daemon.folder / "pipe.mrc")
    (daemon.folder / "loop").symlink_to(daemon.folder)
    (daemon.folder / "results").symlink_to(daemon.out)
    (daemon.folder / "folder.mrc").mkdir()
    daemon.deliver("good.mrc", tiny())
    daemon.wait(done=1, failed=3)
    daemon.restart().wait(done=1, failed=3, healthy=True)


def test_a_real_epu_folder_holds_nothing_to_pick(make_daemon, shared_data):
    daemon, session = make_daemon(), shared_data / "formats/em/epu-session"
    shutil.copytree(session, daemon.folder, dirs_exist_ok=True)
    daemon.start().wait(done=0, failed=0, ignored=sum(p.is_file() for p in session.rglob("*")))
    assert all(file.reason for file in daemon.files().values())


def test_an_epu_exposure_counts_once_whichever_lands_first(daemon):
    first, second = EXPOSURE, EXPOSURE.replace("915", "918")
    daemon.deliver(f"{first}.mrc", tiny())
    daemon.wait(done=1)
    daemon.deliver(f"{first}_Fractions.mrc", movie())
    daemon.wait(done=1, ignored=1)
    assert not (daemon.out / f"picks/{first}_autopick.star").exists()
    daemon.deliver(f"{second}_Fractions.mrc", movie())
    daemon.deliver(f"{second}.mrc", tiny())
    daemon.wait(done=2, ignored=2)
    assert set(daemon.files("done")) == {f"{first}_Fractions.mrc", f"{second}_Fractions.mrc"}

    (daemon.folder / f"{first}_Fractions.mrc").write_bytes(b"damaged " * 1000)
    daemon.wait(done=2, ignored=1, failed=1)
    assert (daemon.out / f"picks/{first}_autopick.star").exists()


def test_report_08_a_late_sidecar_loses_nothing(make_daemon):
    daemon = make_daemon("--diameter", 64).start()
    daemon.deliver("bare.mrc", micrograph())
    daemon.deliver("header.mrc", micrograph(), pixel_size=4)
    daemon.deliver("same.mrc", micrograph(), pixel_size=2)
    (daemon.folder / "same.xml").write_text("<MicroscopeImage><half")
    daemon.wait(done=2, failed=1)
    assert "pixel size" in daemon.files()["bare.mrc"].reason

    for name in ("bare.mrc", "header.mrc"):
        (daemon.folder / f"{name}.mdoc").write_text("[FrameSet = 0]\nPixelSpacing = 2\n")
    daemon.wait(done=3, failed=0, ignored=3, stale=0)
    for name in ("bare.mrc", "header.mrc"):
        result = daemon.client.pick(name)
        assert (result.diameter_px, result.optics.origins["pixel_size"]) == (32, "mdoc")
    assert daemon.client.pick("same.mrc").revision == 1


def test_report_13_movies_are_retried_once_the_gain_is_mended(make_daemon, tmp_path):
    gain = deliver(tmp_path, "gain.mrc", np.ones((50, 50), np.float32))
    daemon = make_daemon(*SIZE, "--gain", gain).start()
    daemon.deliver("movie.mrc", movie())
    daemon.wait(failed=1)
    assert "gain" in daemon.files()["movie.mrc"].reason

    deliver(tmp_path, "gain.mrc", np.ones((96, 128), np.float32))
    daemon.wait(done=1, failed=0)
    assert (daemon.out / "micrographs/movie.mrc").exists()


def test_a_rejected_micrograph_states_why_and_stays_out_of_the_hand_over(make_daemon):
    daemon = make_daemon(*SIZE, "--min-picks", 5).start()
    daemon.deliver("empty.mrc", tiny())
    daemon.deliver("full.mrc", micrograph())
    daemon.wait(done=2, rejected=1)
    assert "pick count" in daemon.client.pick("empty.mrc").rejected
    listing = daemon.out / "micrographs.star"
    wait_for(lambda: listing.exists() and "full" in listing.read_text())
    assert "empty" not in listing.read_text()
