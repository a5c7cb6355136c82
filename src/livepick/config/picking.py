"""Settings of particle picking."""

from typing import Annotated, Literal

from pydantic import Field

from livepick.config.base import Positive, Settings, Share
from livepick.config.cascade import CascadeSettings

Method = Literal["harmonic", "cascade"]
MIN_DIAMETER_PX = 6


class PickingSettings(Settings):
    diameter_px: Annotated[float, Field(ge=MIN_DIAMETER_PX, le=20_000)] | None = None
    """Particle diameter in pixels of the micrograph."""
    diameter: Positive | None = None
    """Particle diameter in Å; needs a pixel size, from the files or --pixel-size."""
    method: Method | None = None
    """Picker to train [default: that of the model, else harmonic]."""
    threshold: Share | None = None
    """Lowest score that counts as a pick [default: chosen by the model]."""
    drop_unlike: Annotated[float, Field(ge=0, lt=1)] = 0
    """Share of picks to drop for correlating worst with the average particle (the paper: 0.15)."""
    cascade: CascadeSettings = Field(default_factory=CascadeSettings)
