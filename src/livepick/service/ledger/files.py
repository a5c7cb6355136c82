"""The ledger's record of every file that was seen."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from livepick.formats.layout import stem_of
from livepick.jobs.source import Stamp
from livepick.protocol.base import Cause, Kind, State
from livepick.protocol.replies import FileSummary
from livepick.service.ledger.database import Database

Failure = Literal["input", "setup", "missing", "timeout", "crash", "internal"]
Skip = Literal["rule", "old", "twin"]


class Listed(NamedTuple):
    """What the lists of results need of a record."""

    name: str
    stem: str
    kind: Kind
    summed: bool
    optics: str


class FileRecord(NamedTuple):
    id: int | None
    name: str
    kind: Kind
    state: State
    size: int
    mtime_ns: int
    ctime_ns: int
    time: float  # when it was found
    reason: str | None = None
    why: Failure | Skip | None = None  # the reason's kind
    stem: str | None = None  # of its outputs; unique

    content: str | None = None  # fingerprint of the file as the stored result read it
    rewritten: bool = False  # since then
    doubts: int = 0  # hints that the result may be out of date: a late sidecar, a new ctime
    revision: int = 0
    first_revision: int = 0  # of this content; corrections to earlier ones come too late
    cause: Cause | None = None
    read_settings: str = ""  # these three are digests; see Recipe
    pick_settings: str = ""
    show_settings: str = ""
    model_version: int = 0
    threshold: float | None = None
    edits: int = 0  # corrections and undos accepted
    shown_edits: int = 0  # and how many of them the result shows

    count: int | None = None  # type: ignore[assignment]  # hides tuple.count
    frames: int | None = None
    summed: bool = False
    optics: str | None = None  # JSON
    total_drift_px: float | None = None
    junk_share: float | None = None
    mean_intensity: float | None = None
    rejected: str | None = None

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.size, self.mtime_ns, self.ctime_ns)

    @property
    def output_name(self) -> str:
        return (self.stem or stem_of(self.name)) + PurePosixPath(self.name).suffix

    def listed(self) -> Listed:
        return Listed._make(getattr(self, key) for key in Listed._fields)

    def summary(self) -> FileSummary:
        return FileSummary.model_validate(self._asdict())


class Tally(NamedTuple):
    kind: Kind
    state: State
    model_version: int
    settings: str
    pending: bool
    files: int
    rejected: int
    total: int


_COLUMNS = ", ".join(FileRecord._fields)
_INSERT = f"INSERT INTO files ({_COLUMNS}) VALUES ({', '.join('?' * len(FileRecord._fields))})"
_UPDATE = f"UPDATE files SET {', '.join(f'{c} = ?' for c in FileRecord._fields[2:])} WHERE id = ?"


class Files:
    def __init__(self, database: Database) -> None:
        self._execute = database.execute

    def get(self, name: str) -> FileRecord | None:
        return next(self._where("name = ?", name), None)

    def save(self, record: FileRecord) -> FileRecord:
        if record.id is None:
            return record._replace(id=self._execute(_INSERT, record).lastrowid)
        self._execute(_UPDATE, (*record[2:], record.id))
        return record

    def drop(self, record: FileRecord) -> None:
        self._execute("DELETE FROM files WHERE id = ?", (record.id,))

    def drop_ignored(self, reason: str) -> None:
        self._execute(
            "DELETE FROM files WHERE state = 'ignored' AND reason = ? AND stem IS NULL", (reason,)
        )

    def page(self, state: State | None, after: int = 0, limit: int = -1) -> list[FileRecord]:
        if state:
            return list(
                self._where("state = ? AND id > ? ORDER BY id LIMIT ?", state, after, limit)
            )
        return list(self._where("id > ? ORDER BY id LIMIT ?", after, limit))

    def newest_done(self, kind: Kind, limit: int) -> list[FileRecord]:
        return list(
            self._where("state = 'done' AND kind = ? ORDER BY id DESC LIMIT ?", kind, limit)
        )

    def starting_with(self, prefix: str) -> list[FileRecord]:
        return list(self._where("name >= ? AND name < ?", prefix, prefix + "\U0010ffff"))

    def is_stem_taken(self, stem: str) -> bool:
        return bool(self._execute("SELECT 1 FROM files WHERE stem = ?", (stem,)).fetchone())

    def waiting(self) -> list[str]:
        query = "SELECT name FROM files WHERE state = 'waiting' ORDER BY id"
        return [name for (name,) in self._execute(query)]

    def settled(self) -> Iterator[tuple[str, int, int, int, Kind, str | None]]:
        """Name, stamp, kind and the rule that skips it, of each file that needs nothing more."""
        return self._execute(
            """SELECT name, size, mtime_ns, ctime_ns, kind, CASE why WHEN 'rule' THEN reason END
            FROM files WHERE state != 'waiting' AND why IS NOT 'missing'
            AND NOT (state = 'done' AND doubts)"""
        )

    def stale(self, kind: Kind, model_version: int, settings: str) -> list[str]:
        """Names of the results made otherwise, oldest first."""
        query = """SELECT name FROM files JOIN file_tallies AS t USING (id)
            WHERE files.state = 'done' AND t.kind = ?
            AND (pending OR t.model_version != ? OR settings != ?) ORDER BY id"""
        return [name for (name,) in self._execute(query, (kind, model_version, settings))]

    def reopen(self, kind: Kind, settings: str, all_failures: bool) -> None:
        """Put back to waiting what other settings made, and what was not the file's own fault."""
        self._execute(
            """UPDATE files SET state = 'waiting' WHERE kind = ? AND stem IS NOT NULL AND (
                state = 'done' AND read_settings || pick_settings || show_settings != ?
                OR state = 'failed' AND (? OR why NOT IN ('input', 'missing')))""",
            (kind, settings, all_failures),
        )

    def listed(self) -> list[Listed]:
        """The results that were not rejected."""
        columns = ", ".join(Listed._fields)
        query = f"SELECT {columns} FROM files WHERE state = 'done' AND rejected IS NULL"
        return list(map(Listed._make, self._execute(query)))

    def tallies(self) -> list[Tally]:
        return [Tally(*row) for row in self._execute("SELECT * FROM tallies")]

    def _where(self, condition: str, *values: Any) -> Iterator[FileRecord]:
        rows = self._execute(f"SELECT {_COLUMNS} FROM files WHERE {condition}", values).fetchall()
        return map(FileRecord._make, rows)
