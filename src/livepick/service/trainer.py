"""Trains beside picking, in a process of its own, and swaps the live model in one commit."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial

from livepick.errors import LivepickError, RefusedError
from livepick.jobs.results import Taught
from livepick.protocol.base import Kind
from livepick.service.courses import basis_of, training_job
from livepick.service.executors.interface import Executor, WorkerLostError
from livepick.service.ledger.database import STORAGE_ERRORS
from livepick.service.ledger.models import Lineage, ModelRecord
from livepick.service.metrics import Metrics
from livepick.service.notices import Notices
from livepick.service.sample import Sample
from livepick.service.versions import PINNED, Versions

log = logging.getLogger(__name__)

ATTEMPTS = 4
RETRY_SECONDS = 0.5


class Trainer:
    def __init__(
        self, sample: Sample, pool: Executor, versions: Versions, metrics: Metrics, notices: Notices
    ) -> None:
        self._sample, self._models = sample, sample.ledger.models
        self._pool, self._versions, self._metrics, self._notices = pool, versions, metrics, notices
        self._wanted = asyncio.Event()
        self._progress = asyncio.Condition()
        self._failed: dict[Kind, tuple[int, str, str]] = {}  # changes, basis, reason

    def wake(self) -> None:
        self._wanted.set()

    @property
    def is_training(self) -> bool:
        return any(self._is_due(kind) for kind in self._sample.plan.kinds)

    async def run(self) -> None:
        """Whatever arrives during one training goes into the next, so bursts coalesce."""
        while True:
            self._wanted.clear()
            for kind in self._sample.plan.kinds:
                if self._is_due(kind):
                    await self._train_or_give_up(kind)
            async with self._progress:
                self._progress.notify_all()
            if not self.is_training:
                await self._wanted.wait()

    async def sync(self) -> None:
        """Wait until the corrections and settings as of now have been trained on."""
        for kind, changes in [
            (k, self._models.lineage(k).changes) for k in self._sample.plan.kinds
        ]:
            self._failed.pop(kind, None)
            self.wake()
            async with self._progress:
                await self._progress.wait_for(partial(self._has_reached, kind, changes))
            if kind in self._failed:
                raise RefusedError("failed", f"training failed: {self._failed[kind][2]}")

    def _has_reached(self, kind: Kind, changes: int) -> bool:
        lineage = self._models.lineage(kind)
        caught_up = lineage.trained_changes >= changes and lineage.changes > changes
        return caught_up or not self._is_due(kind)

    def _is_due(self, kind: Kind) -> bool:
        lineage = self._models.lineage(kind)
        goal = lineage.changes, basis_of(self._sample, kind, lineage)
        done = lineage.trained_changes, lineage.trained_basis
        return goal not in (done, self._failed.get(kind, ())[:2])

    async def _train_or_give_up(self, kind: Kind) -> None:
        for attempt in range(1, ATTEMPTS + 1):
            lineage = self._models.lineage(kind)
            basis = basis_of(self._sample, kind, lineage)
            try:
                await self._train(kind, lineage, basis)
            except Exception as error:
                self._metrics.training_failures.inc()
                if isinstance(error, (WorkerLostError, *STORAGE_ERRORS)) and attempt < ATTEMPTS:
                    await asyncio.sleep(RETRY_SECONDS * (attempt - 1))
                    continue
                if not isinstance(error, (LivepickError, *STORAGE_ERRORS)):
                    log.exception("Training failed")
                self._failed[kind] = lineage.changes, basis, str(error)
                self._notices.set("training", f"Training failed, so the model stays: {error}")
            else:
                self._failed.pop(kind, None)
                self._notices.set("training", None)
            return

    async def _train(self, kind: Kind, lineage: Lineage, basis: str) -> None:
        sample, generation = self._sample, self._versions.generation
        version, through = self._models.next_version(), sample.ledger.corrections.last_seq()
        # After an undo or a change of settings the live model is no longer a fair rival.
        compare = basis == lineage.trained_basis
        job: Callable[[], Taught | None] | None = training_job(
            sample, kind, lineage, version, compare
        )
        start = time.perf_counter()
        taught = await self._pool.run(job, sample.config.job_timeout) if job else None
        if job:
            self._metrics.training.observe(time.perf_counter() - start)

        def conclude() -> None:
            if generation != self._versions.generation:
                return  # the operator rolled back or reset meanwhile
            self._models.update(kind, trained_changes=lineage.changes, trained_basis=basis)
            if taught is None:
                if lineage.live != lineage.seed and not sample.plan.pinned:
                    self._versions.go_live(kind, lineage.seed, "too few corrections to learn from")
                return
            self._versions.add(
                ModelRecord(
                    version=version,
                    kind=kind,
                    method=taught.method,
                    time=time.time(),
                    origin="trained",
                    labels=taught.labels,
                    precision=taught.precision,
                    recall=taught.recall,
                    held_back=taught.why_worse or (PINNED if sample.plan.pinned else None),
                    seed=lineage.seed,
                    taught_after=lineage.taught_after,
                    taught_through=through,
                )
            )

        await sample.commit(conclude)
