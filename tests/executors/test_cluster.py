"""A real Dask cluster that loses workers and its scheduler, under the daemon and the commands."""

import asyncio
import os
import signal
from collections import Counter
from functools import partial

import mrcfile
import numpy as np
import psutil
import pytest
from support import jobs
from support.cluster import Cluster, write_certificate
from support.daemon import Daemon, deliver, livepick, wait_for
from support.samples import (
    NUCLEI,
    PARTICLES,
    fetch,
    files_below,
    micrograph,
    monitoring_url,
    movie,
    write_stack,
)
from support.specimen import SIZE, mend, specimen

from livepick.config.settings import Config
from livepick.service.executors import cluster as cluster_module
from livepick.service.executors import make_executor
from livepick.service.executors.remote import ClusterError


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster.start_scheduler().add_workers(1)


def run(settings, scenario):
    async def with_executor():
        executor = make_executor(Config(**settings), [])
        try:
            await scenario(executor)
        finally:
            await executor.close()

    asyncio.run(with_executor())


def test_a_night_of_failures_loses_and_doubles_nothing(tmp_path):
    with (
        Cluster(tmp_path) as cluster,
        Daemon(tmp_path, *PARTICLES, *cluster.options, "--workers", 4) as daemon,
    ):

        def collect(numbers):
            for number in numbers:
                daemon.deliver(f"{number:02}.mrc", micrograph(number))

        def is_held_up(cause):
            status = daemon.client.status()
            return not status.healthy and any(cause in notice for notice in status.notices)

        def freeze_a_worker():
            """Its job's process stands still, so that it surely holds a job when it is killed."""
            worker, job = wait_for(cluster.job_processes)[0]
            job.suspend()
            return worker

        collect(range(12))
        daemon.deliver("movie.mrc", movie())
        wait_for(lambda: is_held_up("out of reach"))
        cluster.start_scheduler()
        wait_for(lambda: is_held_up("no workers"))
        daemon.wait(waiting=13, failed=0)

        cluster.add_workers(2)
        cluster.kill(freeze_a_worker())
        daemon.wait(done=13, failed=0, healthy=True)

        freeze_a_worker()
        collect(range(12, 20))
        wait_for(lambda: list(daemon.out.glob(".*lease*")))
        cluster.kill(cluster.scheduler, *cluster.workers)
        wait_for(lambda: is_held_up("out of reach"))
        assert fetch(monitoring_url(daemon, "/healthz"))[0] == 503
        cluster.start_scheduler().add_workers(1)
        daemon.wait(done=21, failed=0, healthy=True)
        assert set(Counter(event.name for event in daemon.events("picks")).values()) == {1}

        freeze_a_worker()
        late = daemon.deliver("late.mrc", micrograph())
        wait_for(lambda: list(daemon.out.glob(".*lease*")))
        cluster.scheduler.send_signal(signal.SIGSTOP)
        assert daemon.stop() == 0
        assert "Traceback" not in daemon.log
        assert not list(daemon.out.glob(".*lease*"))

    late.unlink()
    local = tmp_path / "local"
    livepick("pick", daemon.folder, "--out", local, *PARTICLES, "--workers=1", check=True)
    assert files_below(daemon.out / "picks") == files_below(local / "picks") != {}
    assert np.array_equal(*(mrcfile.read(o / "micrographs/movie.mrc") for o in (daemon.out, local)))


def test_pick_gives_the_same_files_and_the_same_failures(cluster, tmp_path):
    deliver(tmp_path / "in", "a/good.mrc", micrograph())
    (tmp_path / "in/bad.mrc").write_bytes(b"not an image" * 200)
    local, remote = (
        livepick("pick", tmp_path / "in", "--out", tmp_path / name, *PARTICLES, *options)
        for name, options in (("local", ["--workers=1"]), ("remote", cluster.options))
    )
    assert (remote.returncode, remote.stderr) == (1, local.stderr)
    assert "bad.mrc" in remote.stderr
    assert files_below(tmp_path / "remote/picks") == files_below(tmp_path / "local/picks") != {}


def test_a_model_taught_under_running_jobs_gives_the_results_of_a_local_run(cluster, tmp_path):
    with Daemon(tmp_path, *SIZE, *cluster.options, "--repick-pause", 0) as daemon:
        daemon.deliver("taught.mrc", specimen()[0])
        daemon.wait(done=1)
        (job_process,) = psutil.Process(cluster.workers[0].pid).children()
        job_process.suspend()
        try:
            daemon.deliver("in-flight.mrc", specimen(1)[0])
            wait_for(lambda: list(daemon.out.glob(".*lease*")))
            mend(daemon.client, "taught.mrc", specimen()[1])
            assert daemon.client.sync().model_version == 1
        finally:
            job_process.resume()
        daemon.wait(done=2, stale=0)
        revisions = [event for event in daemon.events("picks") if event.name == "in-flight.mrc"]
        assert [event.model_version for event in revisions] == [0, 1]
    model, local = daemon.out / "models/000001.model", tmp_path / "local"
    livepick("pick", daemon.folder / "in-flight.mrc", "--out", local, "--model", model, check=True)
    ours, theirs = (out / "picks/in-flight_autopick.star" for out in (daemon.out, local))
    assert ours.read_text() == theirs.read_text()


def test_nuclei_gives_the_same_tables(cluster, tmp_path):
    stack = write_stack(tmp_path / "in/cells.ome.tif")
    tables = []
    for name, options in (("local", []), ("remote", cluster.options)):
        done = livepick("nuclei", stack, "--out", tmp_path / name, *NUCLEI, *options)
        assert (done.returncode, done.stderr) == (0, "")
        tables.append([path.read_text() for path in sorted((tmp_path / name).rglob("*.csv"))])
    assert tables[0] == tables[1]
    assert all(table.count("\n") > 1 for table in tables[0])


def test_a_copy_of_a_job_that_outlives_its_worker_overwrites_nothing(cluster, tmp_path):
    target = tmp_path / "result"

    def started(count):
        found = {int(path.stem) for path in tmp_path.glob("[0-9]*.started")}
        return len(found) == count and found

    async def scenario(executor):
        job = partial(jobs.write_when_told, tmp_path, target)
        running = asyncio.create_task(executor.run(job, 120))
        (zombie,) = await asyncio.to_thread(wait_for, partial(started, 1))
        lost = cluster.workers[0]
        # While we hold its standard input open, the job does not learn that its worker is gone.
        with open(f"/proc/{zombie}/fd/0", "w"):  # noqa: PTH123
            lost.kill()
            cluster.workers.remove(lost)
            cluster.add_workers(1)
            (second,) = await asyncio.to_thread(wait_for, partial(started, 2)) - {zombie}
            (tmp_path / f"{second}.go").touch()
            assert await running == second
            (tmp_path / f"{zombie}.go").touch()
            wait_for((tmp_path / f"{zombie}.ended").exists)
        assert target.read_text() == str(second)

    run(cluster.settings | {"out": tmp_path}, scenario)


def test_a_node_that_lacks_the_folder_is_blamed_and_not_the_file(cluster, tmp_path):
    folder = tmp_path / "not mounted"

    async def scenario(executor):
        with pytest.raises(ClusterError, match=r"does not see .*not mounted"):
            await executor.run((folder / "x.mrc").read_bytes, 120)

    run(cluster.settings | {"out": tmp_path, "folder": folder}, scenario)


def test_a_node_with_another_release_runs_nothing(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "own_version", lambda: "99.0")

    async def scenario(executor):
        with pytest.raises(ClusterError, match=r"has livepick .*, not 99\.0"):
            await executor.run(os.getpid, 120)

    run(cluster.settings | {"out": tmp_path}, scenario)


def test_a_certificate_of_another_authority_is_named_as_the_cause(cluster, tmp_path):
    other = write_certificate(tmp_path / "other.pem")

    async def scenario(executor):
        assert await executor.cores() == 0
        assert "certificate" in executor.problem

    run(cluster.settings | {"out": tmp_path, "cluster_ca": other, "cluster_cert": other}, scenario)
