"""A long collection: 100,000 files in the tree, 20,000 results in bursts of 5,000, a restart.

    python benchmarks/load.py

One subscriber is stalled throughout. Micrographs are tiny, so that the daemon itself is measured.
"""

import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from common import Daemon, deliver, median_seconds, wait_for

from livepick import Client

OTHER_FILES, BURSTS, BURST, FOLDERS = 80_000, 4, 5_000, 200
PROBES, IDLE_SECONDS = 15, 30


def latency(daemon: Daemon, content: bytes, label: str) -> float:
    """Median seconds from a rename to its event."""
    seconds = []
    with Client(daemon.out) as subscriber:
        events = subscriber.events(subscriber.status().last_seq)
        for number in range(PROBES):
            name = f"probes/{label}-{number}.mrc"
            (staged := daemon.folder.with_name("staged")).write_bytes(content)
            start = time.perf_counter()
            staged.rename(daemon.folder / name)
            next(event for event in events if event.name == name)
            seconds.append(time.perf_counter() - start)
            time.sleep(0.1)
    return statistics.median(seconds)


def flood(daemon: Daemon, ending: threading.Event) -> None:
    rng = np.random.default_rng(0)
    with Client(daemon.out) as client:
        shown = client.pick("0/0-0.mrc")
        while not ending.is_set():
            client.correct(shown, add=[rng.uniform(0, 48, 2)])


def idle_cpu(daemon: Daemon) -> float:
    processes = [own := psutil.Process(daemon.process.pid), *own.children()]
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    time.sleep(IDLE_SECONDS)
    return (sum(sum(process.cpu_times()[:2]) for process in processes) - before) / IDLE_SECONDS


def patiently(condition: Callable[[], object]) -> None:
    wait_for(lambda: condition() or time.sleep(0.2), seconds=900)


def run(daemon: Daemon, content: bytes) -> None:
    client, process = daemon.client, psutil.Process(daemon.process.pid)
    patiently(lambda: client.status().ignored == OTHER_FILES)
    for burst in range(BURSTS):
        goal, start = client.status().done + BURST, time.perf_counter()
        for number in range(BURST):
            (daemon.folder / f"{number % FOLDERS}/{burst}-{number}.mrc").write_bytes(content)
        patiently(lambda goal=goal: client.status().done == goal)
        rate = BURST / (time.perf_counter() - start)
        print(
            f"{goal} results: {rate:.0f} files/s, then {1000 * latency(daemon, content, str(burst)):.0f} ms "
            f"to an event; daemon {process.memory_info().rss / 1e6:.0f} MB, {process.num_fds()} open files; "
            f"worker {daemon.children()[0].memory_info().rss / 1e6:.0f} MB",
            flush=True,
        )
    time.sleep(10)
    print(f"idle: {100 * idle_cpu(daemon):.2f}% of a core")
    print(f"Client.files of {len(client.files())}: {median_seconds(client.files, 1):.2f} s")

    flooding = threading.Thread(target=flood, args=(daemon, ending := threading.Event()))
    flooding.start()
    during = latency(daemon, content, "flood"), median_seconds(client.status, 50)
    ending.set()
    flooding.join()
    print(
        f"during a flood of {client.status().corrections} corrections: "
        f"{1000 * during[0]:.0f} ms to an event, status {1000 * during[1]:.1f} ms"
    )
    daemon.stop()
    answers = median_seconds(daemon.start, 1)
    arrival = partial(daemon.deliver, "probes/after.mrc", np.eye(48, dtype=np.float32))
    goal = daemon.client.status().done + 1
    picked = median_seconds(lambda: (arrival(), daemon.wait(done=goal)), 1)
    print(
        f"restart: answers after {answers:.2f} s; a file landing then is done {picked:.2f} s later"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        loaded = Daemon(Path(scratch), "--diameter-px", 16, "--repick-pause", 3600)
        for folder in (*range(FOLDERS), "probes"):
            (loaded.folder / str(folder)).mkdir()
        for index in range(OTHER_FILES):
            (loaded.folder / f"{index % FOLDERS}/other-{index}.{('jpg', 'xml')[index % 2]}").touch()
        noise = np.random.default_rng(0).normal(size=(48, 64)).astype(np.float32)
        with loaded, Client(loaded.out) as stalled:
            next(backlog := stalled.events())
            run(loaded, deliver(Path(scratch), "tiny.mrc", noise).read_bytes())
