"""The parts of a report that concern all files: the totals, and what went wrong."""

from collections import Counter
from collections.abc import Sequence

from livepick.service.inputs import COVERED
from livepick.service.ledger.files import FileRecord
from livepick.service.report.parts import Figure, Section, Table, moment
from livepick.service.sample import Sample


def session_section(records: Sequence[FileRecord]) -> Section:
    states = Counter(record.state for record in records)
    figures = [Figure(f"{states[s]:,}", s) for s in ("done", "failed", "ignored", "waiting")]
    times = [record.time for record in records if record.state == "done"]
    note = "No file has a result yet."
    if times:
        note = f"The files were found between {moment(min(times))} and {moment(max(times))}."
    return Section("Files", figures, note)


def trouble_section(sample: Sample, records: Sequence[FileRecord]) -> Section:
    failed = [
        (record.name, (record.reason or "").removeprefix(f"{sample.folder / record.name}: "))
        for record in records
        if record.state == "failed"
    ]
    rejected = [(r.name, r.rejected) for r in records if r.state == "done" and r.rejected]
    ignored = [record for record in records if record.state == "ignored"]
    reasons = Counter(_why_ignored(record) for record in ignored)
    examples = {_why_ignored(record): record.name for record in reversed(ignored)}
    by_reason = [(reason, f"{n:,}", examples[reason]) for reason, n in reasons.most_common()]
    settings = sample.ledger.note("config", {})
    tables = [
        Table("Failed", ("File", "Cause"), failed),
        Table("Rejected", ("File", "Cause"), rejected, folded=True),
        Table("Ignored", ("Reason", "Files", "Example"), by_reason, folded=True),
        Table("Settings that were given", ("Setting", "Value"), sorted(settings.items()), True),
    ]
    return Section("Details", tables=tables)


def _why_ignored(record: FileRecord) -> str | None:
    return COVERED if record.why == "twin" else record.reason
