"""Corrections as stored. None is ever deleted: undoing one sets a flag."""

import json
from typing import Any, NamedTuple

from livepick.jobs.edits import ShownPicks, StoredEdit
from livepick.protocol.base import Kind
from livepick.protocol.replies import Correction
from livepick.service.ledger.database import Database


class CorrectionRecord(NamedTuple):
    seq: int | None
    correction_id: str
    name: str
    kind: Kind
    content: str
    author: str
    time: float
    undone: bool
    model_version: int
    request_hash: str  # tells a retry from another correction that reuses the id
    json: str
    width: int = 0  # these four for micrographs only
    height: int = 0
    pixel_size: float | None = None
    diameter_px: float = 0

    def edit(self) -> StoredEdit:
        return StoredEdit(
            self.seq or 0, self.json, self.model_version, self.width, self.diameter_px
        )

    def message(self) -> Correction:
        return Correction.model_validate({**self._asdict(), self.kind: json.loads(self.json)})


class Corrections:
    def __init__(self, database: Database) -> None:
        self._execute = database.execute

    def add(self, record: CorrectionRecord) -> None:
        self._execute(f"INSERT INTO corrections VALUES ({', '.join('?' * len(record))})", record)

    def undo(self, record: CorrectionRecord) -> None:
        self._execute("UPDATE corrections SET undone = 1 WHERE seq = ?", (record.seq,))

    def get(self, correction_id: str) -> CorrectionRecord | None:
        return next(iter(self._where("correction_id = ?", correction_id)), None)

    def newest(self, name: str | None, limit: int) -> list[CorrectionRecord]:
        if name:
            return self._where("name = ? ORDER BY seq DESC LIMIT ?", name, limit)
        return self._where("1 ORDER BY seq DESC LIMIT ?", limit)

    def in_force(self, kind: Kind, content: str | None, after: int = 0) -> list[CorrectionRecord]:
        condition = "content = ? AND seq > ? AND kind = ? AND NOT undone ORDER BY seq"
        return self._where(condition, content, after, kind)

    def by_content(self, kind: Kind, after: int, through: int) -> list[list[CorrectionRecord]]:
        """Those in force, grouped by file; the most recently corrected file comes last."""
        groups: dict[str, list[CorrectionRecord]] = {}
        condition = "kind = ? AND seq > ? AND seq <= ? AND NOT undone ORDER BY seq"
        for record in self._where(condition, kind, after, through):
            groups.setdefault(record.content, []).append(record)
        return sorted(groups.values(), key=lambda group: group[-1].seq or 0)

    def last_seq(self) -> int:
        return int(self._execute("SELECT coalesce(max(seq), 0) FROM corrections").fetchone()[0])

    def remember_shown(self, content: str, shown: ShownPicks) -> None:
        values = content, shown.model_version, shown.width, shown.xy_bytes
        self._execute("INSERT OR IGNORE INTO shown_picks VALUES (?, ?, ?, ?)", values)

    def shown(self, content: str) -> tuple[ShownPicks, ...]:
        query = "SELECT model_version, width, xy FROM shown_picks WHERE content = ? ORDER BY rowid"
        return tuple(ShownPicks(*row) for row in self._execute(query, (content,)))

    def _where(self, condition: str, *values: Any) -> list[CorrectionRecord]:
        rows = self._execute(f"SELECT * FROM corrections WHERE {condition}", values)
        return [CorrectionRecord(*row) for row in rows]
