"""Settling a volume's channel, voxel size and diameter from the settings, the file and a model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.config.nuclei import NucleiSettings
from livepick.errors import SetupError
from livepick.formats.stacks.reading import StoredVolume

MIN_DIAMETER_PX = 4
MAX_DIAMETER_IN_FIELDS = 4
DISAGREEMENT = 0.05


@dataclass(frozen=True)
class Setup:
    channel: int
    voxel_um: tuple[float, float, float]
    diameter_um: float
    flags: list[str]

    @property
    def voxel(self) -> Array:
        """In nucleus diameters."""
        return np.array([um / self.diameter_um for um in self.voxel_um])


def set_up(stored: StoredVolume, settings: NucleiSettings, diameter_um: float) -> Setup:
    recorded = stored.series.spacing_um
    z, y, x = settings.voxel_size or recorded
    if z is None or y is None or x is None:
        missing = [axis for axis, um in zip("ZYX", recorded, strict=True) if um is None]
        raise SetupError(
            f"{stored.path}: records no voxel size along {', '.join(missing)}; "
            "give it in µm with --voxel-size Z Y X"
        )
    across = diameter_um / max(y, x)
    if not MIN_DIAMETER_PX <= across <= MAX_DIAMETER_IN_FIELDS * max(stored.series.shape[1:]):
        raise SetupError(
            f"{stored.path}: a nucleus of {diameter_um:g} µm would span {across:.3g} of its "
            f"{max(y, x):g} µm pixels, too {'few' if across < MIN_DIAMETER_PX else 'many'} to fit; "
            "check --diameter-um and --voxel-size"
        )
    differs = any(
        um and abs(um / used - 1) > DISAGREEMENT
        for um, used in zip(recorded, (z, y, x), strict=True)
    )
    channel = outlining_channel(stored, settings)
    return Setup(channel, (z, y, x), diameter_um, ["voxel_size_overridden"] * differs)


def outlining_channel(stored: StoredVolume, settings: NucleiSettings) -> int:
    """A name counts before an index, since channels are often named by wavelength."""
    names = stored.series.channels
    wanted = str(settings.channel).strip().casefold()
    for spellings in ([name.casefold() for name in names], list(map(str, range(len(names))))):
        if settings.channel is not None and wanted in spellings:
            return spellings.index(wanted)
    if settings.channel is None and len(names) == 1:
        return 0
    listed = ", ".join(f"{index} ({name})" for index, name in enumerate(names))
    problem = "has several channels" if settings.channel is None else f"has no channel {wanted}"
    raise SetupError(
        f"{stored.path}: {problem}; say with --channel which outlines the nuclei: {listed}"
    )


def diameter_for(source: Path, settings: NucleiSettings, of_model: float | None) -> float:
    if diameter := settings.diameter_um or of_model:
        return diameter
    raise SetupError(f"{source}: give the typical nucleus diameter with --diameter-um")
