"""From a model's candidates and the operator's marks to a result and its files."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from livepick.arrays import Array
from livepick.config.settings import Config
from livepick.formats.coordinates import write_coordinates
from livepick.formats.layout import Layout
from livepick.picking.marks import Markup, Standing
from livepick.protocol.picks import Exposure


@dataclass(frozen=True)
class Detection:
    """What one model found in one micrograph, before any threshold or correction."""

    exposure: Exposure
    candidates: Array  # (n, 3): x, y, score, best first
    diameter_px: float
    model_threshold: float
    junk_share: float
    measured_diameter_px: float | None

    @property
    def shape(self) -> tuple[int, int]:
        return self.exposure.height, self.exposure.width

    def threshold(self, chosen: float | None) -> float:
        return self.model_threshold if chosen is None else chosen

    def standing(self, markup: Markup, chosen_threshold: float | None) -> Standing:
        return markup.standing(self.candidates, self.threshold(chosen_threshold), self.diameter_px)


@dataclass(frozen=True)
class Outcome:
    """What a job on one file hands back."""

    content: str  # the fingerprint of the file
    result: Any  # a Detection, a list of Volumes, or None if the stored result still holds
    seconds: dict[str, float]  # by stage


@dataclass(frozen=True)
class Taught:
    """What a training job hands back, once the model is on disk."""

    method: str
    labels: int
    precision: float | None = None
    recall: float | None = None
    why_worse: str | None = None  # than the live model


def write_picks(
    layout: Layout, name: str, picks: Array, diameter_px: float, config: Config
) -> None:
    for kind in ("star", *config.also_write):
        write_coordinates(
            layout.coordinates(name, kind),
            picks[:, :2],
            picks[:, 2],
            format=kind,  # type: ignore[arg-type]
            micrograph=PurePosixPath(name).stem,
            diameter_px=diameter_px,
        )


def why_rejected(detection: Detection, count: int, config: Config) -> str | None:
    drift, intensity = detection.exposure.total_drift_px, detection.exposure.mean_intensity
    reasons = []
    for what, value, low, high in (
        ("drift in px", drift, None, config.max_drift_px),
        ("pick count", count, config.min_picks, None),
        ("junk share", detection.junk_share, None, config.max_junk_share),
        ("mean intensity", intensity, config.min_intensity, config.max_intensity),
    ):
        if value is not None and low is not None and value < low:
            reasons.append(f"{what} is {value:.4g}, under the limit of {low:g}")
        if value is not None and high is not None and value > high:
            reasons.append(f"{what} is {value:.4g}, over the limit of {high:g}")
    return "; ".join(reasons) or None
