"""Background tasks that last as long as the daemon."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Self


class Duties:
    """If one fails, the task that started them is cancelled and the failure is raised there.

    A daemon without its trainer or its socket would look alive; ending lets systemd restart it.
    """

    def __init__(self) -> None:
        self._owner = asyncio.current_task()
        self._tasks: list[asyncio.Task[None]] = []
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for task in self._tasks:
            task.cancel()
        if self._failure:
            raise self._failure

    def add(self, duty: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.append(task := asyncio.create_task(duty))
        task.add_done_callback(self._check)
        return task

    def _check(self, task: "asyncio.Task[None]") -> None:
        if not task.cancelled() and task.exception() and self._owner and not self._failure:
            self._failure = task.exception()
            self._owner.cancel()
