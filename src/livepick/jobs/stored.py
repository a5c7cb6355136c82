"""Getting at a micrograph that was picked before, even once its source has been archived."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from livepick.config.cascade import MAX_PIXELS_PER_PARTICLE
from livepick.config.exposures import ExposureSettings
from livepick.errors import InputError
from livepick.formats.layout import Layout
from livepick.formats.reduced import read_reduced, write_reduced
from livepick.jobs.exposure import read_micrograph
from livepick.jobs.source import Stamp, is_intact
from livepick.picking.interface import Reduced
from livepick.picking.reduce import coarsen, reduce_image, reduced_shape
from livepick.protocol.picks import Exposure


@dataclass(frozen=True)
class StoredMicrograph:
    path: Path  # the source, or a movie's sum
    stamp: Stamp | None  # of the source; None for a sum, which is ours
    shape: tuple[int, int]
    thumbnail: Path
    kept_image: Path
    settings: ExposureSettings

    def reduced(self, diameter_px: float, pixels_per_particle: float) -> Reduced:
        """From the cheapest copy that is exact, else from the finest that is left."""
        thumbnail = self._copy(self.thumbnail)
        wanted = reduced_shape(self.shape, diameter_px, pixels_per_particle)
        if thumbnail and thumbnail.pixels.shape == wanted:
            return thumbnail
        if self.path.exists() if self.stamp is None else is_intact(self.path, self.stamp):
            pixels = read_micrograph(self.path, self.settings)
            return reduce_image(pixels, diameter_px, pixels_per_particle)
        if copy := self._copy(self.kept_image) or thumbnail:
            return coarsen(copy, diameter_px, pixels_per_particle)
        raise InputError(f"{self.path}: is gone, and OUT holds no reduced copy of it")

    def _copy(self, path: Path) -> Reduced | None:
        with suppress(FileNotFoundError, InputError):
            return Reduced(read_reduced(path).pixels, self.shape)
        return None


def stored_micrograph(
    layout: Layout,
    source: Path,
    name: str,
    stamp: Stamp,
    content: str,
    exposure: Exposure,
    settings: ExposureSettings,
) -> StoredMicrograph:
    return StoredMicrograph(
        path=layout.sum(name) if exposure.summed else source,
        stamp=None if exposure.summed else stamp,
        shape=(exposure.height, exposure.width),
        thumbnail=layout.thumbnail(content),
        kept_image=layout.kept_image(content),
        settings=settings,
    )


def keep_image(stored: StoredMicrograph, diameter_px: float) -> None:
    """Store a corrected micrograph finely enough for either picker."""
    image = stored.reduced(diameter_px, MAX_PIXELS_PER_PARTICLE)
    write_reduced(stored.kept_image, image, durable=True)
