"""Settings of which files are taken, how jobs run and where the daemon listens."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from livepick.config.base import Positive, Settings

Port = Annotated[int, Field(ge=1, le=65535)]


class FolderSettings(Settings):
    include: tuple[str, ...] = ()
    """Also take files that match this pattern, such as '*.png', though they would be skipped."""
    exclude: tuple[str, ...] = ()
    """Skip files that match this pattern, such as 'screening/*'."""
    nuclei_patterns: tuple[str, ...] = ()
    """Fit nuclei in files that match this pattern, and pick particles in the rest."""


class JobSettings(Settings):
    out: Path | None = None
    """Where results go."""
    model: Path | None = None
    """Model to start from, written by `train` or `models export`."""
    workers: Annotated[int, Field(ge=1, le=4096)] | None = None
    """Jobs at a time, one core each [default: the machine's cores, at most 4]."""
    job_timeout: Positive = 900
    """Seconds that one file may take."""
    overlays: bool = False
    """Write a picture of each micrograph with its picks under OUT/overlays."""
    also_write: tuple[Literal["box", "topaz"], ...] = ()
    """Write picks in this format too, beside each STAR file."""


class DaemonSettings(Settings):
    folder: Path | None = None
    """The folder to watch."""
    new_only: bool = False
    """Ignore the files that are in the folder when OUT is first used."""
    file_events: bool = True
    """Use the system's file events besides rescans."""
    rescan_interval: Positive = 3
    """Seconds between looks for new files."""
    quiet_time: Positive = 75
    """Seconds without change after which a doubtful file counts as finished."""
    repick_pause: Annotated[float, Field(ge=0)] = 20
    """Seconds without teaching before earlier files are redone with the latest model."""
    bind: str = "127.0.0.1"
    """Address of the two ZeroMQ sockets; 0.0.0.0 admits invited clients from other machines."""
    metrics_bind: str = "127.0.0.1"
    """Address of the metrics and health endpoints."""
    events_port: Port | None = None
    """Port of the events socket [default: 5561, or a free one]."""
    control_port: Port | None = None
    """Port of the control socket [default: 5562, or a free one]."""
    metrics_port: Port | None = None
    """Port of the metrics and health endpoints [default: 9561, or a free one]."""
    console_port: Port | None = None
    """Port of the web console, always on loopback [default: 8561, or a free one]."""
    log_format: Literal["text", "json"] = "text"
    """Form of the log lines on standard error."""
