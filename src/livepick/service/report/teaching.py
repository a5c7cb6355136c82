"""What a report says of the models of one kind."""

from collections.abc import Sequence

from livepick.protocol.base import Kind
from livepick.service.ledger.files import FileRecord
from livepick.service.report import charts
from livepick.service.report.parts import Figure, Section, Table, moment
from livepick.service.sample import Sample


def add_teaching(section: Section, sample: Sample, kind: Kind, done: Sequence[FileRecord]) -> None:
    lineage = sample.ledger.models.lineage(kind)
    models = [model for model in sample.ledger.models.summaries() if model.kind == kind]
    name = f"version {lineage.live}" if lineage.live else "untaught"
    section.figures.append(Figure(name, f"model, after {lineage.corrections:,} correction(s)"))
    if older := sum(record.model_version != lineage.live for record in done):
        section.note += (
            f" {older:,} result(s) are of another model; the command “livepick finish” redoes them."
        )
    scores = [
        (model.version, model.precision, model.recall)
        for model in models
        if model.precision is not None and model.recall is not None
    ]
    if scores:
        section.charts.append(charts.learning("Cross-validated on what was reviewed", scores))
    rows = [
        (
            model.version,
            moment(model.time),
            f"{model.method}, {model.origin}",
            f"{model.labels:,}",
            *("" if share is None else f"{share:.0%}" for share in (model.precision, model.recall)),
            "live" if model.live else model.held_back or "",
        )
        for model in reversed(models)
    ]
    columns = "Version", "Made", "Method", "Labels", "Precision", "Recall", "State"
    section.tables.append(Table("Models", columns, rows, folded=True))
