"""Where jobs run: local worker processes, or a Dask cluster."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from livepick.config.settings import Config
from livepick.errors import SetupError
from livepick.protocol.base import Kind
from livepick.service.executors.interface import Executor
from livepick.service.executors.local import LocalPool, default_workers

if TYPE_CHECKING:
    from livepick.service.executors.cluster import DaskExecutor

JOB_MODULES = {"picks": "livepick.jobs.micrograph", "nuclei": "livepick.jobs.stack"}


def make_executor(config: Config, kinds: Sequence[Kind], jobs: int | None = None) -> Executor:
    """For jobs of these kinds; `jobs` is their number, if known."""
    if config.cluster:
        return cluster_executor(config)
    workers = config.workers or default_workers()
    pool = LocalPool(min(workers, jobs or workers), [JOB_MODULES[kind] for kind in kinds])
    pool.warm_up()
    return pool


def cluster_executor(config: Config) -> "DaskExecutor":
    try:
        from livepick.service.executors.cluster import DaskExecutor
    except ModuleNotFoundError as error:
        raise SetupError(
            f"a cluster needs the package {error.name}; install livepick with its `cluster` extra"
        ) from None
    return DaskExecutor(config)
