"""Settings of running jobs on a Dask cluster."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from livepick.config.base import Settings

SLURM = "slurm"
ADDRESS = r"(?:(tls|tcp)://)?([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?/?"
DASK_PORT = 8786


class SlurmSettings(Settings):
    queue: str | None = None
    """Partition to submit to."""
    account: str | None = None
    """Account to charge."""
    cores: Annotated[int, Field(ge=1)] = 1
    """Cores of one Slurm job; `workers` is the number over all jobs."""
    memory_gb: Annotated[int, Field(ge=1)] = 8
    """Memory per core, in GiB."""
    hours: Annotated[int, Field(ge=1)] = 12
    """Time limit of one Slurm job. One that ends is replaced."""
    interface: str | None = None
    """Network interface, such as ib0, on which this machine and the nodes meet."""
    directives: tuple[str, ...] = ()
    """Further options for sbatch, such as '--qos=live'."""
    prologue: tuple[str, ...] = ()
    """Shell lines that run before the worker, such as 'module load python'."""


class ClusterSettings(Settings):
    cluster: str | None = None
    """Send jobs to Dask: a scheduler's tls:// address, or `slurm` [default: local workers]."""
    cluster_ca: Path | None = None
    """Certificate of the scheduler's authority, as PEM [default: from Dask's configuration]."""
    cluster_cert: Path | None = None
    """Our certificate for the scheduler, as PEM [default: from Dask's configuration]."""
    cluster_key: Path | None = None
    """Its private key [default: from Dask's configuration, or within the certificate's file]."""
    cluster_insecure: bool = False
    """Allow tcp:// to another machine. Anyone on that network can then run code as you."""
    slurm: SlurmSettings = Field(default_factory=SlurmSettings)

    @field_validator("cluster")
    @classmethod
    def _whole_address(cls, value: str | None) -> str | None:
        if value is None or (value := value.strip().lower()) == SLURM:
            return value
        found = re.fullmatch(ADDRESS, value)
        # A bare word is more likely another queue system, or a slip, than a host.
        if not found or not (found[1] or found[3]) or int(found[3] or 0) > 65535:
            raise ValueError("should be `slurm` or an address such as tls://head-node:8786")
        return f"{found[1] or 'tls'}://{found[2]}:{found[3] or DASK_PORT}"

    @model_validator(mode="after")
    def _encrypted(self) -> Self:
        protocol, _, location = (self.cluster or "").partition("://")
        host = location.rpartition(":")[0].strip("[]")
        if protocol == "tcp" and not (self.cluster_insecure or _is_loopback(host)):
            raise ValueError(
                f"cluster {self.cluster} is not encrypted, and Dask runs whatever code it is sent; "
                "use tls://, or accept the risk with --cluster-insecure"
            )
        return self


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
