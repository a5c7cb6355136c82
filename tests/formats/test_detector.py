import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support.images import ramp, write_raw_mrc, write_tiff

from livepick.errors import InputError
from livepick.formats.detector import read_defects, read_gain

SHAPE = (40, 56)
BAD = np.zeros(SHAPE, bool)
BAD[5:7, 10:13] = BAD[:, 50] = True


def test_gains_come_in_the_row_order_of_their_frames(tmp_path):
    gain = ramp().astype("f4")
    assert_array_equal(read_gain(write_raw_mrc(tmp_path / "g.MRC", gain), for_eer=False), gain)
    tiff = write_tiff(tmp_path / "g.gain", gain)
    assert_array_equal(read_gain(tiff, for_eer=False), gain)
    assert_array_equal(read_gain(tiff, for_eer=True), gain[::-1])


def test_a_falcon_gain_lists_defects(tmp_path):
    listed = "<defects><area>10,5,12,6</area><col>50-50</col><point>10,5</point></defects>"
    path = tmp_path / "g.gain"
    tifffile.imwrite(path, np.ones(SHAPE, "f4"), extratags=[(65100, "s", 0, listed, True)])
    assert_array_equal(read_gain(path, for_eer=True) == 0, BAD)


def test_real_dm4_files(shared_data, tmp_path):
    for path in (shared_data / "formats/em/dm4").glob("*.dm4"):
        assert_array_equal(read_gain(path, for_eer=False), [[3, 4], [1, 2]])
    (tmp_path / "cut.dm4").write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InputError, match=r"cut\.dm4"):
        read_gain(tmp_path / "cut.dm4", for_eer=False)


@pytest.mark.parametrize(
    "text",
    [
        "10 5 3 2\n50 0 1 40\n",
        "Y X Height Width Note\n5 1.0e+01 2 3 blob\n0 50 40 1 column\n",
        "\ufeffDefects of our K3\r\nx,y,w,h\r\n\r\n10,5,3,2\r\n50,0,1,4000",
        '# x y w h\n10.0;5;3;2 # a blob\n;;;\n"50"\t0\t1\t40\n',
    ],
)
def test_defect_lists_as_people_type_them(tmp_path, text):
    (tmp_path / "d.txt").write_text(text, encoding="utf-8", newline="")
    assert_array_equal(read_defects(tmp_path / "d.txt", SHAPE, for_eer=False), BAD)


def test_defect_maps(tmp_path):
    for write, name in ((write_raw_mrc, "d.mrc"), (write_tiff, "d.tif")):
        path = write(tmp_path / name, BAD.astype("u1"))
        assert_array_equal(read_defects(path, SHAPE, for_eer=False), BAD)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2 3 4\n1 2 3\n", "line 2 is not four"),
        ("1 -2 3 4\n", "line 1 is not four"),
        ("nan 2 3 4\n1 2 3 4\n", "line 1 is not four"),
        ("only words\n", "line 1 is not four"),
        ("60 2 1 1\n", "outside the 56×40"),
        ("CameraSizeX 5760\nBadColumns 12 13\n", "clip defect"),
    ],
)
def test_wrong_defect_lists(tmp_path, text, cause):
    (tmp_path / "d.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_defects(tmp_path / "d.txt", SHAPE, for_eer=False)


@given(st.text("0123456789 .,-#x²\n", max_size=30))
def test_fuzzed_defect_lists(tmp_path, text):
    (tmp_path / "d.txt").write_text(text, encoding="utf-8")
    try:
        assert read_defects(tmp_path / "d.txt", SHAPE, for_eer=False).shape == SHAPE
    except InputError as error:
        assert "d.txt: line" in str(error)
