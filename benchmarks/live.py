"""How long each command and client call takes against a daemon, on three sizes of micrograph.

    python benchmarks/live.py [tiny] [usual] [huge] [labels]

`labels` times a correction with 50,000 labels stored, while micrographs keep arriving.
"""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from common import LIVEPICK, Daemon, deliver, median_seconds

from livepick import Client
from livepick.arrays import Array
from livepick.picking.scoring import match
from livepick.protocol.events import Event
from livepick.simulate.micrographs import simulate_micrograph

CASES = {  # shape of a tile, tiles down and across, diameter, particles per tile, type
    "tiny": ((384, 512), (1, 1), 32, None, np.float32),
    "usual": ((4096, 4096), (1, 1), 200, None, np.float32),
    "huge": ((2046, 2880), (4, 4), 60, 650, np.uint16),
    "labels": ((2048, 2048), (1, 1), 48, 640, np.float32),
}
MANY_LABELS = 50_000


def specimen(case: str, seed: int) -> tuple[Array, Array]:
    shape, tiles, diameter, count, dtype = CASES[case]
    pixels, centres = simulate_micrograph(np.random.default_rng(seed), shape, diameter, count=count)
    pixels = ((pixels - pixels.mean()) / pixels.std() * 1000 + 20_000).astype(dtype)
    corners = [np.multiply(tile, shape)[::-1] for tile in np.ndindex(tiles)]
    return np.tile(pixels, tiles), np.vstack([centres + corner for corner in corners])


def arrive(daemon: Daemon, events: Iterator[Event], name: str, pixels: Array) -> float:
    """Seconds from the rename to the event at a subscriber."""
    staged = deliver(daemon.folder.parent, name, pixels)
    start = time.perf_counter()
    staged.rename(daemon.folder / name)
    next(event for event in events if event.name == name)
    return time.perf_counter() - start


def mend(client: Client, name: str, truth: Array, box: tuple[float, ...]) -> float:
    """Mend a box and mark it reviewed; returns the seconds until that is acknowledged."""
    shown = client.pick(name)
    picks = np.array([(pick.x, pick.y) for pick in shown.picks]).reshape(-1, 2)
    right, found = match(picks, truth, shown.diameter_px / 2)
    add, remove = (
        p[((p >= box[:2]) & (p < box[2:])).all(axis=1)] for p in (truth[~found], picks[~right])
    )
    return median_seconds(partial(client.correct, shown, add, remove, box), runs=1)


def time_interfaces(case: str, daemon: Daemon, events: Iterator[Event]) -> None:
    client, (pixels, truth) = daemon.client, specimen(case, 0)
    height, width = pixels.shape
    arrive(daemon, events, "0.mrc", pixels)
    rounds = []
    for left, right in itertools.pairwise(np.linspace(0, width, 8)):
        acknowledged = mend(client, "0.mrc", truth, (left, 0, right, height))
        rounds.append((acknowledged, acknowledged + median_seconds(client.sync, runs=1)))
    arrivals = [arrive(daemon, events, f"{number}.mrc", pixels) for number in range(1, 8)]
    times = {
        "rename to event": statistics.median(arrivals),
        "correction acknowledged": statistics.median(seconds for seconds, _ in rounds),
        "correction to live model": statistics.median(seconds for _, seconds in rounds),
    }
    calls = {
        "status": client.status,
        "pick": partial(client.pick, "1.mrc"),
        "preview": partial(client.preview, "1.mrc", 2048),
        "suggest": client.suggest,
        "export_model": partial(client.export_model, daemon.out / "exported"),
    }
    times |= {f"Client.{name}": median_seconds(call) for name, call in calls.items()}
    times["Client.finish"] = median_seconds(client.finish, runs=1)
    for words in (
        "status",
        "tail --no-follow",
        "models",
        "correct 1.mrc --add 5 5",
        "set --threshold 0.5",
        "report",
    ):
        command = [*LIVEPICK, *words.split(), daemon.out]
        run = partial(subprocess.run, command, check=True, capture_output=True, cwd=daemon.out)
        times[f"livepick {words.split()[0]}"] = median_seconds(run, runs=3)
    status = Path(f"/proc/{daemon.children()[0].pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    print(f"{case}: {width}×{height}, {len(truth)} particles; worker's peak memory {peak:.0f} MB")
    for name, seconds in times.items():
        print(f"  {name:26}{1000 * seconds:8.1f} ms", flush=True)


def time_many_labels(case: str, daemon: Daemon, events: Iterator[Event]) -> None:
    client, specimens = daemon.client, [specimen(case, seed) for seed in range(4)]
    labels, updates, arrivals = 0, [], []
    with ThreadPoolExecutor(1) as microscope:
        for number, (pixels, truth) in enumerate(itertools.cycle(specimens)):
            arrive(daemon, events, f"{number}.mrc", pixels)
            seconds = mend(client, f"{number}.mrc", truth, (0, 0, *pixels.shape[::-1]))
            if (labels := labels + len(truth)) < MANY_LABELS:
                continue
            arrival = microscope.submit(arrive, daemon, events, f"{number}b.mrc", pixels)
            updates.append(seconds + median_seconds(client.sync, runs=1))
            arrivals.append(arrival.result())
            if len(updates) == 7:
                break
    print(
        f"{labels} labels: correction to live model {statistics.median(updates):.2f} s; "
        f"rename to event meanwhile {statistics.median(arrivals):.2f} s"
    )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or CASES:
        options = "--diameter-px", CASES[chosen][2], "--repick-pause", 3600
        with (
            tempfile.TemporaryDirectory() as root,
            Daemon(Path(root), *options) as running,
            Client(running.out) as subscriber,
        ):
            measure = time_many_labels if chosen == "labels" else time_interfaces
            measure(chosen, running, subscriber.events())
