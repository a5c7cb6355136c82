"""A worker process: `python -m livepick.jobs.worker ROLE PIPE [MODULE...]`. ROLE is for `ps`."""

import importlib
import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from livepick.errors import LivepickError


def serve(pipe: Connection) -> None:
    while True:
        job = pipe.recv_bytes()
        try:
            answer = pickle.dumps((True, pickle.loads(job)()))
        except (LivepickError, OSError) as error:
            answer = pickle.dumps((False, error))
        except Exception as error:
            # A library's own exception class may not survive pickling; its text does.
            plain = RuntimeError(f"{type(error).__name__}: {error}")
            plain.add_note(traceback.format_exc())
            answer = pickle.dumps((False, plain))
        pipe.send_bytes(answer)


def exit_with_parent() -> None:
    """Standard input closes however the parent ends, even by SIGKILL."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    for module in sys.argv[3:]:
        importlib.import_module(module)
    with suppress(EOFError, ConnectionError):  # the parent is gone
        serve(Connection(int(sys.argv[2])))
