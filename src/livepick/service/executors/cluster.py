"""Jobs on a Dask cluster. They wait out a lost scheduler or an empty cluster."""

import asyncio
import concurrent.futures
import logging
import os
import pickle
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from distributed import Client, KilledWorker

from livepick.config.settings import Config
from livepick.errors import SetupError
from livepick.formats.atomic import PARTIAL_PREFIX
from livepick.service.executors.interface import Result, WorkerLostError
from livepick.service.executors.local import KEEP_FREED_MEMORY
from livepick.service.executors.remote import Answer, ClusterError, Order, carry_out, own_version
from livepick.service.executors.schedulers import choose_scheduler

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
CONNECT_SECONDS = 3
SILENCE_SECONDS = 30  # after which a scheduler counts as lost
CLOSE_SECONDS = 2
CANCEL_SECONDS = 20  # for Slurm to take back our jobs
JOBS_PER_THREAD = 2  # the second hides the round trip


class DaskExecutor:
    def __init__(self, config: Config) -> None:
        if config.out is None:
            raise SetupError("give --out")
        self._config, self._out = config, config.out
        self._scheduler = choose_scheduler(config, config.out)
        # A job's process gets the same limits on threads as a local one.
        limits = {key: value for key, value in os.environ.items() if "_THREADS" in key}
        self._environment = KEEP_FREED_MEMORY | limits
        self._client: Client | None = None
        self._attempts: set[asyncio.Task[Answer]] = set()
        self._has_workers, self._has_looked = asyncio.Event(), asyncio.Event()
        self._threads: dict[str, int] = {}  # by worker
        self.restarts = 0
        self.problem: str | None = None
        _quieten_dask()
        self._keeper = asyncio.create_task(self._keep_connected())

    @property
    def capacity(self) -> int:
        return min(JOBS_PER_THREAD * sum(self._threads.values()), self._scheduler.max_jobs)

    async def cores(self) -> int:
        """As of the first look at the cluster, or a later one."""
        await self._has_looked.wait()
        return sum(self._threads.values())

    async def run(self, job: Callable[[], Result], timeout: float) -> Result:
        pickled, answer = pickle.dumps(job), None
        while answer is None:
            await self._has_workers.wait()
            async with self._leased(pickled, timeout) as order:
                answer = await self._attempt(order)
        self.restarts += answer.restarts
        if answer.error:
            raise answer.error
        result: Result = pickle.loads(answer.result or b"")
        return result

    async def close(self) -> None:
        self._keeper.cancel()
        await asyncio.wait([self._keeper], timeout=CLOSE_SECONDS)
        await self._disconnect()
        await asyncio.wait([asyncio.create_task(self._scheduler.close())], timeout=CANCEL_SECONDS)

    @asynccontextmanager
    async def _leased(self, job: bytes, timeout: float) -> AsyncIterator[Order]:
        """Dask may leave a second copy of a job running. Without the lease it replaces no file."""
        lease = self._out / f"{PARTIAL_PREFIX}lease-{secrets.token_hex(8)}"
        try:
            await asyncio.to_thread(lease.touch)
            yield Order(job, timeout, lease, self._config.folder, own_version(), self._environment)
        finally:
            await asyncio.to_thread(lease.unlink, missing_ok=True)

    async def _attempt(self, order: Order) -> Answer | None:
        """None if the connection was lost meanwhile."""
        if self._client is None:
            return None
        attempt = asyncio.create_task(_submit(self._client, order))
        self._attempts.add(attempt)
        try:
            await asyncio.wait([attempt])
            return attempt.result() if not attempt.cancelled() else None
        except (concurrent.futures.CancelledError, OSError):
            await asyncio.sleep(POLL_SECONDS)
            return None
        except KilledWorker:
            raise WorkerLostError("every Dask worker that took it died") from None
        except Exception as error:
            raise ClusterError(
                f"the cluster cannot run livepick ({error}); is it installed on every node?"
            ) from None
        finally:
            attempt.cancel()
            self._attempts.remove(attempt)

    async def _keep_connected(self) -> None:
        while True:
            try:
                await self._follow_scheduler()
            except Exception as error:
                cause = str(error.__cause__ or error).rpartition(": ")[2] or "it does not answer"
                self._report(f"the scheduler of {self._config.cluster} is out of reach: {cause}")
            await self._disconnect()
            await asyncio.sleep(POLL_SECONDS)

    async def _follow_scheduler(self) -> None:
        self._client = client = Client(
            await self._scheduler.address(),
            security=self._scheduler.security,
            timeout=CONNECT_SECONDS,
            asynchronous=True,
            set_as_default=False,
            name="livepick",
        )
        await asyncio.wait_for(client, SILENCE_SECONDS)
        while client.status == "running":
            refusal = await self._scheduler.maintain()
            threads = await asyncio.wait_for(client.nthreads(), SILENCE_SECONDS)
            self.restarts += len(self._threads.keys() - threads.keys())
            self._threads = threads
            empty = refusal or f"the cluster {self._config.cluster} has no workers"
            self._report(None if threads else empty)
            await asyncio.sleep(POLL_SECONDS)
        raise ConnectionError("the connection was lost")

    def _report(self, problem: str | None) -> None:
        problem = problem and f"Files wait, because {problem}"
        if problem and problem != self.problem:
            log.warning("%s", problem)
        if not problem and not self._has_workers.is_set():
            log.info("The cluster is at work, with %d core(s)", sum(self._threads.values()))
        self.problem = problem
        self._has_looked.set()
        (self._has_workers.clear if problem else self._has_workers.set)()

    async def _disconnect(self) -> None:
        client, self._client, self._threads = self._client, None, {}
        self._has_workers.clear()
        for attempt in self._attempts:
            attempt.cancel()
        if client is not None:
            with suppress(Exception):
                await asyncio.wait_for(client.close(), CLOSE_SECONDS)


async def _submit(client: Client, order: Order) -> Answer:
    if client.status != "running":
        raise ConnectionError
    future = client.submit(carry_out, order, pure=False)
    try:
        answer: Answer = await future
        return answer
    finally:
        future.release()


def _quieten_dask() -> None:
    """Dask logs each lost connection with tracebacks, in a format of its own. We say it once."""
    logger = logging.getLogger("distributed")
    logger.handlers, logger.propagate = [logging.NullHandler()], False
