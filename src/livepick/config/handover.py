"""Settings of the hand-over to RELION."""

from typing import Annotated

from pydantic import Field

from livepick.config.base import Positive, Settings, Share


class HandoverSettings(Settings):
    cs: Annotated[float, Field(ge=0)] = 2.7
    """Spherical aberration in mm, for the optics table."""
    amplitude_contrast: Share = 0.1
    """Amplitude contrast, for the optics table."""
    max_drift_px: Positive | None = None
    """Reject a movie whose total drift exceeds this many pixels of the sum."""
    min_picks: Annotated[int, Field(ge=0)] | None = None
    """Reject a micrograph with fewer picks."""
    max_junk_share: Share | None = None
    """Reject a micrograph with a larger share of carbon and ice."""
    min_intensity: float | None = None
    """Reject a micrograph with a lower mean pixel value."""
    max_intensity: float | None = None
    """Reject a micrograph with a higher mean pixel value."""
