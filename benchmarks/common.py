"""What the benchmarks share. They run livepick through the tests' helpers."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.daemon import LIVEPICK, Daemon, cpu_seconds, deliver, wait_for

__all__ = [
    "LIVEPICK",
    "Daemon",
    "cpu_seconds",
    "deliver",
    "median_seconds",
    "on_one_core",
    "wait_for",
]


def on_one_core(*command: object, cwd: Path | None = None) -> float:
    """Wall seconds of a command and all its processes, confined to one core."""
    core, start = min(os.sched_getaffinity(0)), time.perf_counter()
    pinned = ["taskset", "--cpu-list", *map(str, (core, *command))]
    run = subprocess.run(pinned, cwd=cwd, capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{' '.join(pinned)} failed: {run.stderr[-500:]}")
    return time.perf_counter() - start


def median_seconds(action: Callable[[], object], runs: int = 5) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)
