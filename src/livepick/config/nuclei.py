"""Settings of nucleus fitting. Changing one refits every stack."""

from typing import Literal

from livepick.config.base import Positive, Settings


class NucleiSettings(Settings):
    diameter_um: Positive | None = None
    """Typical nucleus diameter in µm."""
    voxel_size: tuple[Positive, Positive, Positive] | None = None
    """Voxel size in µm as Z Y X [default: from the file]."""
    stain: Literal["auto", "filled", "rim"] = "auto"
    """Whether the stain fills nuclei or outlines them."""
    channel: int | str | None = None
    """Name or zero-based index of the channel that outlines the nuclei."""
