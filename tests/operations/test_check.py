import os
import shutil
import socket

import numpy as np
import pytest
from click.testing import CliRunner
from support.cluster import Cluster
from support.daemon import Daemon, deliver, livepick
from support.samples import NUCLEI, PARTICLES, SHAPE, micrograph, movie, write_stack

from livepick.cli.check import command
from livepick.service.preflight.host import check_disk


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def check(folder, tmp_path):
    """Gives the lines of each level, having seen that the exit code agrees with them."""

    def run(*options, out=tmp_path / "out"):
        arguments = [folder, "--out", out, *options]
        done = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
        said = {
            level: "\n".join(line for line in done.output.splitlines() if line.startswith(level))
            for level in ("ok", "warning", "problem")
        }
        assert done.exit_code == bool(said["problem"])
        return said

    return run


def state_of(folder):
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def test_it_says_what_is_picked_and_ignored_and_writes_nothing(folder, tmp_path):
    for name in ("a/1.mrc", "a/2.mrc", "Atlas_1.mrc"):
        deliver(folder, name, micrograph(), pixel_size=2)
    deliver(folder, "movie.mrc", movie(), pixel_size=0.8)
    (folder / "bad.mrc").write_bytes(b"not an image" * 200)
    before = state_of(tmp_path)
    done = livepick("check", folder, "--out", tmp_path / "out", "--diameter", 48, "--bin", 2)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    for text in (
        "4 exposures would be taken",
        "1 like Atlas_1.mrc: atlas",
        "2 of 4 sampled: 320×256 micrograph, 2 Å per pixel from the header; particles span 24 px",
        "movie of 6 frames, 1.6 Å per pixel from the header (in the sum); particles span 30 px",
        "bad.mrc: not an MRC image",
        "room for the results of about",
        "Ready: 0 problem(s)",
    ):
        assert text in done.stdout
    assert state_of(tmp_path) == before


def test_an_empty_folder_is_ready_with_a_warning(check):
    said = check(*PARTICLES)
    assert "holds no exposure yet" in said["warning"]
    assert not said["problem"]


def test_a_diameter_in_angstroms_needs_a_pixel_size(check, folder):
    for name in ("1.mrc", "2.mrc"):
        deliver(folder, name, micrograph())
    assert "1.mrc (and 1 more): no pixel size" in check("--diameter", 48)["problem"]


def test_a_folder_of_nothing_but_damaged_files_is_a_problem(check, folder):
    (folder / "bad.mrc").write_bytes(b"not an image" * 200)
    assert "none of 1 sampled" in check(*PARTICLES)["problem"]


def test_report_13_a_gain_of_the_wrong_shape_is_found_before_the_night(check, folder, tmp_path):
    deliver(folder, "movie.mrc", movie())
    gain = deliver(tmp_path, "gain.mrc", np.ones((SHAPE[0], 100), np.float32))
    assert "the gain is 100×256" in check(*PARTICLES, "--gain", gain)["problem"]


@pytest.mark.parametrize("flag", ["--gain", "--defects", "--model"])
def test_a_missing_file_is_named_though_the_folder_is_empty(check, tmp_path, flag):
    assert "absent.mrc" in check(*PARTICLES, flag, tmp_path / "absent.mrc")["problem"]


def test_stacks_are_checked_by_their_voxel_size(check, folder):
    write_stack(folder / "cells.ome.tif")
    said = check(*NUCLEI)
    assert "voxels of 1×0.5×0.5 µm" in said["ok"]
    assert "cells.ome.tif: 3 nuclei" in said["ok"]
    assert "too few to fit" in check("--diameter-um", 0.5)["problem"]


def test_settings_that_watch_would_refuse(check, folder, tmp_path):
    assert "give the particle size" in check()["problem"]
    assert "inside the watched folder" in check(*PARTICLES, out=folder / "out")["problem"]
    (tmp_path / "file").touch()
    assert "file is not a folder" in check(*PARTICLES, out=tmp_path / "file/out")["problem"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = check(*PARTICLES, "--metrics-port", taken.getsockname()[1])
    assert "metrics_port" in said["problem"]
    folder.rmdir()
    assert "in: is not a folder" in check(*PARTICLES)["problem"]


def test_an_out_in_use_is_a_problem_and_a_stopped_one_is_resumed(check, tmp_path):
    with Daemon(tmp_path, *PARTICLES) as daemon:
        daemon.deliver("1.mrc", micrograph())
        daemon.wait(done=1)
        assert "another livepick is using" in check()["problem"]
    daemon.deliver("2.mrc", micrograph())
    before = state_of(daemon.out)
    said = check()
    assert "particles span 24 px" in said["ok"]
    assert "would be resumed" in said["ok"]
    assert state_of(daemon.out) == before


def test_the_disk_must_hold_the_backlog_and_should_hold_a_night(tmp_path):
    a_thousandth = shutil.disk_usage(tmp_path).free / 1000
    assert check_disk(tmp_path, 2000, a_thousandth).level == "problem"
    assert check_disk(tmp_path, 500, a_thousandth).level == "warning"
    assert check_disk(tmp_path, 500, 1).level == "ok"


def test_a_scheduler_that_is_not_running_is_a_problem(check, tmp_path):
    assert "out of reach" in check(*PARTICLES, *Cluster(tmp_path).options)["problem"]


def test_nothing_is_submitted_to_slurm(check, tmp_path, monkeypatch):
    sbatch = tmp_path / "sbatch"
    sbatch.write_text(f"#!/bin/sh\ntouch {tmp_path}/submitted\n")
    sbatch.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert "sbatch is there" in check(*PARTICLES, "--cluster", "slurm")["ok"]
    assert {path.name for path in tmp_path.iterdir()} == {"in", "sbatch"}
