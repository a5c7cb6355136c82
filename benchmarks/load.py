"""A long collection: 100,000 files in the tree, 20,000 results in bursts of 5,000, a restart.

    python benchmarks/load.py

Micrographs are tiny, so that the daemon itself is measured. One subscriber stalls at the start.
"""

import statistics
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from common import Daemon, cpu_seconds, deliver, median_seconds, wait_for

from livepick import Client

OTHER_FILES, BURSTS, BURST, FOLDERS = 80_000, 4, 5_000, 200
PROBES, IDLE_SECONDS = 15, 30
SHAPE, DIAMETER = (48, 64), 24


def seconds_to_event(daemon: Daemon, content: bytes, name: str) -> float:
    """From a rename to its event."""
    with Client(daemon.out) as subscriber:
        events = subscriber.events(subscriber.status().last_seq)
        (staged := daemon.folder.with_name("staged")).write_bytes(content)
        start = time.perf_counter()
        staged.rename(daemon.folder / name)
        next(event for event in events if event.name == name)
        return time.perf_counter() - start


def response_times(daemon: Daemon, content: bytes, label: str) -> str:
    events, answers = [], []
    for number in range(PROBES):
        events.append(seconds_to_event(daemon, content, f"probes/{label}-{number}.mrc"))
        time.sleep(0.1)
        answers.append(median_seconds(daemon.client.status, 1))
    event, answer = (1000 * statistics.median(seconds) for seconds in (events, answers))
    return f"{event:.0f} ms to an event, {answer:.1f} ms to a status"


def footprint(daemon: Daemon) -> str:
    process, worker = psutil.Process(daemon.process.pid), daemon.children()[0]
    own, its = (p.memory_info().rss / 1e6 for p in (process, worker))
    return f"daemon {own:.0f} MB and {process.num_fds()} open files, worker {its:.0f} MB"


def burst(daemon: Daemon, content: bytes, label: str) -> str:
    goal, process = daemon.client.status().done + BURST, psutil.Process(daemon.process.pid)
    start, cpu = time.perf_counter(), cpu_seconds(process)
    for number in range(BURST):
        (daemon.folder / f"{number % FOLDERS}/{label}-{number}.mrc").write_bytes(content)
    wait_for(lambda: daemon.client.status().done == goal, seconds=900, pause=0.2)
    rate, cost = BURST / (time.perf_counter() - start), (cpu_seconds(process) - cpu) / BURST
    return f"{goal} results: {rate:.0f} files/s, {1000 * cost:.1f} ms of the daemon's CPU each"


def idle_share(daemon: Daemon) -> float:
    processes = [own := psutil.Process(daemon.process.pid), *own.children()]
    before = cpu_seconds(*processes)
    time.sleep(IDLE_SECONDS)
    return (cpu_seconds(*processes) - before) / IDLE_SECONDS


def flood(daemon: Daemon, ending: threading.Event) -> None:
    rng = np.random.default_rng(0)
    with Client(daemon.out) as client:
        shown = client.pick("0/0-0.mrc")
        while not ending.is_set():
            client.correct(shown, add=[rng.uniform(0, min(SHAPE), 2)])


def during_flood(daemon: Daemon, content: bytes) -> str:
    flooding = threading.Thread(target=flood, args=(daemon, ending := threading.Event()))
    flooding.start()
    wait_for(lambda: daemon.client.status().corrections > 150)
    times = response_times(daemon, content, "flood")
    ending.set()
    flooding.join()
    return f"in a flood of {daemon.client.status().corrections} corrections: {times}"


def restart(daemon: Daemon, content: bytes) -> str:
    daemon.kill()
    answers = median_seconds(daemon.start, 1)
    picked = seconds_to_event(daemon, content, "probes/after.mrc")
    return f"restart: answers after {answers:.2f} s; a file landing then takes {picked:.2f} s"


def run(daemon: Daemon, content: bytes) -> None:
    client = daemon.client
    wait_for(lambda: client.status().ignored == OTHER_FILES, seconds=900, pause=0.2)
    print(f"no results: {response_times(daemon, content, 'first')}; {footprint(daemon)}")
    with Client(daemon.out) as subscriber:
        next(stalled := subscriber.events())
        for label in map(str, range(BURSTS)):
            print(burst(daemon, content, label))
            print(f"  then {response_times(daemon, content, label)}; {footprint(daemon)}")
        time.sleep(10)
        print(f"idle: {100 * idle_share(daemon):.2f}% of a core")
        print(during_flood(daemon, content))
        stalled.close()
    print(f"Client.files of all {len(client.files())}: {median_seconds(client.files, 1):.2f} s")
    print(restart(daemon, content))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        options = "--diameter-px", DIAMETER, "--workers", 2, "--repick-pause", 3600
        loaded = Daemon(Path(scratch), *options)
        for folder in (*range(FOLDERS), "probes"):
            (loaded.folder / str(folder)).mkdir()
        for index in range(OTHER_FILES):
            (loaded.folder / f"{index % FOLDERS}/other-{index}.{('jpg', 'xml')[index % 2]}").touch()
        noise = np.random.default_rng(0).normal(size=SHAPE).astype(np.float32)
        with loaded:
            run(loaded, deliver(Path(scratch), "tiny.mrc", noise).read_bytes())
