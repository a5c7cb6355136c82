import contextlib
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from livepick.errors import InputError
from livepick.formats.coordinates import read_coordinates, write_coordinates
from livepick.formats.text import MAX_TABLE_BYTES, MAX_TABLE_LINES

POINTS = [[1234.5, 20], [30, 40.25]]
STAR = "data_\nloop_\n_rlnCoordinateY\n_rlnCoordinateX\n20 1234.5\n40.25 30\n"
XMIPP = "data_{}\nloop_\n _xcoor\n _ycoor\n _enabled\n"
CBOX = "data_cryolo\nloop_\n_CoordinateX\n_CoordinateY\n_Width\n_Height\n_Confidence\n"
SAME_POINTS = [
    ("a.star", STAR),
    ("a.STAR", "\ufeffMy picks\r\n" + STAR.upper().replace("\n", "\r\n")),
    ("a.txt", STAR),
    ("a.csv", "x,y\n1234.5,20\n30,40.25"),
    ("a.csv", "1234.5,20\r30,40.25\r"),
    ("a.csv", "1234.5, 20\n30, 40.25\n"),
    ("a.csv", "Session 3, grid 2\n\nid,Y (px), X (px) ,\n1,20,1234.5,\n,,,\n2,40.25,30,\n"),
    ("a.csv", "X;Y\n1234,5;20\n30;40,25\n"),
    ("a.csv", "x;y\n1.234,5;20\n30;40,25\n"),
    ("a.csv", '"x","y"\n"1,234.5","20"\n"30","40.25"\n'),
    ("a.tsv", "x\ty\n1 234,5\t20\nx\ty\n30\t40,25\n"),
    ("a.txt", "# x y\n1.2345e3 20\n# note\n30   40.25\n"),
    ("a.txt", "1234,5 20\n30 40,25\n"),
    ("a.txt", "image_name\tx_coord\ty_coord\na b\t1234.5\t20\na b\t30\t40.25\n"),
    ("a.box", "1184.5\t-10\t101\t60\t-3\n-20\t10.25\t101\t60\t-3\n"),
    ("a.cbox", "1224.5 10 20 20 0.9 18 19\n5 5 20 20 0.1 18 19\n20 30.25 20 20 0.4 18 19\n"),
    ("a.cbox", CBOX + "1224.5 10 20 20 0.9\n5 5 20 20 0.1\n20 30.25 20 20 0.4\n"),
    ("a.cbox", CBOX + "1224.5 10 20 20 <NA>\n5 5 20 20 0.1\n20 30.25 20 20 0.4\n"),
    ("a.csv", "id,x,y\n1,1234.5,20\n2,30,40.25\nTotal,1264.5,60.25\n"),
    ("a.pos", XMIPP.format("particles") + "1234.5 20 1\n" + XMIPP.format("particles_auto")
     + "7 7 -1\n30 40.25 1\n"),
]  # fmt: skip


def read(tmp_path, name, text, micrograph=None):
    (tmp_path / name).write_bytes(text.encode())
    return read_coordinates(tmp_path / name, micrograph)


@pytest.mark.parametrize(("name", "text"), SAME_POINTS)
def test_every_spelling_gives_the_same_points(tmp_path, name, text):
    assert read(tmp_path, name, text).xy.tolist() == POINTS


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "x;y\n1,234;20\n", "could be 1234"),
        ("a.csv", "x;y\n1.234;20\n", "could be 1234"),
        ("a.csv", "row,col\n1,2\n", "no columns named x and y"),
        ("a.csv", "x (nm),y (nm)\n1,2\n", "no columns named x and y"),
        ("a.csv", "x,y,x_coord\n1,2,3\n", "could be x"),
        ("a.csv", "1,20,30\n", "3 columns and no header"),
        ("a.csv", "x,y\n1,5,2,5\n", "line 2 has 4 values"),
        ("a.csv", "x,y\n1,2\n1,abc\n", "row 2, 'abc' is not a number"),
        ("a.csv", "x,y\n#DIV/0!,2\n", "'#DIV/0!' is not a number"),
        ("a.csv", "\n", "is empty"),
        ("a.csv", "x,y\n,2\n", "left empty"),
        ("a.csv", "x,y\nnan,2\n", "'nan' is not a number"),
        ("a.csv", "x,y,score\n1,2,0.5\n3,4,(0.5)\n", "row 2, the score"),
        ("a.csv", "x,y\n1e300,2\n", "past the limit"),
        ("a.csv", "x\0,\0y\0", "not plain text"),
        ("a.box", "1 2\n", "width, height"),
        ("a.box", "1 2 3 3\n1 2 3", "line 2 has 3 values"),
        ("a.star", "", "not a STAR file"),
        ("a.star", "data_\nloop_\n_rlnMicrographCoordinates\nb.star\n", "give their folder"),
    ],
)
def test_what_is_unclear_is_refused_by_name(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path, name, text)


def test_one_micrograph_of_a_table(tmp_path):
    text = "image_name,x,y,score\nm.1,1,2,0.5\nC:\\data\\m.2.MRC,3,4,-1\nm.1,5,6,2\n"
    assert read(tmp_path, "a.csv", text, "m.1").scores.tolist() == [0.5, 2]
    assert read(tmp_path, "a.csv", text, "m.2").xy.tolist() == [[3, 4]]
    with pytest.raises(InputError, match="lists 2 micrographs"):
        read(tmp_path, "a.csv", text)
    with pytest.raises(InputError, match="no coordinates for m,"):
        read(tmp_path, "a.csv", text, "m")


def test_limits(tmp_path):
    with pytest.raises(InputError, match="more than 5,000,000 lines"):
        read(tmp_path, "a.csv", "\n" * (MAX_TABLE_LINES + 1))
    with pytest.raises(InputError, match="line of more than"):
        read(tmp_path, "a.star", "data_\n" + "' " * 20_000)
    os.truncate(tmp_path / "a.csv", MAX_TABLE_BYTES + 1)
    with pytest.raises(InputError, match="limit for a table is 256 MiB"):
        read_coordinates(tmp_path / "a.csv")
    os.mkfifo(tmp_path / "pipe.csv")
    with pytest.raises(InputError, match="is not a file"):
        read_coordinates(tmp_path / "pipe.csv")


@pytest.mark.parametrize(
    ("name", "count", "first", "scored"),
    [
        ("box/ActLifeact_04203.cbox", 737, (166.407, 2807.273), True),
        ("box/Falcon_2012_06_12-14_33_35_0.box", 719, (2979, 3975), True),
        ("box/TcdA1-0155_frames.box", 124, (128.5, 3900), False),
        ("box/rawu048b.box", 35, (1010, 453), False),
        ("star/Ucsf_stack_1142_DW_autopick.star", 45, (839.125, 19.979), True),
        ("star/sample.star", 629, (3752, 693), False),
        ("star/sample2.star", 2, (4857, 425), False),
        ("xmipp-pos/automatically_selected_auto.pos", 54, (820, 1756), False),
    ],
)
def test_files_of_other_programs(shared_data, name, count, first, scored):
    found = read_coordinates(shared_data / "formats" / "em" / name)
    assert (len(found.xy), found.scores is not None) == (count, scored)
    assert found.xy[0] == pytest.approx(first, abs=1e-3)


@pytest.mark.parametrize(
    ("format", "suffix", "tolerance"),
    [("star", "star", 0.006), ("box", "box", 0.5), ("topaz", "txt", 0.5)],
)
@given(
    xy=arrays(float, st.tuples(st.integers(0, 4), st.just(2)), elements=st.floats(0, 12_000)),
    diameter=st.floats(6, 500),
    name=st.sampled_from(["a", "a b", "100%d", '#"x"', "a,b;c", "007"]),
)
def test_what_is_written_reads_back(tmp_path, format, suffix, tolerance, xy, diameter, name):
    path, scores = tmp_path / f"a.{suffix}", np.linspace(1, 0, len(xy))
    write_coordinates(
        path, xy, scores, format=format, micrograph=name, diameter_px=diameter, durable=False
    )
    found = read_coordinates(path, name)
    assert found.xy == pytest.approx(xy, abs=tolerance)
    if format != "box" and len(xy):
        assert found.scores == pytest.approx(scores, abs=1e-4)


SPLINTERS = st.sampled_from(
    [*" \t\n\r,;\"'#-.e|/\\²", "data_", "loop_\n", "_xcoor ", "_Width 1\n", "x", "inf", "9" * 400]
)


@settings(max_examples=400)
@given(
    st.sampled_from(SAME_POINTS),
    st.lists(st.tuples(st.integers(0, 120), st.integers(0, 8), SPLINTERS | st.text(max_size=2))),
)
def test_damaged_files_give_points_or_a_message(tmp_path, sample, edits):
    name, text = sample
    for start, length, splinter in edits[:4]:
        text = text[:start] + splinter + text[start + length :]
    with contextlib.suppress(InputError):
        found = read(tmp_path, name, text)
        assert found.xy.shape[1:] == (2,)
        assert np.isfinite(found.xy).all()
        assert found.scores is None or len(found.scores) == len(found.xy)
