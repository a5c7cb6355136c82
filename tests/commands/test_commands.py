"""The commands that need no daemon, and the demo."""

import click
import numpy as np
import pytest
from PIL import Image
from support.daemon import deliver, livepick
from support.specimen import SIZE, f1, micrograph, specimen, star_positions, tiny

from livepick.cli import COMMANDS
from livepick.cli import livepick as group

EXPOSURE = "FoilHole_1_Data_2_3_20250108_154915"


@pytest.mark.parametrize("name", COMMANDS.split())
def test_every_command_and_option_has_help(name):
    command = group.get_command(None, name)
    assert command.help
    assert all(option.help for option in command.params if isinstance(option, click.Option))


def test_the_demo_picks_its_micrographs(tmp_path):
    run = livepick("demo", "--count", 2, "--no-browser", "--out", tmp_path)
    assert run.returncode == 0, run.stderr
    assert len(star_positions(tmp_path, "exposure_0002")) > 20


def test_pick_mirrors_the_tree_names_failures_and_goes_on(tmp_path):
    folder, out = tmp_path / "in", tmp_path / "in/results"
    deliver(folder, "a/x.mrc", micrograph(0))
    deliver(folder, "Atlas_1.mrc", tiny())
    deliver(folder, f"{EXPOSURE}.mrc", tiny())
    (folder / f"{EXPOSURE}_Fractions.mrc").write_bytes(b"damaged " * 1000)
    grey = np.interp(micrograph(1), np.percentile(micrograph(1), (0.1, 99.9)), (0, 255))
    Image.fromarray(grey.astype(np.uint8)).save(picture := tmp_path / "y.png")

    for _ in range(2):  # the second run must not take the first one's outputs for inputs
        run = livepick(
            "pick", folder, picture, tmp_path / "gone.mrc", "--out", out, *SIZE, "--overlays"
        )
        assert run.returncode == 1
        assert "in 3 of 5 files" in run.stdout
    assert all(words in run.stderr for words in ("_Fractions.mrc", "gone.mrc", "1: atlas"))
    assert f1(star_positions(out, "a/x"), specimen(0)[1]) > 0.8
    assert f1(star_positions(out, "y"), specimen(1)[1]) > 0.8
    assert Image.open(out / "overlays/a/x.jpg").size == (512, 384)


def test_report_12_a_trained_model_gives_the_same_picks_in_any_order_and_rescales(tmp_path):
    (coords := tmp_path / "coords").mkdir()
    for seed in range(3):
        deliver(tmp_path / "train", f"{seed}.mrc", micrograph(seed), pixel_size=3)
        np.savetxt(coords / f"{seed}.csv", specimen(seed)[1], delimiter=",")
    model = tmp_path / "picker.model"
    run = livepick(
        "train", tmp_path / "train", "--coords", coords, "--out", model, "--diameter", 96
    )
    assert "Cross-validated" in run.stdout, run.stderr

    files = [deliver(tmp_path, f"{seed}.mrc", micrograph(seed)) for seed in (7, 8)]
    finer = np.kron(micrograph(7), np.ones((2, 2), np.float32))
    files.append(deliver(tmp_path, "finer.mrc", finer, pixel_size=1.5))
    for out, order in (("a", files), ("b", files[::-1])):
        assert livepick("pick", *order, "--model", model, "--out", tmp_path / out).returncode == 0
    picks = star_positions(tmp_path / "a", "7")
    np.testing.assert_array_equal(picks, star_positions(tmp_path / "b", "7"))
    assert f1(picks, specimen(7)[1]) > 0.85
    assert f1(star_positions(tmp_path / "a", "finer") / 2, specimen(7)[1]) > 0.85


def test_train_refuses_coordinates_of_another_binning(tmp_path):
    source = deliver(tmp_path, "x.mrc", micrograph())
    np.savetxt(tmp_path / "x.csv", 2 * specimen()[1], delimiter=",")
    run = livepick("train", source, "--coords", tmp_path, "--out", tmp_path / "m", *SIZE)
    assert (run.returncode, "another binning" in run.stderr) == (1, True)


def test_a_file_that_is_no_model_is_named(tmp_path):
    source = deliver(tmp_path, "x.mrc", tiny())
    run = livepick("pick", source, "--model", source, "--out", tmp_path / "out")
    assert run.stderr.startswith(f"Error: {source}: is not a livepick model")


def test_a_header_that_claims_terabytes_is_refused_under_a_memory_cap(tmp_path, program):
    source = deliver(tmp_path, "x.mrc", tiny())
    with source.open("r+b") as file:
        file.write(np.array([60_000, 60_000, 500], "<i4").tobytes())
    cap = [program("prlimit"), f"--as={2 * 2**30}"]
    run = livepick("pick", source, "--out", tmp_path / "out", *SIZE, prefix=cap)
    assert run.stderr.startswith(f"Failed: {source}")
    assert "Memory" not in run.stderr
