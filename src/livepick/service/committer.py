"""Gathers changes to the ledger into shared commits, so that a burst costs few flushes."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from livepick.service.ledger import Ledger

log = logging.getLogger(__name__)
Result = TypeVar("Result")
MAX_BATCH = 64


class Committer:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._pending: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []
        self._pauses = 0
        self.problem: str | None = None  # why the last commit failed

    async def __call__(self, change: Callable[[], Result]) -> Result:
        """Run `change` in a transaction, with nothing else between its reads and its writes."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Result] = loop.create_future()
        if not self._pending:
            loop.call_soon(self._flush)
        self._pending.append((change, future))
        return await future

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold back all changes, so that OUT can be copied as of one moment."""
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        if self._pauses or not self._pending:
            return
        batch = [entry for entry in self._pending[:MAX_BATCH] if not entry[1].cancelled()]
        del self._pending[:MAX_BATCH]
        if self._pending:
            asyncio.get_running_loop().call_soon(self._flush)
        try:
            with self._ledger.transaction():
                outcomes = [self._attempt(change) for change, _ in batch]
            self.problem = None
        except Exception as error:
            self.problem = f"the ledger cannot be written: {error}"
            outcomes = [(None, error)] * len(batch)
        for (_, future), (result, failure) in zip(batch, outcomes, strict=True):
            if failure:
                future.set_exception(failure)
            else:
                future.set_result(result)

    def _attempt(self, change: Callable[[], Any]) -> tuple[Any, Exception | None]:
        try:
            with self._ledger.transaction():
                return change(), None
        except sqlite3.OperationalError:
            raise
        except Exception as error:
            return None, error
