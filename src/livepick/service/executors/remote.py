"""What runs on a Dask worker.

Each of its threads hands jobs to a child process, which can be timed out and whose crash costs
that job alone. Jobs and results pass through as bytes, so the Dask worker loads no numerics.
"""

import pickle
import socket
import threading
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from livepick.errors import LivepickError
from livepick.formats.atomic import LEASE, confirm_lease
from livepick.service.executors.local import Worker

_thread = threading.local()


class ClusterError(ConnectionError):
    """The cluster is at fault, not the file."""


@dataclass(frozen=True)
class Order:
    job: bytes
    timeout: float
    lease: Path  # exists for as long as the job's outputs are wanted
    folder: Path | None  # the watched one
    version: str
    environment: dict[str, str]


@dataclass(frozen=True)
class Answer:
    result: bytes | None
    error: Exception | None
    restarts: int


@cache
def own_version() -> str:
    return version("livepick")


def carry_out(order: Order) -> Answer:
    if order.version != own_version():
        return Answer(None, _fault(f"has livepick {own_version()}, not {order.version}"), 0)
    if not hasattr(_thread, "worker"):
        _thread.worker = Worker("worker", (), order.environment)
    worker: Worker = _thread.worker
    before, result, error = worker.restarts, None, None
    try:
        result = worker.call(partial(_in_child, order), order.timeout)
    except (LivepickError, OSError, RuntimeError) as raised:
        error = raised
    return Answer(result, error, worker.restarts - before)


def _in_child(order: Order) -> bytes:
    LEASE.set(order.lease)
    try:
        confirm_lease()
        return pickle.dumps(pickle.loads(order.job)())
    except FileNotFoundError:
        for folder in (order.lease.parent, order.folder):
            if folder and not folder.is_dir():
                raise _fault(f"does not see {folder}; is it mounted there?") from None
        if not order.lease.exists():
            raise _fault(f"does not see what was just written to {order.lease.parent}") from None
        raise


def _fault(text: str) -> ClusterError:
    return ClusterError(f"the cluster's worker on {socket.gethostname()} {text}")
