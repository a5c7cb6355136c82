"""The daemon's state at a glance, for `status`, the metrics and the health checks."""

import math
import shutil
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

from prometheus_client import generate_latest

from livepick.protocol.base import State
from livepick.protocol.replies import Status
from livepick.service.access import Caller
from livepick.service.executors.interface import Executor
from livepick.service.metrics import Metrics
from livepick.service.notices import Notices
from livepick.service.pipeline import Pipeline
from livepick.service.sample import Sample
from livepick.service.trainer import Trainer
from livepick.service.watcher import Watcher


class Overview:
    def __init__(
        self,
        sample: Sample,
        watcher: Watcher,
        pipeline: Pipeline,
        trainer: Trainer,
        notices: Notices,
        metrics: Metrics,
        executors: Sequence[Executor],
    ) -> None:
        self._sample, self._watcher, self._pipeline = sample, watcher, pipeline
        self._trainer, self._notices, self._metrics = trainer, notices, metrics
        self._executors, self._restarts_counted = executors, 0
        self._run_id = uuid.uuid4().hex

    def problem(self) -> str | None:
        """What keeps the daemon from doing its work."""
        held_up = next(iter(self._pipeline.troubled.values()), None)
        no_workers = next(filter(None, (executor.problem for executor in self._executors)), None)
        return self._watcher.problem or self._sample.commit.problem or no_workers or held_up

    def why_not_ready(self) -> str | None:
        return self.problem() or (None if self._watcher.has_scanned else "still listing the folder")

    def update_notices(self) -> None:
        self._notices.set("health", self.problem())
        unreadable = next(iter(self._watcher.unreadable.items()), None)
        self._notices.set("folders", unreadable and "Cannot list {}: {}".format(*unreadable))

    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        plan = self._sample.plan
        for tally in self._sample.ledger.files.tallies():
            counts[tally.state] += tally.files
            if tally.state == "done":
                recipe = plan.recipes[tally.kind]
                made_with = tally.model_version, tally.settings
                is_stale = tally.pending or made_with != (recipe.model_version, recipe.settings)
                counts["stale"] += tally.files * bool(is_stale and tally.kind in plan.kinds)
                counts["rejected"] += tally.rejected
                counts["total_count"] += tally.total
        return counts

    def status(self, caller: Caller) -> Status:
        plan, ledger, counts = self._sample.plan, self._sample.ledger, self.counts()
        self.update_notices()
        return Status(
            **{key: counts[key] for key in (*get_args(State), "stale", "rejected", "total_count")},
            model_version=plan.recipes[plan.kinds[0]].model_version,
            nuclei_model_version=plan.recipes["nuclei"].model_version,
            kinds=plan.kinds,
            training=self._trainer.is_training,
            pinned=plan.pinned,
            corrections=sum(ledger.models.lineage(kind).corrections for kind in plan.kinds),
            threshold=plan.threshold,
            diameter_px=plan.diameter.px,
            diameter=plan.diameter.angstrom,
            folder=str(self._sample.folder),
            healthy=self.problem() is None,
            notices=self._notices.texts,
            last_seq=ledger.last_seq(),
            run_id=self._run_id,
            client=caller.name,
            read_only=not caller.may("write"),
        )

    def metrics_page(self) -> bytes:
        metrics, counts, now = self._metrics, self.counts(), time.monotonic()
        for state in get_args(State):
            metrics.files.labels(state).set(counts[state])
        metrics.backlog.set(counts["waiting"])
        metrics.backlog_age.set(self._pipeline.arrivals.oldest_age() if counts["waiting"] else 0)
        metrics.stale.set(counts["stale"])
        metrics.rejected.set(counts["rejected"])
        metrics.exposure_age.set(now - self._pipeline.arrivals.latest)
        metrics.scan_age.set(now - self._watcher.last_good_scan)
        metrics.healthy.set(self.problem() is None)
        restarts = sum(executor.restarts for executor in self._executors)
        metrics.restarts.inc(restarts - self._restarts_counted)
        self._restarts_counted = restarts
        with suppress(OSError):
            disk = shutil.disk_usage(self._sample.layout.out)
            metrics.free_disk.set(disk.free)
            metrics.disk.set(disk.total)
        for kind in self._sample.plan.kinds:
            version = self._sample.plan.recipes[kind].model_version
            model = self._sample.ledger.models.get(version)
            metrics.model_version.labels(kind).set(version)
            for gauge, value in (
                (metrics.precision, model.precision if model else None),
                (metrics.recall, model.recall if model else None),
            ):
                gauge.labels(kind).set(math.nan if value is None else value)
        return generate_latest(metrics.registry)
