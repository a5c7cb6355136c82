"""Kills the daemon, its workers and its trainer at random, under arrivals and corrections.

PYTHONPATH=tests python -m support.soak --kills 200
"""

import argparse
import itertools
import random
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from support.daemon import Daemon, wait_for
from support.specimen import SIZE, mend, micrograph, positions, specimen, star_positions

from livepick import Client
from livepick.picking.spacing import nearest

VICTIMS = ("daemon", "worker", "trainer", "daemon", "worker", "errands")
AWAITED = (None, "picks", "correction", "model")  # before the daemon is killed
SPECIMENS = 8


class Soak:
    def __init__(self, daemon, seed):
        self.daemon, self.seed, self.ending = daemon, seed, threading.Event()
        self.delivered, self.acknowledged, self.heard = [], {}, []

    def deliver(self):
        for number in itertools.count():
            self.daemon.deliver(
                name := f"{number % 5}/{number}.mrc", micrograph(number % SPECIMENS)
            )
            self.delivered.append(name)
            if self.ending.wait(0.25):
                return

    def correct(self):
        rng, corrected = random.Random(self.seed), set()
        with Client(self.daemon.out, timeout=120) as client:
            while not self.ending.wait(0.1):
                names = [file.name for file in client.files("done") if file.name not in corrected]
                if not names:
                    continue
                corrected.add(name := rng.choice(names))
                if len(corrected) <= 3:
                    mend(client, name, specimen(int(Path(name).stem) % SPECIMENS)[1])
                    continue
                spot = round(rng.uniform(0, 500), 2), round(rng.uniform(0, 380), 2)
                receipt = client.correct(client.pick(name), add=[spot])
                self.acknowledged[receipt.correction_id] = name, spot

    def listen(self):
        with Client(self.daemon.out, timeout=120) as client:
            while not self.ending.is_set():
                self.heard += client.events(since=len(self.heard), timeout=0.5)

    def read_outputs(self):
        """No reader may ever see a part of a file."""
        while not self.ending.wait(0.02):
            for name in self.delivered[-4:]:
                with suppress(FileNotFoundError):
                    text = (self.daemon.out / f"picks/{name[:-4]}_autopick.star").read_text()
                    assert "_rlnCoordinateY" in text
                    assert text.endswith("\n\n")

    def wait_for_progress(self, kind, actors):
        """Kills at a fixed pace would leave a busy machine no time to do anything between them."""
        since = len(self.heard)
        wait_for(
            lambda: (
                kind in {event.type for event in self.heard[since:]}
                or any(actor.done() for actor in actors)
            )
        )

    def kill(self, victim):
        if victim != "daemon":
            wait_for(lambda: self.daemon.children(victim))
            self.daemon.kill_children(victim)
            return
        children = psutil.Process(self.daemon.process.pid).children(recursive=True)
        self.daemon.kill()
        wait_for(lambda: not any(map(is_alive, children)))
        self.daemon.start()

    def verify(self):
        daemon = self.daemon
        version = daemon.client.sync().model_version
        daemon.wait(done=len(self.delivered), failed=0, stale=0)
        events = daemon.events()
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        assert self.heard == events[: len(self.heard)] != []
        firsts = Counter(event.name for event in events if event.cause == "new")
        assert firsts == Counter(self.delivered)
        stored = Counter(event.correction_id for event in events if event.type == "correction")
        assert {stored[key] for key in self.acknowledged} == {1}
        for name in self.delivered:
            result = daemon.client.result(name)
            assert result.model_version == version
            np.testing.assert_allclose(star_positions(daemon.out, name[:-4]), positions(result))
        for name, spot in self.acknowledged.values():
            assert nearest(np.array([spot]), star_positions(daemon.out, name[:-4]))[0] < 0.01
        listing = daemon.out / "autopick.star"
        wait_for(lambda: listing.read_text().count("_autopick.star") == len(self.delivered))
        assert "Traceback" not in daemon.log, daemon.log


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def soak(root, kills, seed=0):
    rng = random.Random(seed)
    with Daemon(root, *SIZE, "--repick-pause", 1) as daemon, ThreadPoolExecutor(4) as threads:
        run = Soak(daemon, seed)
        actors = [
            threads.submit(a) for a in (run.deliver, run.correct, run.listen, run.read_outputs)
        ]
        try:
            wait_for(lambda: run.acknowledged or any(actor.done() for actor in actors))
            for victim in itertools.islice(itertools.cycle(VICTIMS), kills):
                if victim == "daemon" and (kind := rng.choice(AWAITED)):
                    run.wait_for_progress(kind, actors)
                time.sleep(rng.uniform(0, 0.7))
                run.kill(victim)
        finally:
            run.ending.set()
        for actor in actors:
            actor.result()
        run.verify()
    return run


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = soak(Path(folder), arguments.kills, arguments.seed)
    print(
        f"{arguments.kills} kills; none lost or doubled of {len(result.delivered)} files, "
        f"{len(result.acknowledged)} corrections and {len(result.heard)} events"
    )
