"""The two ways to a Dask scheduler: one that runs already, or our own with workers from Slurm."""

import logging
import math
import shlex
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from distributed import Security

from livepick.config.cluster import SLURM
from livepick.config.settings import Config
from livepick.errors import SetupError
from livepick.formats.atomic import write_secret
from livepick.service.executors.local import MAX_DEFAULT_WORKERS

SUBMIT_AGAIN_SECONDS = 30
NO_DASHBOARD = "127.0.0.1:0"  # Dask always serves HTTP, and without TLS


class Scheduler(Protocol):
    security: Security
    max_jobs: int

    async def address(self) -> str:
        """Where to connect, once the scheduler has been started if it is ours."""

    async def maintain(self) -> str | None:
        """Called every second or so. Says why workers cannot be had, if that is known."""

    async def close(self) -> None: ...


def choose_scheduler(config: Config, out: Path) -> Scheduler:
    return SlurmScheduler(config, out) if config.cluster == SLURM else ExistingScheduler(config)


class ExistingScheduler:
    def __init__(self, config: Config) -> None:
        self._address = str(config.cluster)
        self.max_jobs = config.workers or sys.maxsize
        is_tls = self._address.startswith("tls://")
        self.security = _client_security(config) if is_tls else Security(require_encryption=False)

    async def address(self) -> str:
        return self._address

    async def maintain(self) -> None:
        """Its workers are its owner's business."""

    async def close(self) -> None:
        """It stays, for others."""


class SlurmScheduler:
    """Runs in this process, with a certificate made for this run."""

    max_jobs = sys.maxsize

    def __init__(self, config: Config, out: Path) -> None:
        if not shutil.which("sbatch"):
            raise SetupError("cluster is `slurm`, but this machine has no sbatch")
        self._settings = config.slurm
        self._jobs = math.ceil((config.workers or MAX_DEFAULT_WORKERS) / config.slurm.cores)
        self._key_file = out / "slurm" / "tls.pem"
        self._cluster: Any = None
        self._refusal: str | None = None
        self._next_submission = 0.0
        self.security = Security.temporary()

    async def address(self) -> str:
        if self._cluster is None:
            pem = f"{self.security.tls_worker_key}{self.security.tls_worker_cert}"
            write_secret(self._key_file, pem)
            self._cluster = await self._new_cluster()
        return str(self._cluster.scheduler_address)

    async def maintain(self) -> str | None:
        """Submit the jobs that are missing: Dask forgets one soon after its worker has gone."""
        cluster = self._cluster
        if len(cluster.workers) < self._jobs and time.monotonic() >= self._next_submission:
            cluster.scale(jobs=self._jobs)
            try:
                await cluster
                self._refusal = None
            except (OSError, RuntimeError, ValueError) as error:
                said = " ".join(str(error).rpartition("stderr:")[2].split())
                self._refusal = f"Slurm refuses the job: {said}"
                self._next_submission = time.monotonic() + SUBMIT_AGAIN_SECONDS
                for name in [name for name, job in cluster.workers.items() if not job.job_id]:
                    del cluster.workers[name]
        return self._refusal

    async def close(self) -> None:
        if self._cluster is not None:
            self._key_file.unlink(missing_ok=True)
            with suppress(AssertionError):  # dask-jobqueue leaves cancelled jobs marked as running
                await self._cluster.close()

    def _new_cluster(self) -> Any:
        from dask_jobqueue.slurm import SLURMCluster

        settings, key = self._settings, shlex.quote(str(self._key_file))
        cluster = SLURMCluster(
            asynchronous=True,
            silence_logs=logging.CRITICAL,
            protocol="tls://",
            interface=settings.interface,
            scheduler_options={
                "security": self.security,
                "dashboard": False,
                "dashboard_address": NO_DASHBOARD,
            },
            job_name="livepick",
            queue=settings.queue,
            account=settings.account,
            cores=settings.cores,
            processes=1,
            nanny=False,
            memory=f"{settings.cores * settings.memory_gb}GiB",
            walltime=f"{settings.hours}:00:00",
            python=shlex.quote(sys.executable),
            job_script_prologue=list(settings.prologue),
            job_extra_directives=[f'-o "{self._key_file.parent}/%j.log"', *settings.directives],
            worker_extra_args=[
                f"--tls-ca-file {key} --tls-cert {key} --tls-key {key}",
                f"--no-dashboard --dashboard-address {NO_DASHBOARD}",
            ],
        )
        cluster.security = self.security  # as an argument, its paths would go unquoted
        return cluster


def _client_security(config: Config) -> Security:
    given = {
        "tls_ca_file": config.cluster_ca,
        "tls_client_cert": config.cluster_cert,
        "tls_client_key": config.cluster_key,
    }
    paths = {key: str(path) for key, path in given.items() if path}
    security = Security(require_encryption=True, **paths)
    try:
        context = security.get_connection_args("client")["ssl_context"]
    except OSError as error:
        files = ", ".join(dict.fromkeys(filter(None, (getattr(security, key) for key in given))))
        raise SetupError(f"cannot load the cluster's TLS files {files}: {error.strerror}") from None
    if context is None:
        raise SetupError(f"{config.cluster} needs --cluster-ca and --cluster-cert")
    return security
