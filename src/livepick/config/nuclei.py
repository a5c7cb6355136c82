"""Settings of nucleus fitting. Changing one refits every stack."""

from typing import Annotated, Literal

from pydantic import Field

from livepick.config.base import Positive, Settings

Stain = Literal["filled", "rim"]


class NucleiSettings(Settings):
    diameter_um: Positive | None = None
    """Typical nucleus diameter in µm."""
    voxel_size: tuple[Positive, Positive, Positive] | None = None
    """Voxel size in µm as Z Y X [default: from the file]."""
    stain: Literal["auto", "filled", "rim"] = "auto"
    """Whether the stain fills nuclei or outlines them."""
    channel: int | str | None = None
    """Name or zero-based index of the channel that outlines the nuclei."""
    stack_axes: Annotated[str, Field(pattern=r"^[TZCYXtzcyx]{3,5}$")] | None = None
    """Axis order of TIFF stacks that state none or a wrong one, slowest first, e.g. ZCYX."""
    edge_level: Annotated[float, Field(ge=0.05, le=0.9)] | None = None
    """Share of its brightness at which a filled nucleus ends [default: judged from the blur]."""
    outline_shape: Literal["ellipse", "circle"] = "ellipse"
    """Shape fitted to a nucleus in each slice."""
    outline_loss: Literal["robust", "squared"] = "robust"
    """Loss of the outline fit: ε-insensitive, or least squares for comparison."""
    outline_smoothing: Annotated[float, Field(ge=0, le=10)] = 0.05
    """How strongly a nucleus's outlines in neighbouring slices are tied together."""
