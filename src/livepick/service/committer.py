"""Gathers changes to the ledger into shared commits, so that a burst costs few flushes."""

import asyncio
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from livepick.service.ledger import Ledger

Result = TypeVar("Result")
Entry = tuple[Callable[[], Any], asyncio.Future[Any]]
MAX_PATIENT = 128
BATCH_SECONDS = 0.025  # of changes; those that are left go into the next commit
REST_FACTOR = 6  # flushes for patient changes take a seventh of the event loop's time
MAX_REST_SECONDS = 0.5


class Committer:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._prompt: deque[Entry] = deque()
        self._patient: deque[Entry] = deque()
        self._pauses = 0
        self._timer: asyncio.TimerHandle | None = None
        self._rested_at = 0.0
        self.problem: str | None = None  # why the last commit failed

    async def __call__(self, change: Callable[[], Result], *, patient: bool = False) -> Result:
        """Run `change` in a transaction, with nothing else between its reads and its writes.

        A flush holds up the event loop, so soon after one a `patient` change waits for company.
        """
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        (self._patient if patient else self._prompt).append((change, future))
        self._flush_at(self._rested_at if patient and len(self._patient) < MAX_PATIENT else 0)
        return await future

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold back all changes, so that OUT can be copied as of one moment."""
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            self._flush_at(0)

    def close(self) -> None:
        """Hold back all changes for good; the end of the event loop cancels those who wait."""
        self._pauses += 1

    def _flush_at(self, when: float) -> None:
        if self._timer:
            if self._timer.when() <= when:
                return
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_at(when, self._flush)

    def _flush(self) -> None:
        self._timer = None
        if self._pauses or not (entry := self._next()):
            return
        batch, end = [entry], time.monotonic() + BATCH_SECONDS
        try:
            with self._ledger.transaction():
                outcomes = [self._attempt(entry[0])]
                while (now := time.monotonic()) < end and (entry := self._next()):
                    batch.append(entry)
                    outcomes.append(self._attempt(entry[0]))
            rest = min(REST_FACTOR * (time.monotonic() - now), MAX_REST_SECONDS)
            self._rested_at, self.problem = asyncio.get_running_loop().time() + rest, None
        except Exception as error:
            self.problem = f"the ledger cannot be written: {error}"
            outcomes = [(None, error)] * len(batch)
        for (_, future), (result, failure) in zip(batch, outcomes, strict=True):
            if failure:
                future.set_exception(failure)
            else:
                future.set_result(result)
        if self._prompt or self._patient:
            self._flush_at(0)

    def _next(self) -> Entry | None:
        while waiting := self._prompt or self._patient:
            if not (entry := waiting.popleft())[1].cancelled():
                return entry
        return None

    def _attempt(self, change: Callable[[], Any]) -> tuple[Any, Exception | None]:
        try:
            with self._ledger.transaction():
                return change(), None
        except sqlite3.OperationalError:
            raise
        except Exception as error:
            return None, error
