"""Where jobs run: local worker processes, or a Dask cluster."""

from collections.abc import Sequence

from livepick.config.settings import Config
from livepick.protocol.base import Kind
from livepick.service.executors.interface import Executor
from livepick.service.executors.local import LocalPool, default_workers

JOB_MODULES = {"picks": "livepick.jobs.micrograph", "nuclei": "livepick.jobs.stack"}


def make_executor(config: Config, kinds: Sequence[Kind], jobs: int | None = None) -> Executor:
    """For jobs of these kinds; `jobs` is their number, if known."""
    workers = config.workers or default_workers()
    pool = LocalPool(min(workers, jobs or workers), [JOB_MODULES[kind] for kind in kinds])
    pool.warm_up()
    return pool
