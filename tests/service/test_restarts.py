"""Starting, stopping and starting again."""

import asyncio
import json
import logging
import socket
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest
from support.daemon import deliver, livepick, wait_for
from support.specimen import SIZE, micrograph, star_positions, tiny

from livepick.config.settings import Config
from livepick.formats.atomic import PARTIAL_PREFIX
from livepick.service.daemon import running_daemon


def refusal(*arguments):
    run = livepick("watch", *arguments)
    assert run.returncode == 1
    assert len(run.stderr.splitlines()) == 1, run.stderr
    return run.stderr


def test_a_restart_repeats_nothing_and_keeps_its_connection_file(daemon):
    daemon.deliver("1.mrc", micrograph())
    (daemon.folder / "bad.mrc").write_bytes(b"damaged " * 1000)
    daemon.wait(done=1, failed=1)
    connection, before = (daemon.out / "connection.json").read_text(), daemon.events()
    daemon.stop()
    daemon.deliver("2.mrc", micrograph(1))
    daemon.start().wait(done=2, failed=1)
    assert (daemon.out / "connection.json").read_text() == connection
    assert daemon.events()[:-1] == before


def test_a_restart_sees_what_changed_while_the_daemon_was_down(make_daemon):
    daemon = make_daemon(*SIZE, "--exclude", "later*")
    for name in ("same.mrc", "replaced.mrc", "later.mrc"):
        daemon.deliver(name, tiny())
    daemon.start().wait(done=2, ignored=1)
    seen = len(daemon.events())
    daemon.stop()
    daemon.deliver("replaced.mrc", tiny(1))
    daemon.start(*SIZE).wait(done=3, ignored=0)
    causes = {event.name: event.cause for event in daemon.events()[seen:]}
    assert causes == {"replaced.mrc": "replaced", "later.mrc": "new"}


def test_a_file_that_lands_as_the_daemon_stops_causes_no_error(tmp_path, caplog):
    (folder := tmp_path / "in").mkdir()
    config = Config(folder=folder, out=tmp_path / "out", diameter_px=32, workers=1)

    async def stop_on_arrival():
        async with running_daemon(config, print) as daemon:
            await daemon.handover.write_lists()
            await asyncio.to_thread(wait_for, lambda: daemon.watcher.has_scanned)
            deliver(folder, "last.mrc", tiny())
            time.sleep(0.3)  # the watcher reports it while the event loop stands still
        await asyncio.sleep(0.1)

    asyncio.run(stop_on_arrival())
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_what_a_killed_daemon_left_half_done_is_cleared_away(daemon):
    (source := daemon.folder / "x.mrc").touch()
    daemon.wait(waiting=1)
    daemon.kill()
    (daemon.out / "picks").mkdir(exist_ok=True)
    left = [daemon.out / "picks" / name for name in ("x_autopick.star", f"{PARTIAL_PREFIX}0.star")]
    for path in left:
        path.touch()
    source.unlink()
    daemon.start().wait(done=0, failed=1)
    wait_for(lambda: not any(path.exists() for path in left))


def test_changed_settings_redo_results_and_none_stays_mixed_in(daemon):
    daemon.deliver("kept.mrc", micrograph())
    archived = daemon.deliver("archived.mrc", micrograph())
    daemon.wait(done=2)
    archived.unlink()

    daemon.restart("--diameter-px", 40).wait(done=2, stale=0)
    assert [daemon.client.result(name).diameter_px for name in daemon.files()] == [40, 40]
    assert daemon.events()[-1].cause == "settings"

    daemon.restart("--diameter-px", 40, "--pixel-size", 2).wait(done=1, failed=1)
    assert daemon.client.result("kept.mrc").optics.pixel_size == 2
    assert not (daemon.out / "picks/archived_autopick.star").exists()

    daemon.restart("--diameter-px", 40, "--exclude", "kept*").wait(done=1, ignored=1)
    assert len(star_positions(daemon.out, "archived")) > 0


def test_live_settings_outlast_a_restart_until_the_config_changes_them(daemon):
    daemon.client.set_threshold(0.9)
    daemon.client.set_diameter(36)
    daemon.restart().wait(threshold=0.9, diameter_px=36)
    daemon.restart("--diameter-px", 30).wait(threshold=0.9, diameter_px=30)


def test_new_only_skips_the_last_grid_but_not_what_landed_during_a_restart(make_daemon):
    daemon = make_daemon(*SIZE, "--new-only")
    daemon.deliver("last_grid.mrc", tiny())
    daemon.start().deliver("1.mrc", tiny())
    daemon.wait(done=1, ignored=1)
    daemon.stop()
    daemon.deliver("2.mrc", tiny())
    daemon.start().wait(done=2, ignored=1)
    assert "new-only" in daemon.files()["last_grid.mrc"].reason


def test_a_second_daemon_and_a_batch_are_kept_off_the_same_out(daemon):
    assert "another livepick" in refusal(daemon.folder, "--out", daemon.out, *SIZE)
    source = daemon.deliver("x.mrc", tiny())
    assert "belongs to" in livepick("pick", source, "--out", daemon.out, *SIZE).stderr
    daemon.wait(done=1)


def test_another_folder_is_another_sample_but_a_moved_one_is_not(daemon, tmp_path):
    daemon.deliver("x.mrc", tiny())
    daemon.wait(done=1)
    daemon.stop()
    (tmp_path / "other").mkdir()
    assert "use another --out" in refusal(tmp_path / "other", "--out", daemon.out, *SIZE)
    daemon.folder = daemon.folder.rename(tmp_path / "moved")
    daemon.start().deliver("y.mrc", tiny())
    daemon.wait(done=2)
    assert len(daemon.events("picks")) == 2


@pytest.mark.parametrize(
    ("folder", "out", "options", "words"),
    [
        ("in", "in/out", SIZE, "inside the watched folder"),
        ("typo", "out", SIZE, "not a folder"),
        ("in", "out", (), "--diameter-px"),
        ("in", "out", ("--model", "missing.model"), "missing.model"),
    ],
)
def test_an_impossible_start_is_one_line_and_writes_nothing(tmp_path, folder, out, options, words):
    (tmp_path / "in").mkdir()
    assert words in refusal(tmp_path / folder, "--out", tmp_path / out, *options)
    assert [path.name for path in tmp_path.rglob("*")] == ["in"]


def test_a_taken_default_port_falls_back_and_a_taken_configured_one_is_an_error(
    make_daemon, tmp_path
):
    daemons = [make_daemon(root=tmp_path / name, own_ports=False).start() for name in "ab"]
    first, second = (json.loads((d.out / "connection.json").read_text()) for d in daemons)
    assert all(first[key] != second[key] for key in first)
    assert first["control"].startswith("tcp://127.0.0.1:")

    with socket.create_server(("127.0.0.1", 0)) as taken:
        options = "--out", tmp_path / "c", "--control-port", taken.getsockname()[1]
        assert "control_port" in refusal(daemons[0].folder, *SIZE, *options)


def test_a_newer_ledger_and_a_newer_model_are_refused_untouched(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "out").mkdir()
    ledger, model = tmp_path / "out/ledger.sqlite", tmp_path / "new.npz"
    with closing(sqlite3.connect(ledger)) as connection:
        connection.execute("PRAGMA user_version = 99")
    np.savez(model, header=np.frombuffer(b'{"format": 99}', np.uint8))
    before = ledger.read_bytes()
    assert "upgrade livepick" in refusal(tmp_path / "in", "--out", tmp_path / "out", *SIZE)
    assert "upgrade livepick" in refusal(tmp_path / "in", "--out", tmp_path / "o", "--model", model)
    assert ledger.read_bytes() == before
