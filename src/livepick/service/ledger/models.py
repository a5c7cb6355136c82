"""The versions of the models, and which one of each kind is live."""

from typing import Literal, NamedTuple

from livepick.protocol.base import Kind
from livepick.protocol.replies import ModelSummary
from livepick.service.ledger.database import Database


class ModelRecord(NamedTuple):
    version: int
    kind: Kind
    method: str
    time: float
    origin: Literal["trained", "imported"]
    labels: int
    precision: float | None = None
    recall: float | None = None
    held_back: str | None = None
    seed: int = 0  # the imported version it builds on
    taught_after: int = 0  # the span of corrections it learnt from
    taught_through: int = 0


class Lineage(NamedTuple):
    """The state of teaching for one kind of model."""

    live: int = 0
    seed: int = 0
    taught_after: int = 0  # corrections up to here were set aside by a reset
    changes: int = 0  # corrections and undos so far
    undos: int = 0
    corrections: int = 0  # in force
    trained_changes: int = 0  # `changes` as of the last training
    trained_basis: str = ""  # a digest of all else that the last training rested on


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._execute = database.execute

    def lineage(self, kind: Kind) -> Lineage:
        return Lineage(**self._database.note(f"lineage/{kind}", {}))

    def update(self, kind: Kind, **changes: int | str) -> None:
        self._database.set_note(f"lineage/{kind}", self.lineage(kind)._asdict() | changes)

    def next_version(self) -> int:
        return int(self._execute("SELECT coalesce(max(version), 0) + 1 FROM models").fetchone()[0])

    def save(self, record: ModelRecord) -> None:
        self._execute(f"REPLACE INTO models VALUES ({', '.join('?' * len(record))})", record)

    def get(self, version: int) -> ModelRecord | None:
        rows = self._execute("SELECT * FROM models WHERE version = ?", (version,)).fetchall()
        return ModelRecord(*rows[0]) if rows else None

    def summaries(self) -> list[ModelSummary]:
        live = self.lineage("picks").live, self.lineage("nuclei").live
        records = map(ModelRecord._make, self._execute("SELECT * FROM models ORDER BY version"))
        return [ModelSummary(**r._asdict(), live=r.version in live) for r in records]
