"""Telling whether an input file is still the one that was seen."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from livepick.errors import NotReadyError

SAMPLES = 32
SAMPLE_BYTES = 4096


class Stamp(NamedTuple):
    size: int
    mtime_ns: int
    ctime_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def same_writing(self, other: "Stamp") -> bool:
        """ctime alone also changes on a rename, a new link or new permissions."""
        return self[:2] == other[:2]


class ChangedError(NotReadyError):
    """The file changed since it was seen, so whatever was read of it is void."""


@contextmanager
def unchanged(path: Path, seen: Stamp) -> Iterator[None]:
    def check() -> None:
        if Stamp.of(path.stat()) != seen:
            raise ChangedError(f"{path}: is still being written")

    check()
    try:
        yield
    finally:
        check()


def is_intact(path: Path, seen: Stamp) -> bool:
    try:
        return Stamp.of(path.stat()).same_writing(seen)
    except OSError:
        return False


def fingerprint(path: Path, name: str = "") -> str:
    """Identifies a named file's content by its length and blocks spread from first to last."""
    with path.open("rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        digest = hashlib.sha256(f"{name}/{size}".encode())
        span = max(size - SAMPLE_BYTES, 0)
        for sample in range(SAMPLES):
            digest.update(os.pread(file.fileno(), SAMPLE_BYTES, span * sample // (SAMPLES - 1)))
    return digest.hexdigest()[:24]
