"""How files come, change and go."""

import io
import os
import shutil
import subprocess

import mrcfile
import numpy as np
import pytest
import tifffile
from support.daemon import deliver, wait_for
from support.specimen import SIZE, f1, micrograph, positions, specimen, star_positions, tiny

POLLING = (*SIZE, "--no-file-events", "--rescan-interval", 0.1)


@pytest.fixture
def whole(tmp_path):
    return deliver(tmp_path, "whole.mrc", micrograph()).read_bytes()


def wait_for_reason(daemon, name, words):
    wait_for(lambda: words in getattr(daemon.files("waiting").get(name), "reason", ""))


def test_files_are_picked_published_and_written(make_daemon):
    daemon = make_daemon(*SIZE, "--overlays", "--also-write", "box")
    daemon.deliver("before.mrc", micrograph(0))
    daemon.start().deliver("a/b/after.mrc", micrograph(1))
    daemon.wait(done=2)

    events = daemon.events()
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    assert {(e.name, e.cause, e.model_version) for e in events if e.type == "picks"} == {
        ("before.mrc", "new", 0),
        ("a/b/after.mrc", "new", 0),
    }
    written = star_positions(daemon.out, "a/b/after")
    assert f1(written, specimen(1)[1]) > 0.8
    np.testing.assert_allclose(written, positions(daemon.client.pick("a/b/after.mrc")), atol=0.01)
    assert (daemon.out / "picks/a/b/after.box").exists()
    wait_for((daemon.out / "overlays/a/b/after.jpg").exists)
    assert (daemon.out / "connection.json").stat().st_mode & 0o777 == 0o600
    assert daemon.stop() == 0
    assert "a/b/after" in (daemon.out / "autopick.star").read_text()
    assert {p.name for p in daemon.folder.rglob("*")} == {"before.mrc", "a", "b", "after.mrc"}


def test_report_02_a_corrupt_first_file_is_named_and_retried_when_it_changes(daemon):
    (daemon.folder / "0001.mrc").write_bytes(np.random.default_rng(0).bytes(50_000))
    daemon.deliver("0002.mrc", micrograph())
    daemon.wait(done=1, failed=1)
    assert "0001.mrc" in daemon.events("failed")[0].reason

    daemon.deliver("0001.mrc", micrograph(1))
    daemon.wait(done=2, failed=0)


def test_report_04_a_missing_file_fails_alone_and_is_taken_when_it_returns(daemon, whole, tmp_path):
    (daemon.folder / "dangling.mrc").symlink_to(tmp_path / "later.mrc")
    (daemon.folder / "queued.mrc").write_bytes(whole[:5000])
    wait_for_reason(daemon, "queued.mrc", "queued.mrc")
    (daemon.folder / "queued.mrc").unlink()
    daemon.deliver("good.mrc", micrograph())
    daemon.wait(done=1, failed=2)

    (tmp_path / "later.mrc").write_bytes(whole)
    (daemon.folder / "queued.mrc").write_bytes(whole)
    daemon.wait(done=3, failed=0)


def test_report_06_an_empty_result_is_published_and_written(daemon):
    daemon.deliver("flat.mrc", np.full((384, 512), 7, np.float32))
    daemon.wait(done=1)
    assert [(event.name, event.count) for event in daemon.events("picks")] == [("flat.mrc", 0)]
    assert len(star_positions(daemon.out, "flat")) == 0


def test_report_07_a_short_file_waits_then_fails_then_gives_one_result(make_daemon, whole):
    daemon = make_daemon(*SIZE, "--quiet-time", 0.5).start()
    (daemon.folder / "x.mrc").write_bytes(whole[:-267])
    daemon.wait(failed=1)
    with (daemon.folder / "x.mrc").open("ab") as file:
        file.write(whole[-267:])
    daemon.wait(done=1, failed=0)
    assert len(daemon.events("picks")) == 1


@pytest.mark.parametrize("options", [SIZE, POLLING], ids=["events", "polling"])
def test_pausing_and_preallocating_writers_are_waited_for(make_daemon, whole, options):
    daemon, half = make_daemon(*options).start(), len(whole) // 2
    with (
        (daemon.folder / "paused.mrc").open("wb", buffering=0) as paused,
        (daemon.folder / "preallocated.mrc").open("wb", buffering=0) as preallocated,
    ):
        preallocated.truncate(len(whole))
        for file in (paused, preallocated):
            file.write(whole[:half])
        wait_for_reason(daemon, "paused.mrc", "bytes")
        wait_for_reason(daemon, "preallocated.mrc", "zero")
        for file in (paused, preallocated):
            file.write(whole[half:])
        daemon.wait(done=2)
    first, second = daemon.events("picks", "failed")
    assert first.count == second.count > 0


def test_a_preallocated_file_that_is_filled_very_late_loses_its_flag(make_daemon, whole):
    daemon = make_daemon(*POLLING, "--quiet-time", 0.3).start()
    (daemon.folder / "x.mrc").write_bytes(whole[:5000].ljust(len(whole), b"\0"))
    daemon.wait(done=1)
    assert "all zero" in daemon.client.pick("x.mrc").flags[0]
    with (daemon.folder / "x.mrc").open("r+b") as file:
        file.write(whole)
    wait_for(lambda: daemon.files()["x.mrc"].revision > 1)
    assert not daemon.client.pick("x.mrc").flags
    assert f1(star_positions(daemon.out, "x"), specimen()[1]) > 0.8


def test_a_tiff_movie_is_not_taken_for_its_first_frames(daemon):
    frames = np.random.default_rng(0).poisson(5, (4, 96, 128)).astype(np.uint8)
    with (daemon.folder / "movie.tif").open("w+b") as file, tifffile.TiffWriter(file) as movie:
        for number, frame in enumerate(frames, 1):
            movie.write(frame, compression="lzw", metadata=None)
            file.flush()
            wait_for_reason(daemon, "movie.tif", f"follow the first {number}")
    daemon.wait(done=1)
    assert daemon.client.pick("movie.tif").frames == 4
    assert len(daemon.events("picks")) == 1


def test_tiff_movies_found_at_rest_confirm_each_other(make_daemon):
    daemon = make_daemon(*POLLING)
    frames = np.random.default_rng(0).poisson(5, (4, 96, 128)).astype(np.uint8)
    for name, count in (("a.tif", 4), ("b.tif", 4), ("short.tif", 2)):
        content = io.BytesIO()
        tifffile.imwrite(content, frames[:count], metadata=None, photometric="minisblack")
        (daemon.folder / name).write_bytes(content.getvalue())
    daemon.start().wait(done=2, waiting=1)
    assert list(daemon.files("waiting")) == ["short.tif"]


def test_a_replaced_file_is_picked_again_and_a_touched_one_is_not(make_daemon):
    daemon = make_daemon(*POLLING).start()
    path = daemon.deliver("x.mrc", micrograph(0))
    daemon.wait(done=1)
    os.utime(path, (1e9, 1e9))
    path.chmod(0o640)
    daemon.deliver("marker.mrc", tiny())
    daemon.wait(done=2, stale=0)

    with mrcfile.mmap(path, "r+") as mrc:
        mrc.data[:] = micrograph(1)
    path.touch()
    wait_for(lambda: daemon.files()["x.mrc"].revision > 1)
    daemon.wait(done=2)
    causes = [event.cause for event in daemon.events("picks") if event.name == "x.mrc"]
    assert causes == ["new", "replaced"]
    assert f1(star_positions(daemon.out, "x"), specimen(1)[1]) > 0.8

    path.write_bytes(b"not an image " * 1000)
    daemon.wait(done=1, failed=1)
    assert not (daemon.out / "picks/x_autopick.star").exists()
    assert (daemon.out / "superseded/picks/x_autopick.star").exists()


def test_report_34_rsync_with_times_in_1980_and_the_future(daemon, tmp_path, program):
    for name, when in (("a/old.mrc", 315532800), ("a/future.mrc", 4e9)):
        os.utime(deliver(tmp_path / "scope", name, micrograph()), (when, when))
    command = [program("rsync"), "-rt", "--delay-updates", f"{tmp_path}/scope/", daemon.folder]
    subprocess.run(command, check=True)
    daemon.wait(done=2, ignored=0)
    assert len(daemon.events("picks")) == 2


def test_report_30_rescans_find_files_without_any_events(make_daemon):
    daemon = make_daemon(*POLLING).start()
    for done, name in enumerate(("1.mrc", "new/folder/2.mrc", "new/folder/3.mrc"), 1):
        daemon.deliver(name, tiny())
        daemon.wait(done=done)


def test_report_31_a_share_that_was_away_is_caught_up_with(make_daemon, tmp_path):
    daemon, away = make_daemon(*SIZE, "--rescan-interval", 0.1).start(), tmp_path / "away"
    daemon.deliver("a/1.mrc", tiny(1))
    daemon.wait(done=1, healthy=True)
    daemon.folder.rename(away)
    assert "unreachable" in daemon.wait(healthy=False).notices[0]
    deliver(away, "a/2.mrc", tiny(2))
    daemon.restart().wait(done=1, failed=0, healthy=False)
    away.rename(daemon.folder)
    daemon.wait(done=2, healthy=True, stale=0)
    assert [event.name for event in daemon.events("picks")] == ["a/1.mrc", "a/2.mrc"]


def test_report_32_an_empty_mount_point_repeats_and_deletes_nothing(make_daemon, tmp_path, whole):
    daemon, away = make_daemon(*POLLING).start(), tmp_path / "away"
    daemon.deliver("a/1.mrc", tiny(1))
    (daemon.folder / "a/2.mrc").write_bytes(whole[:5000])
    wait_for_reason(daemon, "a/2.mrc", "bytes")
    daemon.wait(done=1, waiting=1, healthy=True)
    daemon.folder.rename(away)
    daemon.folder.mkdir()
    wait_for(lambda: "mounted" in " ".join(daemon.client.status().notices))
    wait_for_reason(daemon, "a/2.mrc", "unreachable")
    assert (daemon.out / "picks/a/1_autopick.star").exists()

    (away / "a/2.mrc").write_bytes(whole)
    shutil.copytree(away, tmp_path / "remounted")
    (tmp_path / "remounted").rename(daemon.folder)
    daemon.wait(done=2, healthy=True, stale=0)
    assert [event.name for event in daemon.events("picks", "failed")] == ["a/1.mrc", "a/2.mrc"]


def test_a_new_arrival_goes_ahead_of_the_backlog(make_daemon):
    daemon = make_daemon()
    for number in range(300):
        daemon.deliver(f"old_{number:02}.mrc", tiny(number))
    daemon.start()
    (worker := wait_for(daemon.children)[0]).suspend()
    wait_for(lambda: len(daemon.files()) == 300)
    daemon.deliver("zz_new.mrc", tiny())
    wait_for(lambda: len(daemon.files()) == 301)
    settled = daemon.client.status().done
    worker.resume()
    daemon.wait(done=301)
    assert [event.name for event in daemon.events("picks")].index("zz_new.mrc") <= settled + 2
