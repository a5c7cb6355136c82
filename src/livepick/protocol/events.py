"""The numbered events of the log."""

from typing import Literal

from livepick.protocol.base import Cause, Kind, Message

EventType = Literal[
    "picks", "nuclei", "failed", "ignored", "correction", "undo", "model", "settings", "notice"
]


class Event(Message):
    """A summary of something that happened. Fields that do not apply to its type are absent."""

    seq: int
    time: float  # seconds since 1970
    type: str  # an EventType; later daemons may add more
    name: str | None = None
    revision: int | None = None
    cause: Cause | None = None
    model_version: int | None = None
    count: int | None = None  # picks or nuclei
    total_drift_px: float | None = None
    mean_intensity: float | None = None
    junk_share: float | None = None
    rejected: str | None = None
    reason: str | None = None  # failed, ignored, model, settings, notice
    correction_id: str | None = None
    author: str | None = None
    kind: Kind | None = None  # model
    live: bool | None = None  # model: false if it was held back
    precision: float | None = None
    recall: float | None = None
