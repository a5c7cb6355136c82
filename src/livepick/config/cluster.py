"""Settings of running jobs on a Dask cluster."""

from livepick.config.base import Settings


class ClusterSettings(Settings):
    cluster: str | None = None
    """Send jobs to Dask: a scheduler's tls:// address, or `slurm` [default: local workers]."""
