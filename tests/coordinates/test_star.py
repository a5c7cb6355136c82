import contextlib
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livepick.errors import InputError
from livepick.formats.star import format_loop, read_star

AWKWARD = ["a b.mrc", "'q.mrc", 'say "x" twice', 'ends in "', "#1.mrc", "_x", "data_x", "loop_"]
ONE_LINE = st.text(st.characters(codec="utf-8", exclude_characters="\0\a\n\r"))


def reread(tmp_path, text):
    path = tmp_path / "x.star"
    path.write_text(text, encoding="utf-8")
    return read_star(path)


@given(st.lists(st.tuples(ONE_LINE | st.sampled_from(AWKWARD), ONE_LINE), max_size=5))
def test_any_text_stays_text(tmp_path, rows):
    blocks = reread(tmp_path, format_loop("t", ["_a", "_b"], rows))
    assert blocks == {"t": {"_a": [a for a, _ in rows], "_b": [b for _, b in rows]}}


def test_relion_reads_our_quoting_and_we_read_its(tmp_path, program):
    names = AWKWARD[:3]
    optics = {"OpticsGroupName": "a", "OpticsGroup": 1, "MicrographPixelSize": 1.0}
    optics |= {"Voltage": 300.0, "SphericalAberration": 2.7}
    (tmp_path / "ours.star").write_text(
        format_loop("optics", [f"_rln{label}" for label in optics], [list(optics.values())])
        + format_loop(
            "micrographs", ["_rlnMicrographName", "_rlnOpticsGroup"], [[name, 1] for name in names]
        )
    )
    copy = "--i ours.star --o theirs.star --select rlnOpticsGroup --minval 0"
    subprocess.run([program("relion_star_handler"), *copy.split()], cwd=tmp_path, check=True)
    assert read_star(tmp_path / "theirs.star")["micrographs"]["_rlnMicrographName"] == names


PIECES = [*"\n \t'\"#;\a1", "data_", "data_a\n", "loop_\n", "_a\n", "_b 1\n", "_b\n", "1 2\n"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_gives_columns_or_a_message(tmp_path, text):
    with contextlib.suppress(InputError):
        labels = [label for block in reread(tmp_path, f"data_\n{text}").values() for label in block]
        assert all(
            label.startswith("_") and label in text.replace("\a", "") + text for label in labels
        )


def test_a_line_break_is_refused():
    with pytest.raises(InputError, match="line break"):
        format_loop("t", ["_a"], [["x\ndata_y"]])


def test_pairs_loops_and_comments(tmp_path):
    text = "# c\ndata_general\n_size 4\ndata_rows\nloop_\n_a #1\n_b #2\n1 x#y # c\n\n2 'p q'\n"
    assert reread(tmp_path, text) == {
        "general": {"_size": ["4"]},
        "rows": {"_a": ["1", "2"], "_b": ["x#y", "p q"]},
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2\n", "not a STAR file"),
        ("data_\nloop_\n_a\n_b\n1 2\n3", "line 6 has 1 values for 2 columns"),
        ("data_\nloop_\n_a\n_a\n", "repeats the label"),
        ("data_\n_a 1\ndata_\n_a 2\n", "second block"),
    ],
)
def test_damage_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"x\.star.*{cause}"):
        reread(tmp_path, text)
