"""Dying processes, and a system that fails for a while."""

import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from support.daemon import LIVEPICK, wait_for
from support.prerequisites import unavailable
from support.soak import soak
from support.specimen import SIZE, micrograph, star_positions, tiny

from livepick.errors import RefusedError


def test_report_10_kills_at_random_moments_lose_and_double_nothing(tmp_path):
    assert soak(tmp_path, kills=6).acknowledged


def test_report_11_a_dead_worker_is_replaced_and_every_file_is_accounted_for(daemon):
    daemon.deliver("0.mrc", tiny())
    daemon.wait(done=1)
    daemon.kill_children("worker")  # idle
    daemon.deliver("1.mrc", tiny())
    daemon.wait(done=2)

    daemon.children()[0].suspend()
    for number in (2, 3):
        daemon.deliver(f"{number}.mrc", tiny())
    daemon.wait(done=2, waiting=2)
    daemon.kill_children("worker")  # busy
    daemon.wait(done=4, failed=0)


def test_a_correction_outlives_the_process_that_keeps_its_image(daemon):
    daemon.deliver("x.mrc", micrograph())
    daemon.wait(done=1)
    shown = daemon.client.pick("x.mrc")
    daemon.client.preview("x.mrc")
    (errands,) = daemon.children("errands")
    errands.suspend()
    threading.Timer(0.3, errands.kill).start()
    assert daemon.client.correct(shown, add=[(5, 5)]).revision == 2


def test_a_job_past_its_time_limit_fails_alone(make_daemon):
    daemon = make_daemon(*SIZE, "--job-timeout", 6).start()
    wait_for(daemon.children)[0].suspend()
    daemon.deliver("hangs.mrc", tiny())
    daemon.wait(failed=1)
    assert "job_timeout" in daemon.files()["hangs.mrc"].reason
    daemon.deliver("next.mrc", tiny())
    daemon.wait(done=1)
    daemon.restart(*SIZE).wait(done=2)


def test_report_09_thousands_of_files_with_128_handles(make_daemon, program):
    daemon = make_daemon(prefix=[program("prlimit"), "--nofile=128"])
    content = daemon.deliver("0.mrc", tiny()).read_bytes()
    for number in range(1, 2000):
        (daemon.folder / f"{number}.mrc").write_bytes(content)
    daemon.start().wait(done=2000, failed=0)


@pytest.fixture
def small_disk(tmp_path):
    (out := tmp_path / "out").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", out]).returncode:
        unavailable("needs the right to mount a tmpfs")
    yield out
    subprocess.run(["umount", "--lazy", out], check=True)


def test_a_full_disk_holds_work_up_and_loses_none(small_disk, daemon):
    daemon.deliver("0.mrc", micrograph())
    daemon.wait(done=1)
    shown = daemon.client.pick("0.mrc")
    with suppress(OSError):
        (small_disk / "filler").write_bytes(bytes(9 * 2**20))
    daemon.deliver("1.mrc", micrograph(1))
    wait_for(lambda: not daemon.client.status().healthy)
    with pytest.raises(RefusedError) as refused:
        daemon.client.correct(shown, add=[(5, 5)])
    assert refused.value.code == "storage"
    assert daemon.client.pick("0.mrc") == shown

    (small_disk / "filler").unlink()
    daemon.wait(done=2, failed=0, healthy=True, corrections=0)
    daemon.client.correct(shown, add=[(5, 5)])
    assert len(star_positions(daemon.out, "0")) >= len(shown.picks)


def test_a_read_only_out_is_one_clear_line(small_disk, tmp_path):
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    (tmp_path / "in").mkdir()
    command = [*LIVEPICK, "watch", tmp_path / "in", "--out", small_disk, *map(str, SIZE)]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert run.returncode == 1
    assert run.stderr.count("\n") == 1
    assert f"{small_disk}" in run.stderr
    assert "Read-only" in run.stderr


def test_report_34_a_clock_that_jumps_neither_ends_nor_prolongs_a_wait(make_daemon, tmp_path):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if library is None:
        unavailable("needs libfaketime")
    clock = tmp_path / "clock"

    def jump(offset):
        clock.with_name("next").write_text(offset)
        clock.with_name("next").replace(clock)

    jump("+0")
    faked = ["FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1", "NO_FAKE_STAT=1"]
    prefix = ["env", f"LD_PRELOAD={library}", f"FAKETIME_TIMESTAMP_FILE={clock}", *faked]
    daemon = make_daemon(*SIZE, "--no-file-events", "--rescan-interval", 0.1, prefix=prefix).start()
    whole = daemon.deliver("0.mrc", tiny()).read_bytes()
    (daemon.folder / "half.mrc").write_bytes(whole[:3000])
    for number, offset in enumerate(("+400d", "-400d"), 1):
        daemon.wait(done=number, waiting=1)
        jump(offset)
        daemon.deliver(f"{number}.mrc", tiny())
    (daemon.folder / "half.mrc").write_bytes(whole)
    daemon.wait(done=4, healthy=True)
    assert not daemon.events("failed")
    times = [event.time for event in daemon.events("picks")]
    assert times[1] - times[2] > 700 * 86400
