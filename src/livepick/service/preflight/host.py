"""Whether this machine is ready: OUT, its disk, the ports and the workers."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from livepick.config.cluster import SLURM
from livepick.config.settings import Config
from livepick.errors import LivepickError
from livepick.service.executors import cluster_executor
from livepick.service.executors.local import default_workers
from livepick.service.opening import is_in_use
from livepick.service.ports import Ports
from livepick.service.preflight.findings import Finding, byte_size, counted

MIN_FREE_BYTES = 10**9
FILES_PER_NIGHT = 10_000


def check_out(out: Path, done: int) -> Finding:
    existing = _nearest_existing(out)
    if not existing.is_dir():
        return Finding("problem", "out", f"{existing} is not a folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        return Finding("problem", "out", f"{existing} cannot be written")
    if is_in_use(out):
        return Finding("problem", "out", f"another livepick is using {out}")
    state = f"holds {counted(done, 'result')}, and would be resumed" if done else "can be written"
    return Finding("ok", "out", f"{out} {state}")


def check_disk(out: Path, backlog: int, bytes_per_file: float | None) -> Finding:
    free = shutil.disk_usage(_nearest_existing(out)).free
    text = f"{byte_size(free)} free"
    if free < MIN_FREE_BYTES:
        return Finding("problem", "disk", f"only {text}")
    if not bytes_per_file:
        return Finding("ok", "disk", text)
    room = int(free / bytes_per_file)
    text += f": room for the results of about {room:,} files, at {byte_size(bytes_per_file)} each"
    if room < backlog:
        return Finding("problem", "disk", f"{text}, but {backlog:,} are waiting already")
    return Finding("warning" if room < backlog + FILES_PER_NIGHT else "ok", "disk", text)


def check_ports(config: Config) -> Iterator[Finding]:
    """A default port that is taken gives way to a free one, so only the address matters then."""
    hosts = {
        "events": config.bind,
        "control": config.bind,
        "metrics": config.metrics_bind,
        "console": "127.0.0.1",
    }
    ports, held = Ports(config, {}), []
    for role, host in hosts.items():
        try:
            held.append(ports.listen(role, host))
        except LivepickError as error:
            yield Finding("problem", "ports", str(error))
    for listener in held:
        listener.close()
    if len(held) == len(hosts):
        yield Finding("ok", "ports", "all can be opened")


async def check_workers(config: Config) -> Finding:
    if not config.cluster:
        return Finding("ok", "workers", f"{config.workers or default_workers()} on this machine")
    try:
        executor = cluster_executor(config)
    except LivepickError as error:
        return Finding("problem", "cluster", str(error))
    try:
        if config.cluster == SLURM:  # closed before it has had a turn to submit anything
            return Finding("ok", "cluster", "sbatch is there; no job was submitted")
        cores = await executor.cores()
        if executor.problem:
            return Finding("problem", "cluster", executor.problem)
        return Finding("ok", "cluster", f"{config.cluster} has {counted(cores, 'core')}")
    finally:
        await executor.close()


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if place.exists())
