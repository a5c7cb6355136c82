"""Keeps the files that sum up all results current: the RELION lists, the nuclei table, overlays."""

import asyncio
import logging
import time
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath

from livepick.errors import LivepickError
from livepick.formats.layout import Layout
from livepick.formats.relion import HandedOver, RelionProject
from livepick.jobs.preview import write_overlay
from livepick.protocol.base import Kind
from livepick.protocol.events import Event
from livepick.protocol.picks import Optics
from livepick.service.executors.interface import Executor
from livepick.service.ledger.files import Listed
from livepick.service.notices import Notices
from livepick.service.sample import Sample

log = logging.getLogger(__name__)

REST_FACTOR = 15  # the lists may take a sixteenth of the time
RETRY_SECONDS = 5


class Lists:
    """Writes the lists of one OUT or snapshot."""

    def __init__(self, sample: Sample, layout: Layout) -> None:
        self._folder, self._layout = sample.folder, layout
        self._kinds: Sequence[Kind] = sample.plan.kinds
        self._project = RelionProject(layout.out, sample.config)
        self._entries: dict[Listed, HandedOver] = {}

    def write(self, listed: Sequence[Listed]) -> None:
        if "picks" in self._kinds:
            known = self._entries
            self._entries = {r: known.get(r) or self._entry(r) for r in listed if r.kind == "picks"}
            self._project.write(list(self._entries.values()))
        if "nuclei" in self._kinds:
            from livepick.formats.nuclei_table import write_combined_table

            names = sorted(_output_name(row) for row in listed if row.kind == "nuclei")
            write_combined_table(self._layout.out, names)

    def _entry(self, row: Listed) -> HandedOver:
        name = _output_name(row)
        micrograph: Path = self._layout.sum(name) if row.summed else self._folder / row.name
        return HandedOver(name, micrograph, _optics(row.optics))


class Handover:
    def __init__(self, sample: Sample, executor: Executor, notices: Notices) -> None:
        self._sample, self._executor, self._notices = sample, executor, notices
        self._lists = Lists(sample, sample.layout)
        self._lists_due, self._overlays_due = asyncio.Event(), asyncio.Event()
        self._lists_due.set()
        self._overlays: dict[str, None] = {}
        self._writing = asyncio.Lock()

    def observe_event(self, event: Event, _: str) -> None:
        if event.type in ("picks", "nuclei", "failed", "ignored"):
            self._lists_due.set()
        if event.type == "picks" and event.name and self._sample.config.overlays:
            self._overlays[event.name] = None
            self._overlays_due.set()

    async def keep_lists(self) -> None:
        while await self._lists_due.wait():
            start = time.monotonic()
            written = await asyncio.shield(self.write_lists())
            await asyncio.sleep(
                (time.monotonic() - start) * REST_FACTOR if written else RETRY_SECONDS
            )

    async def write_lists(self) -> bool:
        async with self._writing:
            if not self._lists_due.is_set():
                return True
            self._lists_due.clear()
            try:
                await asyncio.to_thread(self._lists.write, self._sample.ledger.files.listed())
            except (OSError, LivepickError) as error:
                self._notices.set("lists", f"The lists of results are out of date: {error}")
                self._lists_due.set()
                return False
            self._notices.set("lists", None)
            return True

    async def keep_overlays(self) -> None:
        sample = self._sample
        while await self._overlays_due.wait():
            self._overlays_due.clear()
            while self._overlays:
                record = sample.ledger.files.get(self._overlays.popitem()[0])
                if record is None or record.state != "done":
                    continue
                detection = sample.ledger.results.detection(record)
                job = partial(
                    write_overlay,
                    sample.layout.overlay(record.output_name),
                    sample.micrograph(record, detection),
                    detection.diameter_px,
                    sample.standing(record, detection).picks[:, :2],
                )
                try:
                    await self._executor.run(job, sample.config.job_timeout)
                except Exception as error:
                    log.warning("No overlay for %s: %s", record.name, error)


def _output_name(row: Listed) -> str:
    return row.stem + PurePosixPath(row.name).suffix


@lru_cache(maxsize=256)
def _optics(text: str) -> Optics:
    return Optics.model_validate_json(text)
