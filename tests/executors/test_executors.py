"""What every executor must do."""

import asyncio
import os
import signal
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import jobs
from support.cluster import Cluster
from support.daemon import wait_for

from livepick.config.settings import Config
from livepick.errors import InputError
from livepick.service.executors import make_executor
from livepick.service.executors.interface import JobTimeoutError, WorkerLostError

LIMIT = 120


@pytest.fixture(scope="module", params=["local", "dask"])
def settings(request, tmp_path_factory):
    if request.param == "local":
        yield {"workers": 1}
        return
    with Cluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster.start_scheduler().add_workers(1).settings


@pytest.fixture
def check(settings, tmp_path, monkeypatch):
    """Runs a coroutine function with an executor that has one core."""
    monkeypatch.setenv("PYTHONPATH", str(Path(jobs.__file__).parents[1]))

    async def with_executor(scenario):
        executor = make_executor(Config(out=tmp_path, **settings), [])
        try:
            await scenario(executor)
        finally:
            await executor.close()

    return lambda scenario: asyncio.run(with_executor(scenario))


def test_each_job_gets_its_own_result(check, tmp_path):
    async def scenario(executor):
        results = await asyncio.gather(
            *(executor.run(partial(np.arange, n), LIMIT) for n in range(20))
        )
        assert [result.tolist() for result in results] == [list(range(n)) for n in range(20)]
        assert await executor.run(partial(print), LIMIT) is None
        assert executor.capacity >= 1
        assert (executor.restarts, executor.problem) == (0, None)

    check(scenario)
    assert not list(tmp_path.iterdir())


def test_errors_keep_what_a_diagnosis_needs(check, tmp_path):
    async def scenario(executor):
        with pytest.raises(InputError, match=r"^x is damaged$"):
            await executor.run(partial(jobs.refuse, "x is damaged"), LIMIT)
        with pytest.raises(FileNotFoundError) as missing:
            await executor.run((tmp_path / "gone").read_bytes, LIMIT)
        assert missing.value.filename == str(tmp_path / "gone")
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            await executor.run(partial(divmod, 1, 0), LIMIT)
        assert executor.restarts == 0

    check(scenario)


def test_a_job_past_its_time_limit_is_killed(check, tmp_path):
    async def scenario(executor):
        pid = await executor.run(os.getpid, LIMIT)
        with pytest.raises(JobTimeoutError, match=r"0\.2 s"):
            await executor.run(partial(jobs.announce_and_hang, tmp_path / "pid"), 0.2)
        assert not psutil.pid_exists(pid)
        assert await executor.run(os.getpid, LIMIT) != pid
        assert executor.restarts == 1

    check(scenario)


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGABRT])
def test_a_busy_worker_that_dies_costs_only_its_job(check, tmp_path, death):
    async def scenario(executor):
        note = tmp_path / "pid"
        doomed = asyncio.create_task(executor.run(partial(jobs.announce_and_hang, note), LIMIT))
        await asyncio.to_thread(wait_for, note.exists)
        queued = asyncio.create_task(executor.run(partial(pow, 2, 5), LIMIT))
        os.kill(int(note.read_text()), death)
        with pytest.raises(WorkerLostError):
            await doomed
        assert await queued == 32
        assert executor.restarts == 1

    check(scenario)


def test_an_idle_worker_that_dies_costs_no_job(check):
    async def scenario(executor):
        process = psutil.Process(await executor.run(os.getpid, LIMIT))
        process.kill()
        wait_for(lambda: process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1)
        assert await executor.run(partial(pow, 2, 5), LIMIT) == 32
        assert executor.restarts == 1

    check(scenario)


def test_closing_does_not_wait_for_a_running_job(check, tmp_path):
    note = tmp_path / "pid"

    async def scenario(executor):
        running = asyncio.create_task(executor.run(partial(jobs.announce_and_hang, note), 900))
        await asyncio.to_thread(wait_for, note.exists)
        running.cancel()
        await asyncio.wait([running])

    check(scenario)
    assert list(tmp_path.iterdir()) == [note]
    if psutil.pid_exists(pid := int(note.read_text())):  # a cluster's runs on to its time limit
        os.kill(pid, signal.SIGKILL)
