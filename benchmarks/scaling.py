"""What a second worker gains, and how many files a second the daemon itself can pass on.

    python benchmarks/scaling.py

Both are measured with local workers, and with a Dask scheduler and workers on loopback with TLS.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil
from common import LIVEPICK, Daemon, cpu_seconds, deliver, wait_for
from support.cluster import Cluster

from livepick.simulate.micrographs import simulate_micrograph
from livepick.simulate.movies import simulate_drift, simulate_frames

SHAPE, DIAMETER = (4096, 4096), 200
MOVIE_SHAPE, FRAMES = (2048, 2048), 16
MICROGRAPHS, MOVIES, TRIVIAL_FILES, WARM_UP = 150, 16, 3000, 6
TRIVIAL = [sys.executable, Path(__file__).with_name("trivial_jobs.py")]


@contextmanager
def running(executor: str, workers: int, program: list[object]) -> Iterator[Daemon]:
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        options = ["--workers", workers]
        if executor == "Dask":
            cluster = stack.enter_context(Cluster(root)).start_scheduler().add_workers(workers)
            options = [*cluster.options, "--workers", 2 * workers]
        daemon = Daemon(root, "--diameter-px", DIAMETER, *options, program=program)
        yield stack.enter_context(daemon)


def burst(daemon: Daemon, source: Path, count: int) -> tuple[float, float, float]:
    """Files a second, and the CPU seconds for each: the daemon's, and those of all processes."""
    done = daemon.client.status().done
    own, everyone = psutil.Process(daemon.process.pid), psutil.Process().children(recursive=True)
    start, before = time.perf_counter(), np.array([cpu_seconds(own), cpu_seconds(*everyone)])
    for number in range(done, done + count):
        (staged := daemon.folder.with_name("staged")).symlink_to(source)
        staged.rename(daemon.folder / f"{number}.mrc")
    wait_for(lambda: daemon.client.status().done == done + count, seconds=900, pause=0.1)
    spent = (np.array([cpu_seconds(own), cpu_seconds(*everyone)]) - before) / count
    return count / (time.perf_counter() - start), *spent


def real_jobs(executor: str, source: Path, count: int) -> None:
    rates = []
    for workers in (1, 2):
        with running(executor, workers, LIVEPICK) as daemon:
            burst(daemon, source, WARM_UP)
            rate, _, cost = burst(daemon, source, count)
        rates.append(rate)
    print(
        f"{executor}, {source.stem}s: {rates[0]:.1f} files/s with one worker, "
        f"{rates[1] / rates[0]:.2f}× that with two; {cost:.3f} s of CPU each"
    )


def trivial_jobs(executor: str, source: Path) -> None:
    with running(executor, 2, TRIVIAL) as daemon:
        burst(daemon, source, WARM_UP)
        rate, own, cost = burst(daemon, source, TRIVIAL_FILES)
        picks = daemon.files()["0.mrc"].count
    print(
        f"{executor}, trivial jobs of {picks} picks: {rate:.0f} files/s; CPU for each: "
        f"{1000 * own:.1f} ms in the daemon, {1000 * cost:.1f} ms in all"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rng = np.random.default_rng(0)
        pixels = simulate_micrograph(rng, SHAPE, DIAMETER)[0]
        micrograph = deliver(Path(scratch), "micrograph.mrc", pixels)
        specimen = simulate_micrograph(rng, MOVIE_SHAPE, DIAMETER, noise=0)[0]
        frames = simulate_frames(rng, specimen, simulate_drift(rng, FRAMES, reach_px=8))
        movie = deliver(Path(scratch), "movie.mrc", np.array(list(frames), np.int8))
        for name in ("local", "Dask"):
            real_jobs(name, micrograph, MICROGRAPHS)
            real_jobs(name, movie, MOVIES)
            trivial_jobs(name, micrograph)
