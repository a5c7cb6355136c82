"""The rows of a stack's two tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from livepick.arrays import Array
from livepick.formats.nuclei_table import Row, write_table
from livepick.nuclei.measurement import INTENSITIES
from livepick.protocol.nuclei import Volume

IDENTITY = ("file", "series", "position", "time", "label")
CENTRE = ("z", "y", "x")
CENTRE_UM = ("z_um", "y_um", "x_um")
AXES = ("long_axis_um", "middle_axis_um", "short_axis_um")
JUDGEMENT = ("fit_quality", "origin", "flags", "stain", "series_name")
ELLIPSE = ("z", "y", "x", "semi_major_px", "semi_minor_px", "angle_rad")


@dataclass(frozen=True)
class Entry:
    volume: Volume
    identity: Row  # all of IDENTITY but the label
    series_name: str
    intensities: list[dict[str, Array]]


def write_nuclei(path: Path, entries: list[Entry]) -> None:
    columns = [*IDENTITY, *CENTRE, *CENTRE_UM, "volume_um3", *AXES, *JUDGEMENT]
    for channel in range(max(len(entry.volume.channels) for entry in entries)):
        columns += [f"c{channel}_{quantity}" for quantity in ("name", *INTENSITIES)]
    write_table(path, columns, (row for entry in entries for row in _nucleus_rows(entry)))


def write_ellipses(path: Path, entries: list[Entry]) -> None:
    rows = (
        {**entry.identity, "label": nucleus.label, **dict(zip(ELLIPSE, ellipse, strict=True))}
        for entry in entries
        for nucleus in entry.volume.nuclei
        for ellipse in nucleus.ellipses
    )
    write_table(path, [*IDENTITY, *ELLIPSE], rows)


def _nucleus_rows(entry: Entry) -> Iterator[Row]:
    volume = entry.volume
    for nucleus, intensities in zip(volume.nuclei, entry.intensities, strict=True):
        centre_um = (at * um for at, um in zip(nucleus.centre, volume.voxel_size_um, strict=True))
        lengths = [*nucleus.centre, *centre_um, *nucleus.axes_um]
        yield {
            **entry.identity,
            **dict(zip([*CENTRE, *CENTRE_UM, *AXES], lengths, strict=True)),
            "label": nucleus.label,
            "volume_um3": nucleus.volume_um3,
            "fit_quality": nucleus.fit_quality,
            "origin": nucleus.origin,
            "flags": " ".join(nucleus.flags + volume.flags),
            "stain": volume.stain,
            "series_name": entry.series_name,
            **{f"c{channel}_name": name for channel, name in enumerate(volume.channels)},
            **{
                f"c{channel}_{quantity}": value
                for quantity, values in intensities.items()
                for channel, value in enumerate(values.tolist())
            },
        }
