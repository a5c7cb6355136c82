"""Results and corrections of micrographs, in the pixels of the micrograph."""

from typing import Literal

from livepick.protocol.base import Box, Cause, Disc, Message, Point

Origin = Literal["operator", "epu-xml", "mdoc", "header"]


class Optics(Message):
    """What is known of an exposure, and where each value came from."""

    pixel_size: float | None = None  # Å per pixel of the micrograph, or of the sum as written
    movie_pixel_size: float | None = None
    voltage: float | None = None  # kV
    dose: float | None = None  # e/Å² in total
    origins: dict[str, Origin] = {}  # keys: pixel_size, voltage, dose


class Exposure(Message):
    """Facts about a micrograph or a summed movie that no model changes."""

    width: int
    height: int
    optics: Optics
    mean_intensity: float
    frames: int = 1
    summed: bool = False  # whether the micrograph is a sum under OUT/micrographs
    drift: list[Point] = []  # position of each frame, in pixels of the sum
    total_drift_px: float | None = None
    flags: list[str] = []  # sentences for the operator


class Pick(Message):
    x: float
    y: float
    score: float
    origin: Literal["model", "added", "confirmed"]


class PicksResult(Exposure):
    kind: Literal["picks"] = "picks"
    name: str
    revision: int
    cause: Cause
    model_version: int  # 0 is the untaught picker
    diameter_px: float
    threshold: float
    picks: list[Pick]
    candidates: list[tuple[float, float, float]]  # x, y, score below the threshold
    removed: list[Point]
    reviewed: list[Box]
    junk: list[Disc]
    junk_share: float
    rejected: str | None  # why it is kept out of the hand-over


class PicksEdit(Message):
    add: list[Point] = []
    remove: list[Point] = []
    reviewed: Box | None = None
    kept: list[Point] | None = None  # the picks that were shown; those inside `reviewed` count
    junk: list[Disc] = []
