"""The SQLite file: its version, its transactions, the event log and small notes."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

from livepick.errors import InputError
from livepick.protocol.events import Event, EventType

FORMAT_VERSION = 1
# What a full, read-only or unreachable OUT raises.
STORAGE_ERRORS = (OSError, sqlite3.OperationalError)


class Database:
    """Has one writer, the daemon's main thread. Events are announced only once committed."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.listeners: list[Callable[[Event, str], None]] = []
        self._after_commit: list[Callable[[], object]] = []
        try:
            self._connection = _copy_of(path) if read_only else _opened(path)
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path}: cannot be opened as a ledger ({error})") from None
        self.execute = self._connection.execute

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. May be nested; the outermost commits."""
        outermost, mark = not self._connection.in_transaction, len(self._after_commit)
        self.execute("BEGIN IMMEDIATE" if outermost else "SAVEPOINT part")
        try:
            yield
            self.execute("COMMIT" if outermost else "RELEASE part")
        except BaseException:
            del self._after_commit[mark:]
            if self.in_transaction:  # a full disk has already rolled everything back
                self.execute("ROLLBACK" if outermost else "ROLLBACK TO part")
                if not outermost:
                    self.execute("RELEASE part")
            raise
        if outermost:
            actions, self._after_commit = self._after_commit, []
            for action in actions:
                action()

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    def after_commit(self, action: Callable[[], object]) -> None:
        """Outside a transaction, at once."""
        if self.in_transaction:
            self._after_commit.append(action)
        else:
            action()

    def note(self, key: str, default: Any = None) -> Any:
        row = self.execute("SELECT json FROM notes WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else default

    def set_note(self, key: str, value: Any) -> None:
        self.execute("REPLACE INTO notes VALUES (?, ?)", (key, json.dumps(value)))

    def last_seq(self) -> int:
        return int(self.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0])

    def log(self, type: EventType, **fields: Any) -> None:
        """Append an event, inside a transaction."""
        event = Event(seq=self.last_seq() + 1, time=time.time(), type=type, **fields)
        text = event.model_dump_json(exclude_none=True)
        self.execute("INSERT INTO events VALUES (?, ?)", (event.seq, text))
        for listener in self.listeners:
            self.after_commit(partial(listener, event, text))

    def events(self, since: int, limit: int) -> list[str]:
        query = "SELECT json FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        return [text for (text,) in self.execute(query, (since, limit))]


def _opened(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, timeout=10)
    version = _checked_version(connection, path)
    # WAL is unsafe on NFS. A journal that keeps its length is the cheapest one to flush.
    connection.execute("PRAGMA journal_mode = PERSIST")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA temp_store = MEMORY")
    if not version:
        schema = resources.files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
        connection.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
    return connection


def _copy_of(path: Path) -> sqlite3.Connection:
    """A private copy, so that a slow reader never holds up the daemon's commits."""
    if not path.is_file():
        raise InputError(f"{path.parent}: holds no ledger; `livepick watch` makes one")
    copy = sqlite3.connect("", isolation_level=None)
    with closing(sqlite3.connect(path, timeout=10)) as original:
        _checked_version(original, path)
        original.backup(copy)
    return copy


def _checked_version(connection: sqlite3.Connection, path: Path) -> int:
    version = int(connection.execute("PRAGMA user_version").fetchone()[0])
    if version > FORMAT_VERSION:
        connection.close()
        raise InputError(
            f"{path}: has format {version}, and this livepick reads up to {FORMAT_VERSION}; "
            "upgrade livepick"
        )
    return version
