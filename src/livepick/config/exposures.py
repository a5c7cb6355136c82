"""Settings of reading micrographs and summing movies. Changing one redoes every exposure."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from livepick.config.base import Positive, Settings


class ExposureSettings(Settings):
    pixel_size: Positive | None = None
    """Å per stored pixel of the input [default: from EPU XML, .mdoc or the header]."""
    voltage: Positive | None = None
    """Acceleration voltage in kV [default: from EPU XML, .mdoc or the header]."""
    dose: Positive | None = None
    """Total dose of a movie in e/Å² [default: from EPU XML, .mdoc or the header]."""
    gain: Path | None = None
    """Gain reference for movies (MRC, TIFF, .gain or .dm4), in any orientation."""
    defects: Path | None = None
    """Detector defects: rows of `x y w h`, or an image with 1 for bad pixels."""
    bin: Annotated[int, Field(ge=1, le=16)] = 1
    """Bin the sum of a movie by this factor."""
    eer_group: Annotated[int, Field(ge=1)] | None = None
    """EER frames per fraction [default: as many as make 40 fractions]."""
    eer_upsampling: Annotated[int, Field(ge=1, le=2)] = 1
    """Render EER movies on the sensor's grid (1) or on one twice as fine (2)."""
    mrc_bytes: Literal["auto", "signed", "unsigned"] = "auto"
    """How to read 8-bit MRC files; auto goes by IMOD's flag, else by the pixel values."""
