"""Standing messages for the operator, shown by `status` and the console."""

import logging
import statistics
from collections import deque

from livepick.jobs.results import Detection
from livepick.service.ledger.database import STORAGE_ERRORS
from livepick.service.sample import Sample

log = logging.getLogger(__name__)

MIN_MEASUREMENTS = 3
TOLERATED_RATIOS = 0.8, 1.35


class Notices:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._texts: dict[str, str] = {}
        self._unpublished: list[str] = []
        self._ratios: deque[float] = deque(maxlen=15)

    @property
    def texts(self) -> list[str]:
        return list(self._texts.values())

    def set(self, topic: str, text: str | None) -> None:
        """A topic is announced when it comes up, not each time its wording changes."""
        if text is None:
            self._texts.pop(topic, None)
            return
        if topic not in self._texts:
            log.warning("%s", text)
            self._unpublished.append(text)
        self._texts[topic] = text

    async def publish(self) -> None:
        texts, self._unpublished = self._unpublished, []
        for text in texts:
            try:
                await self._sample.commit(lambda: self._sample.ledger.log("notice", reason=text))  # noqa: B023
            except STORAGE_ERRORS:
                return  # it was logged, and `status` still shows it

    def check_diameter(self, detection: Detection) -> None:
        if detection.measured_diameter_px is None:
            return
        self._ratios.append(detection.measured_diameter_px / detection.diameter_px)
        ratio = statistics.median(self._ratios)
        if (
            len(self._ratios) < MIN_MEASUREMENTS
            or TOLERATED_RATIOS[0] < ratio < TOLERATED_RATIOS[1]
        ):
            self.set("diameter", None)
            return
        measured, pixel_size = ratio * detection.diameter_px, detection.exposure.optics.pixel_size
        in_angstrom = f" ({measured * pixel_size:.0f} Å)" if pixel_size else ""
        self.set(
            "diameter",
            f"The particles found measure about {measured:.0f} px{in_angstrom}, but the diameter "
            f"is set to {detection.diameter_px:.0f} px; `livepick set` changes it.",
        )

    def forget_diameter(self) -> None:
        self._ratios.clear()
        self.set("diameter", None)
