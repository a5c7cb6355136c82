"""One OUT, opened: the state that the parts of the daemon share."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from livepick.arrays import Array
from livepick.config.exposures import ExposureSettings
from livepick.config.nuclei import NucleiSettings
from livepick.config.settings import Config
from livepick.errors import RefusedError
from livepick.formats.layout import Layout
from livepick.jobs.edits import add_up
from livepick.jobs.nuclei import StackJob
from livepick.jobs.results import Detection, write_picks
from livepick.jobs.stored import StoredMicrograph, stored_micrograph
from livepick.picking.marks import ORIGINS, Markup, Standing
from livepick.protocol.base import Kind
from livepick.protocol.nuclei import NucleiEdit, NucleiResult
from livepick.protocol.picks import PicksResult
from livepick.service.committer import Committer
from livepick.service.ledger import Ledger
from livepick.service.ledger.files import FileRecord
from livepick.service.plan import Plan

CACHED_MARKUPS = 64


class Sample:
    def __init__(
        self, folder: Path, layout: Layout, config: Config, ledger: Ledger, kinds: Sequence[Kind]
    ) -> None:
        self.folder, self.layout, self.config, self.ledger = folder, layout, config, ledger
        self.plan = Plan(config, layout, ledger, kinds)
        self.commit = Committer(ledger)
        self._markups: OrderedDict[tuple[str | None, int], tuple[int, Markup]] = OrderedDict()

    def with_result(self, name: str) -> FileRecord:
        record = self.ledger.files.get(name)
        if record is None:
            raise RefusedError("unknown", f"no file is named {name}")
        # While it waits for new settings, a file keeps its last result.
        if record.state == "done" or (record.revision and not record.why and not record.rewritten):
            return record
        reason = "" if record.state == "waiting" else f": {record.reason}"
        raise RefusedError("no_result", f"{name} has no result; it is {record.state}{reason}")

    def markup(self, record: FileRecord, width: int) -> Markup:
        """The sum of a micrograph's corrections; only those since the last call are added."""
        if not record.edits:
            return Markup()
        key = record.content, width
        seq, markup = self._markups.get(key, (0, Markup()))
        if later := self.ledger.corrections.in_force("picks", record.content, seq):
            markup = add_up((correction.edit() for correction in later), width, markup)
            self.ledger.after_commit(partial(self._remember, key, (later[-1].seq or 0, markup)))
        return markup

    def forget_markups(self) -> None:
        """After an undo; again on commit, since this batch may be about to remember some."""
        self._markups.clear()
        self.ledger.after_commit(self._markups.clear)

    def standing(self, record: FileRecord, detection: Detection) -> Standing:
        return detection.standing(self.markup(record, detection.exposure.width), record.threshold)

    def write_picks(self, record: FileRecord, detection: Detection, picks: Array) -> int:
        """Returns their number."""
        write_picks(self.layout, record.output_name, picks, detection.diameter_px, self.config)
        return len(picks)

    def result(self, record: FileRecord) -> PicksResult | NucleiResult:
        shared = {
            key: getattr(record, key) for key in ("name", "revision", "cause", "model_version")
        }
        if record.kind == "nuclei":
            return NucleiResult(volumes=self.ledger.results.volumes(record), **shared)
        detection = self.ledger.results.detection(record)
        marks = self.markup(record, detection.exposure.width).marks
        standing = self.standing(record, detection)
        picks = zip(standing.picks.tolist(), standing.origins.tolist(), strict=True)
        return PicksResult.model_validate(
            dict(
                detection.exposure,
                diameter_px=detection.diameter_px,
                threshold=detection.threshold(record.threshold),
                picks=[
                    {"x": x, "y": y, "score": s, "origin": ORIGINS[o]} for (x, y, s), o in picks
                ],
                candidates=standing.below.tolist(),
                removed=marks.errors.tolist(),
                reviewed=marks.reviewed.tolist(),
                junk=marks.junk.tolist(),
                junk_share=detection.junk_share,
                rejected=record.rejected,
                **shared,
            )
        )

    def micrograph(self, record: FileRecord, detection: Detection) -> StoredMicrograph:
        return stored_micrograph(
            self.layout,
            self.folder / record.name,
            record.output_name,
            record.stamp,
            record.content or "",
            detection.exposure,
            self.config.part(ExposureSettings),
        )

    def stack_job(self, record: FileRecord) -> StackJob:
        corrections = self.ledger.corrections.in_force("nuclei", record.content)
        return StackJob(
            source=self.folder / record.name,
            name=record.output_name,
            stamp=record.stamp,
            layout=self.layout,
            settings=self.config.part(NucleiSettings),
            model=self.plan.live_model("nuclei"),
            content=record.content or "",
            edits=[NucleiEdit.model_validate_json(c.json) for c in corrections],
        )

    def _remember(self, key: tuple[str | None, int], entry: tuple[int, Markup]) -> None:
        self._markups.pop(key, None)
        self._markups[key] = entry
        if len(self._markups) > CACHED_MARKUPS:
            self._markups.popitem(last=False)
