"""Worker processes on this machine. Each has a pipe of its own, so its death harms no other."""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from livepick.service.executors.interface import JobTimeoutError, Result, WorkerLostError

MAX_DEFAULT_WORKERS = 4
# glibc otherwise returns each large temporary array to the system and faults it in anew.
KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(96 * 2**20),
}


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, MAX_DEFAULT_WORKERS)


class Worker:
    """One process at a time, used from one thread at a time."""

    def __init__(
        self, role: str, preload: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> None:
        self._role, self._preload, self._environment = role, preload, dict(environment or {})
        self._process: subprocess.Popen[bytes] | None = None
        self.restarts = 0

    def start(self) -> None:
        if self._process and self._process.poll() is not None:
            self._replace()
        if self._process:
            return
        self._pipe, theirs = Pipe()
        command = [sys.executable, "-P", "-m", "livepick.jobs.worker", self._role]
        with theirs:
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno()), *self._preload],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=KEEP_FREED_MEMORY | dict(os.environ) | self._environment,
            )

    def call(self, job: Callable[[], Any], timeout: float) -> Any:
        self.start()
        try:
            self._pipe.send(job)
            answer = self._pipe.recv_bytes() if self._pipe.poll(timeout) else None
        except (EOFError, OSError):
            raise WorkerLostError(f"its worker died ({self._replace()})") from None
        if answer is None:
            self._replace()
            raise JobTimeoutError(timeout)
        succeeded, value = pickle.loads(answer)
        if succeeded:
            return value
        raise value

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def stop(self) -> int:
        process, self._process = self._process, None
        if not process:
            return 0
        process.kill()
        self._pipe.close()
        with process:
            return process.wait()

    def _replace(self) -> str:
        self.restarts += 1
        code = self.stop()
        if code == -signal.SIGKILL:
            return "killed, perhaps for lack of memory"
        return signal.strsignal(-code) or "" if code < 0 else f"exit code {code}"


class LocalPool:
    problem = None

    def __init__(
        self, size: int, preload: Sequence[str] = (), role: str = "worker", attempts: int = 1
    ) -> None:
        """`attempts`: how many processes may die on one job before its caller hears of it."""
        self._attempts = attempts
        self._workers = [Worker(role, preload) for _ in range(size)]
        self._threads = ThreadPoolExecutor(size)
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()
        for worker in self._workers:
            self._idle.put_nowait(worker)

    @property
    def capacity(self) -> int:
        return len(self._workers)

    @property
    def restarts(self) -> int:
        return sum(worker.restarts for worker in self._workers)

    def warm_up(self) -> None:
        """Start the processes ahead of their first jobs."""
        for worker in self._workers:
            worker.start()

    async def run(self, job: Callable[[], Result], timeout: float) -> Result:
        for _ in range(self._attempts - 1):
            with suppress(WorkerLostError):
                return await self._run_once(job, timeout)
        return await self._run_once(job, timeout)

    async def _run_once(self, job: Callable[[], Result], timeout: float) -> Result:
        worker = await self._idle.get()
        call = asyncio.get_running_loop().run_in_executor(self._threads, worker.call, job, timeout)

        def release(done: "asyncio.Future[Any]") -> None:
            done.exception()  # counts as seen, should the caller have been cancelled
            self._idle.put_nowait(worker)

        call.add_done_callback(release)
        result: Result = await asyncio.shield(call)
        return result

    async def close(self) -> None:
        while self._idle.qsize() < self.capacity:
            for worker in self._workers:
                worker.kill()
            await asyncio.sleep(0.01)
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()
