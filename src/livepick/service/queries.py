"""The commands that only look: results, pictures, lists."""

import base64
import tempfile
from functools import partial
from pathlib import Path

from livepick.errors import RefusedError
from livepick.jobs import nuclei
from livepick.jobs.preview import preview_micrograph
from livepick.jobs.suggestion import Shown, suggest
from livepick.protocol import replies, requests
from livepick.protocol.events import Event
from livepick.protocol.nuclei import NucleiResult
from livepick.protocol.picks import PicksResult
from livepick.service.courses import export_job
from livepick.service.executors.interface import Executor
from livepick.service.ledger.files import FileRecord
from livepick.service.pipeline import Pipeline
from livepick.service.sample import Sample
from livepick.service.versions import Versions

MAX_STEPS = 3  # verify, pick, and one more for a correction that came in between
SUGGEST_AMONG = 12


class Queries:
    def __init__(self, sample: Sample, pipeline: Pipeline, versions: Versions, errands: Executor):
        self._sample, self._ledger = sample, sample.ledger
        self._pipeline, self._versions = pipeline, versions
        self._run = partial(errands.run, timeout=sample.config.job_timeout)

    async def events(self, request: requests.GetEvents) -> replies.EventPage:
        events = map(Event.model_validate_json, self._ledger.events(request.since, request.limit))
        return replies.EventPage(events=list(events), last_seq=self._ledger.last_seq())

    async def files(self, request: requests.GetFiles) -> replies.FilePage:
        records = self._ledger.files.page(request.state, request.after, request.limit + 1)
        return replies.FilePage(
            files=[self._explained(record).summary() for record in records[: request.limit]],
            more=len(records) > request.limit,
            last_seq=self._ledger.last_seq(),
        )

    async def result(self, request: requests.GetResult) -> PicksResult | NucleiResult:
        return self._sample.result(self._sample.with_result(request.name))

    async def pick(self, request: requests.PickFile) -> PicksResult | NucleiResult:
        await self._bring_up_to_date(request.name)
        return self._sample.result(self._sample.with_result(request.name))

    async def preview(self, request: requests.GetPreview) -> replies.Preview:
        record = self._sample.with_result(request.name)
        if record.kind == "nuclei":
            return await self._run(partial(nuclei.preview, self._sample.stack_job(record), request))
        detection = self._ledger.results.detection(record)
        stored = self._sample.micrograph(record, detection)
        return await self._run(
            partial(preview_micrograph, stored, detection.diameter_px, request.max_side)
        )

    async def corrections(self, request: requests.GetCorrections) -> replies.CorrectionPage:
        records = self._ledger.corrections.newest(request.name, request.limit)
        return replies.CorrectionPage(corrections=[record.message() for record in records])

    async def suggest(self, request: requests.Suggest) -> replies.Suggestion:
        options = []
        for record in self._ledger.files.newest_done("picks", SUGGEST_AMONG):
            if not record.rejected:
                detection = self._ledger.results.detection(record)
                marks = self._sample.markup(record, detection.exposure.width).marks
                options.append(Shown(record.name, detection, marks))
        return await self._run(partial(suggest, options))

    async def models(self, request: requests.GetModels) -> replies.ModelList:
        return replies.ModelList(
            models=self._ledger.models.summaries(), pinned=self._sample.plan.pinned
        )

    async def export_model(self, request: requests.ExportModel) -> replies.ModelFile:
        live = self._sample.plan.recipes[self._sample.plan.kind(request.kind)].model_version
        model = self._versions.get(live if request.version is None else request.version)
        with tempfile.TemporaryDirectory() as folder:
            target = Path(folder, "exported.model")
            await self._run(export_job(self._sample, model, target))
            content = base64.b64encode(target.read_bytes()).decode()
        return replies.ModelFile(version=model.version, file_base64=content)

    async def _bring_up_to_date(self, name: str) -> None:
        for _ in range(MAX_STEPS):
            record = self._ledger.files.get(name)
            if record is None:
                raise RefusedError("unknown", f"no file is named {name}")
            if not self._sample.plan.recipes[record.kind].next_step(record, new_model=True):
                return
            await self._pipeline.hurry(name)

    def _explained(self, record: FileRecord) -> FileRecord:
        if record.state != "waiting":
            return record
        return record._replace(reason=self._pipeline.arrivals.reason(record.name) or "in the queue")
