"""Settings of reading micrographs and summing movies. Changing one redoes every exposure."""

from pathlib import Path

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
