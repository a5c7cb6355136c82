"""Health, readiness, systemd's notifications and JSON logs, of one real daemon."""

import json
import socket
from datetime import datetime

import pytest
from support.daemon import Daemon, wait_for
from support.samples import PARTICLES, fetch, micrograph, monitoring_url

from livepick.service.monitoring import notify_systemd


@pytest.fixture
def systemd():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.settimeout(60)
        yield listener


def test_health_turns_bad_while_the_folder_is_away(tmp_path):
    with Daemon(tmp_path, *PARTICLES, "--rescan-interval", 0.1) as daemon:

        def statuses():
            return {fetch(monitoring_url(daemon, path))[0] for path in ("/healthz", "/readyz?x")}

        wait_for(lambda: statuses() == {200})
        assert fetch(monitoring_url(daemon, "/other"))[0] == 404
        daemon.folder.rename(tmp_path / "away")
        wait_for(lambda: statuses() == {503})
        assert str(tmp_path) not in fetch(monitoring_url(daemon, "/healthz"))[1]
        assert "\nlivepick_healthy 0.0\n" in fetch(monitoring_url(daemon))[1]
        (tmp_path / "away").rename(daemon.folder)
        wait_for(lambda: statuses() == {200})
        assert "\nlivepick_healthy 1.0\n" in fetch(monitoring_url(daemon))[1]


def test_systemd_hears_ready_then_the_watchdog_then_stopping(tmp_path, systemd, monkeypatch):
    systemd.bind(str(tmp_path / "notify"))
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    heard = iter(lambda: systemd.recv(100), None)
    with Daemon(tmp_path, *PARTICLES) as daemon:
        assert b"READY=1" in heard
        assert (daemon.out / "connection.json").exists()
        assert [next(heard), next(heard)] == [b"WATCHDOG=1"] * 2
        assert daemon.stop() == 0
        assert b"STOPPING=1" in heard


def test_a_socket_in_the_abstract_namespace_is_notified_too(systemd, monkeypatch):
    systemd.bind("")  # the system chooses a free name
    monkeypatch.setenv("NOTIFY_SOCKET", "@" + systemd.getsockname()[1:].decode())
    notify_systemd("READY=1")
    assert systemd.recv(100) == b"READY=1"


def test_json_logs_are_one_object_a_line_and_hold_no_secret(tmp_path):
    name = 'a "quoted" Å.mrc'
    with Daemon(tmp_path, *PARTICLES, "--log-format", "json") as daemon:
        daemon.deliver(name, micrograph())
        (daemon.folder / "bad.mrc").write_bytes(b"not an image" * 200)
        daemon.wait(done=1, failed=1)
    lines = [json.loads(line) for line in daemon.log.splitlines()]
    assert all(datetime.fromisoformat(line["time"]).tzinfo and line["message"] for line in lines)
    events = {(e["type"], e["name"], line["level"]) for line in lines if (e := line.get("event"))}
    assert events == {("picks", name, "info"), ("failed", "bad.mrc", "warning")}
    connection = json.loads((daemon.out / "connection.json").read_text())
    assert connection["console_url"].partition("token=")[2] not in daemon.log
