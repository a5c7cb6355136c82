from pathlib import Path

import pytest

from livepick.errors import InputError
from livepick.formats.coordinates import CoordinateSource, pair_micrographs


def folder(root, files):
    """Each file holds one point, at the given x."""
    for name, x in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"data_\nloop_\n_rlnCoordinateX\n_rlnCoordinateY\n{x} 0\n")
    return root


def x_of(source, micrograph):
    return CoordinateSource(source).find(Path(micrograph).with_suffix("")).xy[0, 0]


@pytest.mark.parametrize(
    "name", ["m.1.star", "deep/er/m.1_autopick.star", "M.1.POS", "m.1_topaz.txt"]
)
def test_found_under_any_known_name(tmp_path, name):
    folder(tmp_path, {name: 100, "m.star": 200, "m.10.star": 300, ".old/m.1.star": 400})
    assert x_of(tmp_path, "raw/m.1.mrc") == 100


def test_report_25_folders_settle_equal_names(tmp_path):
    folder(tmp_path, {"a/Data/001.star": 100, "b/Data/001.star": 200})
    assert x_of(tmp_path, "/raw/b/Data/001.mrc") == 200
    with pytest.raises(InputError, match="differing coordinates"):
        x_of(tmp_path, "/raw/c/Data/001.mrc")
    (tmp_path / "all.csv").write_text("file,x,y\na/001.mrc,1,0\nb/001.mrc,2,0\n")
    assert x_of(tmp_path / "all.csv", "/raw/b/001.tif") == 2
    with pytest.raises(InputError, match="could be any of"):
        x_of(tmp_path / "all.csv", "/raw/001.tif")


def test_a_namesakes_coordinates_are_not_taken(tmp_path):
    folder(tmp_path, {"coords/a/001.star": 100, "raw/a/001.mrc": 0, "raw/b/001.mrc": 0})
    assert x_of(tmp_path / "coords", tmp_path / "raw/a/001.mrc") == 100
    with pytest.raises(InputError, match="belongs to the 001 in"):
        x_of(tmp_path / "coords", tmp_path / "raw/b/001.mrc")
    labels = folder(tmp_path / "labels", {"a/001.star": 1, "b/001.star": 2})
    pairs = pair_micrographs(CoordinateSource(labels), CoordinateSource(tmp_path / "coords"))
    assert pairs == {Path("a/001"): Path("a/001")}


def test_the_same_picks_in_two_formats_are_no_conflict(tmp_path):
    folder(tmp_path, {"m_autopick.star": 100.3})
    (tmp_path / "m.box").write_text("90 -10 20 20\n")
    assert x_of(tmp_path, "m.mrc") == 100.3


def test_missing_coordinates_are_named(tmp_path):
    folder(tmp_path, {"other.star": 1})
    with pytest.raises(InputError, match="no coordinates for m;"):
        x_of(tmp_path, "m.mrc")
    with pytest.raises(InputError, match="not called after m;"):
        x_of(tmp_path / "other.star", "m.mrc")
