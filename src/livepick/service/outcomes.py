"""Settling a file as done, failed or ignored. Every method runs inside a transaction."""

import errno
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livepick.formats.folders import METADATA, TEMPORARY, epu_exposure
from livepick.jobs.results import Detection, Outcome, why_rejected
from livepick.protocol.base import Cause
from livepick.service.failures import ABOUT_THE_NAME
from livepick.service.ledger.files import Failure, FileRecord, Skip
from livepick.service.plan import Recipe, Step
from livepick.service.sample import Sample

IN_EVENTS = (
    "name",
    "revision",
    "cause",
    "model_version",
    "count",
    "total_drift_px",
    "mean_intensity",
    "junk_share",
    "rejected",
)


class Written(NamedTuple):
    """Picks that are on disk ahead of their commit."""

    settings: str
    picks: int


class Outcomes:
    def __init__(self, sample: Sample, wake: Callable[[str], None]) -> None:
        self._sample, self._wake = sample, wake
        self._ledger, self._files = sample.ledger, sample.ledger.files

    def finish_job(
        self,
        then: FileRecord,
        step: Step,
        recipe: Recipe,
        outcome: Outcome,
        written: Written | None,
    ) -> None:
        """Store the outcome of a job that started from the record `then`."""
        record = self.unless_superseded(then)
        if record is None:
            if not then.revision:
                self.set_aside(then)
            return
        if step != "pick":
            record = record._replace(doubts=record.doubts - then.doubts, rewritten=False)
        if outcome.result is None or self._is_repeat(record, recipe, outcome):
            self._files.save(record._replace(state="done"))
            return
        if outcome.content != record.content:
            if record.content:
                stale = self._sample.layout.thumbnail(record.content)
                self._ledger.after_commit(partial(_remove, stale))
            record = record._replace(content=outcome.content, first_revision=record.revision + 1)
        record = record._replace(
            read_settings=recipe.read, pick_settings=recipe.pick, model_version=recipe.model_version
        )
        cause = _cause(then, step, recipe)
        if record.kind == "picks":
            self._ledger.results.save_detection(record, outcome.result)
            self._show(record, outcome.result, cause, written)
        else:
            self._ledger.results.save_volumes(record, outcome.result)
            count = sum(len(volume.nuclei) for volume in outcome.result)
            self._publish(record._replace(count=count, shown_edits=then.edits), cause)

    def show(self, name: str) -> None:
        """Apply the threshold, the limits and the corrections to a micrograph's candidates."""
        record, plan = self._files.get(name), self._sample.plan
        if record is None or record.rewritten or record.state not in ("done", "waiting"):
            return
        recipe = plan.recipes["picks"]
        if record.state == "waiting" and recipe.next_step(record, new_model=False) != "show":
            return
        cause: Cause = "threshold" if record.threshold != plan.threshold else "settings"
        if record.edits != record.shown_edits:
            cause = "correction"
        elif record.state == "done" and record.show_settings == recipe.show:
            return
        self._show(record, self._ledger.results.detection(record), cause)

    def fail(self, record: FileRecord, why: Failure, reason: str) -> None:
        if reason != record.reason:
            self._ledger.log("failed", name=record.name, reason=reason)
        self._withdraw(record._replace(state="failed", why=why, reason=reason, doubts=0))

    def ignore(self, record: FileRecord, why: Skip, reason: str) -> None:
        if reason != record.reason and reason not in (TEMPORARY, METADATA):
            self._ledger.log("ignored", name=record.name, reason=reason)
        self._withdraw(record._replace(state="ignored", why=why, reason=reason))

    def ignore_if_covered(self, record: FileRecord) -> bool:
        """An EPU sum gives way to the movie of the same exposure, unless that is unusable."""
        for movie in self._twins(record, movies=True):
            if movie.state in ("waiting", "done"):
                self.ignore(record, "twin", _twin_reason(movie))
                return True
        return False

    def unless_superseded(self, then: FileRecord) -> FileRecord | None:
        """The record as it is now, unless the file has changed or been set aside since."""
        record = self._files.get(then.name)
        if record and record.state in ("waiting", "done") and record.stamp.same_writing(then.stamp):
            return record
        return None

    def set_aside(self, record: FileRecord) -> None:
        """Move outputs that no longer hold out of the way of those that do."""
        layout = self._sample.layout
        paths = layout.outputs(record.kind, record.output_name)
        for path in [*paths, layout.sum(record.output_name)] if record.rewritten else paths:
            try:
                if not path.is_symlink() and path.stat():
                    target = layout.out / "superseded" / path.relative_to(layout.out)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    path.replace(target)
            except OSError as error:
                if error.errno not in (errno.ENOENT, *ABOUT_THE_NAME):
                    raise

    def _withdraw(self, record: FileRecord) -> None:
        self._files.save(record)
        if record.stem:  # even with no result: a crash may have left the outputs of a first one
            self.set_aside(record)
        for twin in self._twins(record, movies=False) if record.stem else ():
            if twin.why == "twin" and twin.state == "ignored":
                self._files.save(twin._replace(state="waiting"))
                self._ledger.after_commit(partial(self._wake, twin.name))

    def _show(
        self, record: FileRecord, detection: Detection, cause: Cause, written: Written | None = None
    ) -> None:
        sample, exposure = self._sample, detection.exposure
        settings = sample.plan.recipes["picks"].show
        record = record._replace(threshold=sample.plan.threshold)
        if written and written.settings == settings:
            count = written.picks
        else:
            count = sample.write_picks(record, detection, sample.standing(record, detection).picks)
        record = record._replace(
            show_settings=settings,
            shown_edits=record.edits,
            count=count,
            frames=exposure.frames,
            summed=exposure.summed,
            optics=exposure.optics.model_dump_json(),
            total_drift_px=exposure.total_drift_px,
            junk_share=round(detection.junk_share, 4),
            mean_intensity=exposure.mean_intensity,
            rejected=why_rejected(detection, count, sample.config),
        )
        self._publish(record, cause)

    def _publish(self, record: FileRecord, cause: Cause) -> None:
        revision = record.revision + 1
        record = record._replace(
            state="done", why=None, reason=None, revision=revision, cause=cause
        )
        self._files.save(record)
        self._ledger.log(record.kind, **{key: getattr(record, key) for key in IN_EVENTS})
        for twin in self._twins(record, movies=False):
            if twin.state != "ignored":
                self.ignore(twin, "twin", _twin_reason(record))

    def _twins(self, record: FileRecord, *, movies: bool) -> list[FileRecord]:
        """The movies of an EPU sum, or the sums of an EPU movie."""
        exposure = epu_exposure(record.name)
        if exposure is None or exposure[1] == movies:
            return []
        others = self._files.starting_with(exposure[0])
        return [r for r in others if r.stem and epu_exposure(r.name) == (exposure[0], movies)]

    def _is_repeat(self, record: FileRecord, recipe: Recipe, outcome: Outcome) -> bool:
        """Whether a file that was touched or copied over has given the result it already has."""
        made_with = record.read_settings, record.pick_settings, record.show_settings
        if (*made_with, record.model_version) != recipe or record.content != outcome.content:
            return False
        if record.why or record.edits != record.shown_edits:
            return False
        if record.kind == "nuclei":
            return bool(self._ledger.results.volumes(record) == outcome.result)
        stored, found = self._ledger.results.detection(record), outcome.result
        return stored.exposure == found.exposure and np.array_equal(
            stored.candidates, found.candidates
        )


def _cause(then: FileRecord, step: Step, recipe: Recipe) -> Cause:
    if not then.revision:
        return "new"
    if then.rewritten:
        return "replaced"
    if step == "verify":
        return "metadata"
    if (then.read_settings, then.pick_settings) != (recipe.read, recipe.pick):
        return "settings"
    return "correction" if then.edits != then.shown_edits else "model"


def _twin_reason(movie: FileRecord) -> str:
    return f"unaligned sum of the movie {movie.name.rpartition('/')[2]}"


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
