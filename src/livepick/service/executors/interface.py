"""What the daemon and the batch commands need of an executor."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from livepick.errors import LivepickError

Result = TypeVar("Result")


class WorkerLostError(LivepickError):
    """The process that ran the job died. The job may or may not be to blame."""


class JobTimeoutError(LivepickError):
    def __str__(self) -> str:
        return f"took longer than the job_timeout of {self.args[0]:g} s"


class Executor(Protocol):
    @property
    def capacity(self) -> int:
        """How many jobs to hand over at a time. Others wait, so that priorities still hold."""

    @property
    def restarts(self) -> int:
        """Workers replaced so far."""

    @property
    def problem(self) -> str | None:
        """Why jobs have to wait at present."""

    async def run(self, job: Callable[[], Result], timeout: float) -> Result:
        """Run a picklable job and raise what it raises, WorkerLostError or JobTimeoutError."""

    async def close(self) -> None:
        """Stop, abandoning the jobs that still run."""
