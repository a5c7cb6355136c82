"""Keys, and clients that are late, slow, busy or far away."""

import json
import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import zmq
from support.daemon import LIVEPICK, deliver, livepick, wait_for
from support.prerequisites import unavailable
from support.specimen import SIZE, micrograph, tiny

from livepick import Client
from livepick.client.link import Link
from livepick.errors import NoAnswerError, RefusedError


def hears(daemon, *subscribers):
    """Which of the raw subscribers get an event that the first of them gets."""
    for subscriber in subscribers:
        while subscriber.poll(0):
            subscriber.recv()
    wait_for(lambda: daemon.client.pin(False) and subscribers[0].poll(100))
    return [bool(subscriber.poll(500)) for subscriber in subscribers]


def test_a_key_that_is_not_invited_gets_nothing(daemon):
    public, secret = (key.decode() for key in zmq.curve_keypair())
    owner = daemon.client.connection
    stranger = owner.model_copy(update={"public_key": public, "secret_key": secret})
    with Client(stranger) as client, pytest.raises(RefusedError, match="not invited"):
        client.status()
    links = Link(owner), Link(stranger)
    with zmq.Context() as context, context.socket(zmq.SUB) as plain:
        plain.subscribe(b"")
        plain.connect(owner.events)
        assert hears(daemon, *(link.subscribe() for link in links), plain) == [True, False, False]
    for link in links:
        link.close()


def test_rights_and_revoking_an_open_connection(daemon, tmp_path):
    daemon.deliver("x.mrc", micrograph())
    daemon.wait(done=1)
    assert livepick("invite", "guest", daemon.out, "--read-only", cwd=tmp_path).returncode == 0
    assert (tmp_path / "guest.json").stat().st_mode & 0o777 == 0o600
    with (
        Client(tmp_path / "guest.json") as guest,
        Client(daemon.client.invite("colleague")) as other,
    ):
        shown = guest.pick("x.mrc")
        for forbidden in (
            lambda: guest.correct(shown, add=[(5, 5)]),
            lambda: guest.reset(),
            lambda: other.invite("friend"),
        ):
            with pytest.raises(RefusedError, match="needs"):
                forbidden()
        other.correct(shown, add=[(5, 5)])
        assert guest.corrections()[0].author == "colleague"
        guest.sync()

        links = Link(other.connection), Link(guest.connection)
        subscribers = [link.subscribe() for link in links]
        wait_for(lambda: hears(daemon, *subscribers) == [True, True])
        assert livepick("revoke", "guest", daemon.out).returncode == 0
        with pytest.raises(RefusedError, match="revoked"):
            guest.status()
        assert hears(daemon, *subscribers) == [True, False]
        for link in links:
            link.close()


def test_a_stalled_subscriber_misses_nothing_and_a_flood_is_served_in_turn(daemon):
    daemon.deliver("x.mrc", micrograph())
    daemon.wait(done=1)
    flood = Link(daemon.client.connection)
    with Client(daemon.out) as stalled:
        events = stalled.events(timeout=1)
        seen = [next(events).seq]
        socket, _ = flood._connect()
        for number in range(900):
            edit = {"name": "x.mrc", "revision": 1, "add": [[number % 500, number // 3]]}
            socket.send_json({"command": "correct", "correction_id": str(number), **edit})
        daemon.deliver("y.mrc", tiny())
        assert all(socket.recv_json()["ok"] for _ in range(900))
        status = daemon.wait(done=2, corrections=900, training=False)
        seen += [event.seq for event in events]
    flood.close()
    assert seen == list(range(1, len(seen) + 1))
    assert len(seen) >= status.last_seq > 900
    assert len(daemon.events("model")) < 300


def test_a_client_waits_out_a_restart_or_says_that_nobody_answers(daemon):
    with Client(daemon.out, timeout=90) as patient, ThreadPoolExecutor() as threads:
        before = patient.status()
        daemon.kill()
        with Client(daemon.out, timeout=0.3) as hasty, pytest.raises(NoAnswerError):
            hasty.status()
        asked = threads.submit(patient.status)
        daemon.start()
        assert asked.result().run_id != before.run_id


def test_status_and_tail_commands(daemon):
    daemon.deliver("x.mrc", tiny())
    (daemon.folder / "notes.txt").touch()
    daemon.wait(done=1, ignored=1)
    assert json.loads(livepick("status", daemon.out, "--json").stdout)["done"] == 1
    assert "1 done" in livepick("status", daemon.out / "connection.json").stdout
    assert "notes.txt" in livepick("status", daemon.out, "--list", "ignored").stdout
    count = daemon.files()["x.mrc"].count
    assert f"x.mrc: {count} picks" in livepick("tail", daemon.out, "--no-follow").stdout
    daemon.stop()
    stopped = livepick("status", daemon.out)
    assert (stopped.returncode, "is the daemon running" in stopped.stderr) == (1, True)


def test_importing_the_client_loads_no_numerics():
    code = "import sys; from livepick import Client; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.fixture
def hosts(program):
    """Two network namespaces of our own, joined by a link; yields how to run a command in each."""
    ip, names = program("ip"), [f"livepick-{uuid.uuid4().hex[:8]}" for _ in range(2)]
    if os.geteuid() or subprocess.run([ip, "netns", "add", names[0]]).returncode:
        unavailable("needs the right to make network namespaces")
    inside = [[ip, "netns", "exec", name] for name in names]
    try:
        subprocess.run([ip, "netns", "add", names[1]], check=True)
        link = f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}"
        subprocess.run([ip, *link.split()], check=True)
        for number, name in enumerate(names, 1):
            for step in (
                f"addr add 10.77.0.{number}/24 dev wire",
                "link set wire up",
                "link set lo up",
            ):
                subprocess.run([ip, "-n", name, *step.split()], check=True)
        yield inside
    finally:
        for name in names:
            subprocess.run([ip, "netns", "del", name])


def test_a_remote_client_loses_nothing_when_the_link_is_cut(hosts, tmp_path):
    scope, home = hosts
    folder, out, file = tmp_path / "in", tmp_path / "out", tmp_path / "home.json"
    folder.mkdir()

    def start(host, *arguments, **options):
        return subprocess.Popen([*host, *LIVEPICK, *map(str, arguments)], text=True, **options)

    def done():
        status = start(scope, "status", out, "--json", stdout=subprocess.PIPE).communicate()[0]
        return json.loads(status)["done"] if status else -1

    deliver(folder, "0.mrc", micrograph())
    running = [start(scope, "watch", folder, "--out", out, *SIZE, "--bind", "0.0.0.0")]
    try:
        wait_for(lambda: done() == 1)
        assert (
            start(scope, "invite", "home", out, "--host", "10.77.0.1", "--file", file).wait() == 0
        )
        running.append(
            tail := start(home, "tail", file, "--since", 0, "--json", stdout=subprocess.PIPE)
        )
        events = [json.loads(tail.stdout.readline())]

        subprocess.run([*scope, "ip", "link", "set", "wire", "down"], check=True)
        running.append(correction := start(home, "correct", "0.mrc", file, "--add", 5, 5))
        deliver(folder, "1.mrc", tiny())
        wait_for(lambda: done() == 2)
        subprocess.run([*scope, "ip", "link", "set", "wire", "up"], check=True)

        assert correction.wait() == 0
        while events[-1].get("cause") != "correction":
            events.append(json.loads(tail.stdout.readline()))
        assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
        assert [event["type"] for event in events] == ["picks", "picks", "correction", "picks"]
    finally:
        for process in running:
            process.terminate()
            process.communicate()
