"""Jobs that misbehave. Worker processes import them from here."""

import os
import time

from livepick.errors import InputError
from livepick.formats.atomic import write_text


def refuse(text):
    raise InputError(text)


def announce_and_hang(path):
    write_text(path, str(os.getpid()))
    time.sleep(600)


def write_when_told(folder, target):
    """Announces itself as FOLDER/PID.started, and waits for FOLDER/PID.go."""
    note = folder / str(os.getpid())
    write_text(note.with_suffix(".started"), "")
    while not note.with_suffix(".go").exists():
        time.sleep(0.01)
    try:
        write_text(target, note.name)
    finally:
        note.with_suffix(".ended").touch()
    return os.getpid()
