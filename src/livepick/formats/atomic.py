"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

PARTIAL_PREFIX = ".livepick-partial-"
# Of a job on a cluster: a file that is removed once the job's outputs are no longer wanted.
LEASE: ContextVar[Path | None] = ContextVar("lease", default=None)


@contextmanager
def replacing(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a hidden path with the same suffix to write to; on success it becomes `target`.

    `durable=False` skips the flush to disk, for files that can be made again.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(6)}{target.suffix}")
    try:
        yield partial
        if durable:
            flush(partial)
        confirm_lease()
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def confirm_lease() -> None:
    if lease := LEASE.get():
        lease.open("rb").close()  # unlike a stat, this makes NFS ask the server


def write_text(target: Path, text: str, *, durable: bool = True) -> None:
    with replacing(target, durable=durable) as partial:
        partial.write_text(text, encoding="utf-8")


def copy_file(source: Path, target: Path) -> None:
    with replacing(target) as partial:
        shutil.copyfile(source, partial)
    flush(target.parent)


def write_secret(target: Path, text: str) -> None:
    with replacing(target) as partial:
        partial.touch(mode=0o600)
        partial.write_text(text, encoding="utf-8")


def flush(path: Path) -> None:
    """Force a file, or a folder's list of names, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
