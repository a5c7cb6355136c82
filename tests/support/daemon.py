"""Runs livepick as users do: real processes, real sockets."""

import itertools
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import mrcfile
import psutil

from livepick import Client
from livepick.errors import LivepickError

LIVEPICK = [sys.executable, "-m", "livepick"]
PORTS = ("events", "control", "metrics", "console")
# Below those that the kernel gives to outgoing connections, and apart for each pytest worker.
_FIRST_PORT = 20_000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw11")[2:]) % 12)
_OWN_PORTS = itertools.cycle(range(_FIRST_PORT, _FIRST_PORT + 1000))


def livepick(*arguments, prefix=(), **options):
    """Run one command to its end."""
    command = [*prefix, *LIVEPICK, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


def wait_for(condition, seconds=90, pause=0.02):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return value


def cpu_seconds(*processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def deliver(folder, name, pixels, pixel_size=0, staging=None):
    """Save as MRC, arriving whole under its final name."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    hidden = (staging or path.parent) / ".incoming"
    mrcfile.write(hidden, pixels, voxel_size=pixel_size, overwrite=True)
    return hidden.rename(path)


def free_ports():
    return {role: free_port() for role in PORTS}


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", next(_OWN_PORTS))) as listener:
            return listener.getsockname()[1]


class Daemon:
    """`livepick watch` on ROOT/in and ROOT/out. Daemons of parallel tests never share a port."""

    def __init__(self, root, *options, prefix=(), own_ports=True, program=LIVEPICK):
        self.folder, self.out, self.log_path = root / "in", root / "out", root / "daemon.log"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.options, self.command, self.own_ports = options, [*prefix, *program], own_ports
        self.process = self.client = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def start(self, *options):
        """With no options, those of last time."""
        self.options = options or self.options
        arguments = ["watch", self.folder, "--out", self.out, "--workers", 1, *self.options]
        if self.own_ports and not (self.out / "connection.json").exists():
            arguments += [f"--{role}-port={port}" for role, port in free_ports().items()]
        with self.log_path.open("a") as log:
            command = list(map(str, [*self.command, *arguments]))
            self.process = subprocess.Popen(command, stderr=log, start_new_session=True)
        wait_for(self._answers)
        self.client = Client(self.out, timeout=90)
        return self

    def stop(self, how=signal.SIGTERM):
        if self.client:
            self.client.close()
            self.client = None
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, *options):
        self.stop()
        return self.start(*options)

    @property
    def log(self):
        return self.log_path.read_text()

    def children(self, role="worker"):
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                found += [child] if role in child.cmdline() else []
        return found

    def kill_children(self, role):
        for child in self.children(role):
            with suppress(ProcessLookupError):
                os.kill(child.pid, signal.SIGKILL)

    def deliver(self, name, pixels, pixel_size=0):
        """From outside the folder, where no temporary file can count as ignored for a moment."""
        return deliver(self.folder, name, pixels, pixel_size, self.folder.parent)

    def wait(self, **expected):
        """Until the status has these values; nothing is waiting unless that is asked for."""
        expected = {"waiting": 0} | expected
        seen = {}

        def reached():
            status = self.client.status()
            seen.update(status)
            return all(seen[key] == value for key, value in expected.items()) and status

        try:
            return wait_for(reached)
        except AssertionError:
            raise AssertionError(f"expected {expected}, found {seen}\n{self.log}") from None

    def events(self, *types):
        return [e for e in self.client.events(timeout=0) if not types or e.type in types]

    def files(self, state=None):
        return {file.name: file for file in self.client.files(state)}

    def _answers(self):
        assert self.process.poll() is None, self.log
        with suppress(LivepickError), Client(self.out, timeout=0.5) as client:
            return client.status()
        return None
