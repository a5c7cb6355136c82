"""`pick` and `nuclei`: the daemon's jobs, run once over files that are at rest."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from livepick.config.nuclei import NucleiSettings
from livepick.config.settings import Config
from livepick.errors import SetupError
from livepick.formats.layout import Layout
from livepick.formats.relion import HandedOver, RelionProject
from livepick.jobs.micrograph import PickJob, pick_and_write
from livepick.jobs.nuclei import StackJob, fit_arrived
from livepick.jobs.source import Stamp
from livepick.protocol.base import Kind
from livepick.service.executors.interface import Executor, WorkerLostError
from livepick.service.failures import MAX_CRASHES, diagnose
from livepick.service.inputs import Item, skip_covered_sums
from livepick.service.setup import NEEDS, read_setup


class Batch:
    def __init__(self, config: Config, kind: Kind) -> None:
        if config.out is None:
            raise SetupError("give --out")
        self._config, self._kind, self._layout = config, kind, Layout(config.out)
        if self._layout.ledger.exists():
            raise SetupError(f"{config.out}: belongs to `livepick watch`; choose another --out")
        size = config.diameter_um if kind == "nuclei" else config.diameter or config.diameter_px
        if not (size or config.model):
            raise SetupError(f"give {NEEDS[kind]} or a --model")
        self._setup = read_setup(config)
        if self._setup.model_kind not in (None, kind):
            raise SetupError(f"{config.model}: is a model for {self._setup.model_kind}, not {kind}")
        self._handed_over: list[HandedOver] = []

    async def run(
        self, items: Sequence[Item], executor: Executor, done: Callable[[Item], object]
    ) -> None:
        self._layout.create()
        for _ in ("movies and lone sums", "sums whose movie failed"):
            skip_covered_sums(items)
            due = [
                item for item in items if not (item.skipped or item.failure) and item.count is None
            ]
            await _run_all([partial(self._settle, item, executor, done) for item in due], executor)
        if self._kind == "picks":
            RelionProject(self._layout.out, self._config).write(self._handed_over)
        else:
            from livepick.formats.nuclei_table import write_combined_table

            names = [item.name for item in items if item.count is not None]
            write_combined_table(self._layout.out, names)

    async def _settle(self, item: Item, executor: Executor, done: Callable[[Item], object]) -> None:
        for _ in range(MAX_CRASHES):
            try:
                await (self._pick if self._kind == "picks" else self._fit)(item, executor)
                item.failure = None
            except Exception as error:
                item.failure = diagnose(error, item.source)[1]
                if isinstance(error, WorkerLostError):
                    continue
            break
        done(item)

    async def _pick(self, item: Item, executor: Executor) -> None:
        config, stamp = self._config, Stamp.of(item.source.stat())
        job = PickJob(
            item.source, item.name, stamp, self._layout, config, self._setup.diameter, config.model
        )
        job = replace(job, keep_thumbnail=False)
        exposure, item.count, rejected = await executor.run(
            partial(pick_and_write, job), config.job_timeout
        )
        item.remarks = [*exposure.flags, *([f"Rejected: {rejected}."] if rejected else [])]
        if not rejected:
            micrograph = self._layout.sum(item.name) if exposure.summed else item.source
            self._handed_over.append(HandedOver(item.name, micrograph, exposure.optics))

    async def _fit(self, item: Item, executor: Executor) -> None:
        config, stamp = self._config, Stamp.of(item.source.stat())
        job = StackJob(
            item.source, item.name, stamp, self._layout, config.part(NucleiSettings), config.model
        )
        volumes = (await executor.run(partial(fit_arrived, job), config.job_timeout)).result
        item.count = sum(len(volume.nuclei) for volume in volumes)
        item.remarks = list(dict.fromkeys(flag for volume in volumes for flag in volume.flags))


async def _run_all(
    jobs: Sequence[Callable[[], Coroutine[Any, Any, None]]], executor: Executor
) -> None:
    running: set[asyncio.Task[None]] = set()
    for job in jobs:
        while len(running) > executor.capacity:  # one waits, so that no worker idles
            running = (await asyncio.wait(running, timeout=1, return_when="FIRST_COMPLETED"))[1]
        running.add(asyncio.create_task(job()))
    await asyncio.gather(*running)
