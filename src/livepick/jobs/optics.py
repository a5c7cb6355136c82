"""Pixel size, voltage and dose of an exposure: the operator's, else a sidecar's or header's."""

import math
from dataclasses import dataclass

from livepick.config.exposures import ExposureSettings
from livepick.formats.frames import Frames
from livepick.formats.recorded import Recorded
from livepick.formats.sidecars import read_sidecars
from livepick.protocol.picks import Optics, Origin

PIXEL_SIZE_TOLERANCE = 0.05  # a calibrated size is often a few per cent off the nominal one


@dataclass(frozen=True)
class Description:
    optics: Optics
    planned_frames: int | None
    flags: list[str]


def describe(frames: Frames, settings: ExposureSettings) -> Description:
    sidecars = read_sidecars(frames.path, frames.shape, frames.is_movie)
    records: dict[Origin, Recorded] = {
        "operator": Recorded(settings.pixel_size, settings.voltage, settings.dose),
        **sidecars.records,
        "header": frames.recorded,
    }
    values: dict[str, float] = {}
    origins: dict[str, Origin] = {}
    for origin, record in records.items():
        for key in ("pixel_size", "voltage", "dose"):
            if key not in values and getattr(record, key):
                values[key], origins[key] = getattr(record, key), origin

    optics = Optics(**values, origins=origins)
    flags = list(sidecars.problems)
    if used := optics.pixel_size:
        flags += [
            f"The pixel size is {used:g} Å ({origins['pixel_size']}), "
            f"but {origin} says {record.pixel_size:g} Å."
            for origin, record in records.items()
            if not math.isclose(record.pixel_size or used, used, rel_tol=PIXEL_SIZE_TOLERANCE)
        ]
        if frames.is_movie:
            optics.movie_pixel_size = used / (settings.eer_upsampling if frames.add_events else 1)
            optics.pixel_size = optics.movie_pixel_size * settings.bin

    # Sidecars count an EER movie's fractions, not its readouts.
    counting = [frames.recorded] if frames.add_events else sidecars.records.values()
    return Description(optics, next((r.frames for r in counting if r.frames), None), flags)
