"""Whose fault an error is: the file's, the settings', or the system's for the time being."""

import errno
import sqlite3
from pathlib import Path

from livepick.errors import InputError, LivepickError
from livepick.service.executors.interface import JobTimeoutError, WorkerLostError
from livepick.service.ledger.files import Failure

MAX_CRASHES = 3  # of workers on one file, before the file is blamed
ABOUT_THE_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ELOOP)


def diagnose(error: Exception, source: Path) -> tuple[Failure | None, str]:
    """The kind of failure (None for a system error, which must not condemn a file) and why."""
    if isinstance(error, JobTimeoutError):
        return "timeout", f"{source}: {error}"
    if isinstance(error, WorkerLostError):
        return "crash", f"{source}: {error}"
    if isinstance(error, LivepickError):
        return "input" if isinstance(error, InputError) else "setup", str(error)
    if isinstance(error, sqlite3.OperationalError):
        return None, f"the ledger cannot be written: {error}"
    if not isinstance(error, OSError):
        return "internal", f"{source}: unexpected {error}"
    text = f"{error.filename or source}: {error.strerror or error}"
    about_source = str(error.filename) == str(source)
    if error.errno == errno.ENOENT:
        if not about_source:
            return "setup", text
        if source.is_symlink():
            return "input", f"{source}: is a link to a file that does not exist"
        return "missing", f"{source}: is gone, so it cannot be read"
    if error.errno in ABOUT_THE_NAME or (about_source and error.errno == errno.EACCES):
        return "input", text
    return None, text
