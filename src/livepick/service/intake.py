"""Enters what the watcher sees into the ledger."""

import time
from collections.abc import Sequence

from livepick.formats.folders import (
    METADATA,
    TEMPORARY,
    NameRules,
    free_output_name,
    printable,
    why_unusable,
)
from livepick.formats.layout import stem_of
from livepick.formats.sidecars import sidecar_names
from livepick.jobs.source import Stamp
from livepick.service.ledger.files import FileRecord
from livepick.service.outcomes import Outcomes
from livepick.service.sample import Sample
from livepick.service.tree import Sighting

THERE_BEFORE = "was there before this sample began (--new-only)"


class Intake:
    def __init__(self, sample: Sample, outcomes: Outcomes) -> None:
        self._files, self._outcomes = sample.ledger.files, outcomes
        self._rules = NameRules(sample.config, sample.plan.kinds)
        self._settled_at_start = set(map(hash, self._files.settled()))

    def news(self, sightings: list[Sighting], at_start: bool) -> list[Sighting]:
        """Spares the ledger what a restart finds as it was left. Safe on the watcher's thread."""
        if not at_start:
            self._settled_at_start.clear()
        if not (settled := self._settled_at_start):
            return sightings
        kind, why_skipped = self._rules.kind, self._rules.why_skipped
        return [
            s
            for s in sightings
            if hash((s.name, *(s.stamp or ()), kind(s.name), why_skipped(s.name))) not in settled
        ]

    def take(self, sightings: Sequence[Sighting], *, old: bool) -> list[Sighting]:
        """Inside a transaction. Returns the files that need work; `old` ones never do."""
        work = []
        for sighting in sightings:
            stored = self._files.get(printable(sighting.name))
            if sighting.stamp is None:
                record = self._gone(stored)
            else:
                record = self._seen(sighting.name, sighting.stamp, stored, old)
            if record is None:
                continue
            if record.state == "waiting" or (record.state == "done" and record.doubts):
                work.append(sighting)
            elif record.reason == METADATA and not (
                stored and stored.stamp.same_writing(record.stamp)
            ):
                work += [Sighting(name, None) for name in self._described_by(record.name)]
        return work

    def _gone(self, record: FileRecord | None) -> FileRecord | None:
        """Results outlive their files: those are archived, and shares come and go."""
        if record and record.reason == TEMPORARY and not record.stem:
            self._files.drop(record)
        return record

    def _seen(self, name: str, stamp: Stamp, stored: FileRecord | None, old: bool) -> FileRecord:
        kind = self._rules.kind(name)
        record = stored or FileRecord(None, printable(name), kind, "waiting", *stamp, time.time())
        touched, rewritten = stamp != record.stamp, not stamp.same_writing(record.stamp)
        if kind != record.kind:
            self._outcomes.set_aside(record)
            rewritten = True
        record = record._replace(
            **stamp._asdict(),
            kind=kind,
            rewritten=record.rewritten or rewritten,
            doubts=record.doubts + touched,
        )
        retry = record.why in ("rule", "missing") or (record.state == "failed" and touched)
        if reason := self._rules.why_skipped(name):
            if touched or (record.state, record.reason) != ("ignored", reason):
                self._outcomes.ignore(record, "rule", printable(reason))
            return record._replace(state="ignored", reason=reason)
        if old and not record.stem:
            self._outcomes.ignore(record, "old", THERE_BEFORE)
        elif reason := why_unusable(name):
            self._outcomes.fail(record, "input", f"{record.name}: {reason}")
        elif not stored or rewritten or retry:
            return self._open(record)
        else:
            return record if record == stored else self._files.save(record)
        return record._replace(state="ignored")

    def _open(self, record: FileRecord) -> FileRecord:
        stem = record.stem or stem_of(free_output_name(record.name, self._files.is_stem_taken))
        record = record._replace(state="waiting", stem=stem)
        if self._outcomes.ignore_if_covered(record):
            return record._replace(state="ignored")
        return self._files.save(record)

    def _described_by(self, sidecar: str) -> list[str]:
        """Cast doubt on the exposures that a new or changed sidecar belongs to."""
        names = []
        for record in self._files.starting_with(stem_of(sidecar)):
            folder, slash, base = record.name.rpartition("/")
            if sidecar not in [folder + slash + name for name in sidecar_names(base)]:
                continue
            state = "waiting" if (record.state, record.why) == ("failed", "setup") else record.state
            if state in ("waiting", "done") and record.kind == "picks":
                self._files.save(record._replace(state=state, doubts=record.doubts + 1))
                names.append(record.name)
        return names
