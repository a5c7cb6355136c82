import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.daemon import deliver, livepick
from support.specimen import SIZE, specimen

from livepick.jobs.evaluation import plan_learning_curve
from livepick.picking.precision import Curve, match_by_score


@pytest.fixture
def files(tmp_path):
    """Four particles. By score the picks are right, wrong, right, and a repeat of the first."""
    texts = {
        "labels/a.csv": "x,y\n100,100\n200,100\n300,100\n",
        "labels/b.csv": "x,y\n100,100\n",
        "labels/never-picked.csv": "x,y\n100,100\n",
        "picks/a.tsv": "x y score\n101 100 0.9\n500 500 0.8\n100 104 0.1\n",
        "picks/b.tsv": "x y score\n100 109 0.7\n",
        "_$boxes$/a.box": "290 90 20 20\n",
        "_$boxes$/b.box": "",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def evaluate(folder, *arguments):
    return livepick("evaluate", "--coords", "labels", *arguments, cwd=folder)


def test_figures_worked_out_on_paper(files):
    done = evaluate(files, "--picks", "picks", "--diameter", 40, "--pixel-size", 2, "--json")
    (figures,) = json.loads(done.stdout)
    assert figures == pytest.approx(
        {"name": "picks", "micrographs": 2, "particles": 4, "picks": 4}
        | dict.fromkeys(["precision", "recall", "f1", "tpr", "fpr"], 0.5)
        | {"average_precision": (1 + 2 / 3) / 4, "best_f1": 4 / 7, "at_score": 0.7}
    )
    assert "Left out 1 without picks, such as never-picked" in done.stderr


def test_a_lowest_score_moves_along_the_curve(files):
    done = evaluate(files, "--picks", "picks", "--diameter-px", 20, "--min-score", 0.7, "--json")
    assert json.loads(done.stdout)[0]["f1"] == pytest.approx(4 / 7)


def test_table_and_plot_of_two_pickers(files):
    both = "--picks", "picks", "--picks", "_$boxes$"
    done = evaluate(files, *both, "--diameter-px", 20, "--plot", "curve.svg")
    assert done.stdout.splitlines()[2].split() == [
        "_$boxes$", "2", "4", "1", "1.000", "0.250", "0.400", "-", "0.250", "0.000", "-", "-"
    ]  # fmt: skip
    assert "picks: F1 0.500, AP 0.417" in (files / "curve.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--diameter-px", 20], "either --picks"),
        (["--picks", "picks", "--diameter", 20], "give --pixel-size"),
        (["--picks", "picks", "--plot", "x.doc"], "must end in"),
    ],
)
def test_mistakes_are_named(files, arguments, cause):
    done = evaluate(files, *arguments)
    assert done.returncode
    assert cause in done.stderr


def test_learning_curve_of_both_methods(tmp_path):
    (tmp_path / "labels").mkdir()
    for seed in range(3):
        pixels, truth = specimen(seed)
        deliver(tmp_path / "raw", f"{seed}.mrc", pixels)
        np.savetxt(tmp_path / "labels" / f"{seed}.txt", truth)
    done = evaluate(tmp_path, "raw", *SIZE, "--json", "--plot", "curve.png")
    points = json.loads(done.stdout)
    assert [(point["name"], point["trained_on"]) for point in points] == [
        (method, count) for method in ("harmonic", "cascade") for count in range(3)
    ]
    assert all(point["particles"] == len(truth) and point["f1"] > 0.8 for point in points)
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_plan_leaves_micrographs_to_test_on():
    assert plan_learning_curve(2) == [0, 1]
    assert plan_learning_curve(82) == [0, 1, 2, 3, 5, 8, 11, 17, 26, 38, 58, 70]


@given(st.integers(0, 1000))
def test_the_curve_is_what_each_threshold_would_give(seed):
    rng = np.random.default_rng(seed)
    picks, truth = rng.uniform(0, 100, (2, 30, 2))
    scores = rng.integers(8, size=30) / 8
    curve = Curve.of([scores], [match_by_score(picks, scores, truth, 10)], len(truth))
    for threshold in np.unique(scores):
        kept = scores >= threshold
        right = match_by_score(picks[kept], scores[kept], truth, 10).sum()
        assert curve.at(threshold) == pytest.approx((right / kept.sum(), right / len(truth)))
