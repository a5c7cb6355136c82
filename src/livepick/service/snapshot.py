"""`finish`: brings every result to one model and copies them into a folder that never changes."""

import asyncio
import json
import shutil
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from livepick.formats.atomic import PARTIAL_PREFIX
from livepick.formats.folders import METADATA, TEMPORARY
from livepick.formats.layout import Layout
from livepick.protocol.replies import Snapshot
from livepick.service.courses import export_job
from livepick.service.executors.interface import Executor
from livepick.service.handover import Lists
from livepick.service.ledger.files import FileRecord
from livepick.service.pipeline import Pipeline
from livepick.service.sample import Sample
from livepick.service.trainer import Trainer
from livepick.service.watcher import Watcher

FORMAT_VERSION = 1
POLL_SECONDS = 0.05
MODEL_NAMES = {"picks": "picker.model", "nuclei": "nuclei.model"}


class Finisher:
    def __init__(
        self,
        sample: Sample,
        watcher: Watcher,
        pipeline: Pipeline,
        trainer: Trainer,
        errands: Executor,
    ) -> None:
        self._sample, self._watcher, self._pipeline = sample, watcher, pipeline
        self._trainer, self._errands = trainer, errands
        self._one_at_a_time = asyncio.Lock()

    async def finish(self) -> Snapshot:
        async with self._one_at_a_time:
            await self._catch_up()
            folder = self._sample.layout.out / "snapshots"
            staging = Layout(folder / f"{PARTIAL_PREFIX}snapshot")
            shutil.rmtree(staging.out, ignore_errors=True)
            with self._sample.commit.paused():
                included, excluded = await self._copy_results(staging)
            await asyncio.to_thread(self._add_sums_and_lists, staging, included)
            while (target := folder / time.strftime("%Y-%m-%d_%H%M%S")).exists():
                await asyncio.sleep(POLL_SECONDS)
            staging.out.rename(target)
            return Snapshot(path=str(target), results=len(included), excluded=excluded)

    async def _catch_up(self) -> None:
        """Returns at a moment when nothing is queued and no training is due."""
        pipeline = self._pipeline
        await self._watcher.first_scan()
        while True:
            await self._trainer.sync()
            pipeline.hold_repicks(0)
            pipeline.refresh()
            if pipeline.is_idle and not self._trainer.is_training:
                return
            while not pipeline.is_idle:
                await asyncio.sleep(POLL_SECONDS)

    async def _copy_results(self, staging: Layout) -> tuple[list[FileRecord], int]:
        sample, ledger = self._sample, self._sample.ledger
        records = [r for r in ledger.files.page(None) if r.reason not in (METADATA, TEMPORARY)]
        reasons = {record.name: self._why_excluded(record) for record in records}
        included = [record for record in records if not reasons[record.name]]
        models = [
            ledger.models.get(sample.plan.recipes[k].model_version) for k in sample.plan.kinds
        ]
        description = {
            "format": FORMAT_VERSION,
            "livepick": version("livepick"),
            "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
            "models": {k: sample.plan.recipes[k].model_version for k in sample.plan.kinds},
            "settings": sample.config.model_dump(mode="json")
            | {
                "diameter_px": sample.plan.diameter.px,
                "diameter": sample.plan.diameter.angstrom,
                "threshold": sample.plan.threshold,
            },
            "results": [record.summary().model_dump(exclude_none=True) for record in included],
            "excluded": [
                {"name": record.name, "state": record.state, "reason": reasons[record.name]}
                for record in records
                if reasons[record.name]
            ],
            "corrections": [c.message().model_dump() for c in ledger.corrections.newest(None, -1)],
        }
        staging.create()
        (staging.out / "snapshot.json").write_text(json.dumps(description, indent=1))
        for model in filter(None, models):
            job = export_job(sample, model, staging.out / MODEL_NAMES[model.kind])
            await self._errands.run(job, sample.config.job_timeout)
        await asyncio.to_thread(self._copy_outputs, staging, included)
        return included, sum(r.state != "ignored" for r in records) - len(included)

    def _why_excluded(self, record: FileRecord) -> str | None:
        if record.state == "waiting":
            return self._pipeline.arrivals.reason(record.name) or "it had not been read yet"
        if record.state != "done":
            return record.reason
        if record.kind not in self._sample.plan.kinds:
            return f"the daemon was not set up for {record.kind}"
        if self._sample.plan.recipes[record.kind].next_step(record, new_model=True):
            stuck = self._pipeline.stuck.get(record.name)
            return "it could not be brought up to date" + (f": {stuck[2]}" if stuck else "")
        return record.rejected

    def _copy_outputs(self, staging: Layout, records: Sequence[FileRecord]) -> None:
        for record in records:
            for path in self._sample.layout.outputs(record.kind, record.output_name):
                if path.exists():
                    shutil.copyfile(path, self._counterpart(staging, path))

    def _add_sums_and_lists(self, staging: Layout, records: Sequence[FileRecord]) -> None:
        """Sums are large and only ever replaced, never rewritten, so a hard link fixes them."""
        for path in (self._sample.layout.sum(r.output_name) for r in records if r.summed):
            try:
                self._counterpart(staging, path).hardlink_to(path)
            except OSError:
                shutil.copyfile(path, self._counterpart(staging, path))
        Lists(self._sample, staging).write([record.listed() for record in records])

    def _counterpart(self, staging: Layout, path: Path) -> Path:
        target = staging.out / path.relative_to(self._sample.layout.out)
        target.parent.mkdir(parents=True, exist_ok=True)
        return target
