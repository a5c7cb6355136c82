"""A particle's size, in pixels, in ångströms or in both."""

from dataclasses import dataclass

from livepick.config.picking import MIN_DIAMETER_PX
from livepick.errors import SetupError


@dataclass(frozen=True)
class Diameter:
    px: float | None = None
    angstrom: float | None = None

    def __bool__(self) -> bool:
        return bool(self.px or self.angstrom)

    def in_pixels(self, pixel_size: float | None, shape: tuple[int, int], source: object) -> float:
        """For one image, which errors call `source`. Ångströms win where both could serve."""
        if self.angstrom and pixel_size:
            pixels = self.angstrom / pixel_size
            origin = f"{self.angstrom:g} Å at {pixel_size:g} Å per pixel"
        elif self.px:
            pixels, origin = self.px, "the diameter"
        else:
            raise SetupError(
                f"{source}: no pixel size in its header or a sidecar; "
                "give --pixel-size, or the diameter as --diameter-px"
            )
        if not MIN_DIAMETER_PX <= pixels <= min(shape):
            raise SetupError(
                f"{source}: {origin} is {pixels:.4g} px, but particles must span from "
                f"{MIN_DIAMETER_PX} px to the image's {min(shape)} px"
            )
        return pixels

    def completed(self, pixels: float, pixel_size: float | None) -> "Diameter":
        """As a model carries it: in both units where known."""
        return Diameter(pixels, self.angstrom or (pixels * pixel_size if pixel_size else None))
