"""A real Dask scheduler and workers, as processes on loopback with TLS."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from distributed import Security
from support.daemon import free_port, wait_for

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def write_certificate(path):
    security = Security.temporary()
    path.write_text(security.tls_client_key + security.tls_client_cert)
    return path


def kill_tree(pid):
    """As when a node loses power."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Cluster:
    def __init__(self, root):
        self.root, self.pem = root, write_certificate(root / "cluster.pem")
        self.port = free_port()
        self.address = f"tls://127.0.0.1:{self.port}"
        self.settings = {"cluster": self.address, "cluster_ca": self.pem, "cluster_cert": self.pem}
        self.options = [f"--{key.replace('_', '-')}={v}" for key, v in self.settings.items()]
        self.scheduler, self.workers, self._started = None, [], []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill(*self._started)

    def start_scheduler(self):
        ready = self.root / f"scheduler-{len(self._started)}.json"
        self.scheduler = self._start("scheduler", "--port", self.port, "--scheduler-file", ready)
        wait_for(ready.exists)
        return self

    def add_workers(self, count=1):
        for _ in range(count):
            options = "--nthreads", 1, "--no-nanny", "--local-directory", self.root
            self.workers.append(self._start("worker", self.address, *options))
        return self

    def job_processes(self):
        """(worker, child) pairs. A worker that is starting has short-lived children of its own."""
        found = []
        for worker in self.workers:
            with suppress(psutil.Error):
                children = psutil.Process(worker.pid).children()
                found += [(worker, c) for c in children if "livepick.jobs.worker" in c.cmdline()]
        return found

    def kill(self, *processes):
        for process in processes:
            if process.poll() is None:
                kill_tree(process.pid)
                process.wait()
            if process in self.workers:
                self.workers.remove(process)

    def _start(self, *arguments):
        tls = ["--protocol", "tls", "--tls-ca-file", self.pem, "--tls-cert", self.pem]
        command = [*DASK, *map(str, [*arguments, *LOOPBACK, *tls, "--tls-key", self.pem])]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        with (self.root / "dask.log").open("a") as log:
            self._started.append(subprocess.Popen(command, stdout=log, stderr=log, env=environment))
        return self._started[-1]
