"""Parameters of the cascade picker. docs/cascade.md says where a default is not the paper's."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from livepick.config.base import Positive, Settings

MAX_PIXELS_PER_PARTICLE = 80.0
Votes = Annotated[int, Field(ge=1)]


class CascadeSettings(Settings):
    pixels_per_particle: Annotated[float, Field(ge=16, le=MAX_PIXELS_PER_PARTICLE)] = 40
    """Pixels across a particle before preprocessing, which halves them."""
    high_pass: Annotated[float, Field(ge=0.001, le=0.25)] = 0.01
    """Cut-off of the high-pass filter, in cycles per pixel of that image."""
    wavelet_levels: Annotated[int, Field(ge=1, le=6)] = 4
    """Wavelet levels to denoise, counting the finest, which is dropped."""
    blur: Annotated[float, Field(ge=0, le=4)] = 0.7
    """Sigma of the low-pass filter after denoising, in pixels of the halved image."""
    outlier_share: Annotated[float, Field(ge=0, lt=0.5)] = 0.025
    """Share of pixels clipped at each end."""
    grey_levels: Annotated[int, Field(ge=2, le=16)] = 8
    """Grey levels of equal population."""
    grid_step: Annotated[float, Field(ge=0.05, le=0.25)] = 0.1
    """Distance between the points examined, in diameters."""
    mask_diameter: Annotated[float, Field(ge=0.5, le=2)] = 1.3
    """Width of the disc that the features describe, in diameters."""
    rings: Annotated[int, Field(ge=4, le=32)] = 16
    """Rings in that disc."""
    sectors: Annotated[int, Field(ge=4, le=32)] = 16
    """Sectors in that disc."""
    bisections: Annotated[int, Field(ge=1, le=5)] = 3
    """Rounds of bisection that cut a feature into bins: 3 give 8."""
    ensemble_size: Annotated[int, Field(ge=1, le=50)] = 10
    """Classifiers in each stage."""
    false_pick_cost: Positive = 10
    """Cost of a false pick, where a missed particle costs 1."""
    veto: bool = False
    """Drop whatever lacks the votes below, as the paper does; otherwise it only scores low."""
    particle_votes: Votes = 1
    """Votes for "particle" that pass stage 1."""
    lone_stage_votes: Votes = 9
    """The same while there are no errors to learn from, and so no later stages."""
    error_votes: Votes = 1
    """Votes for "error" that reject in stages 2 and 3."""
    min_distance: Annotated[float, Field(ge=0.1, le=2)] = 0.6
    """Least distance between picks, in diameters."""

    @model_validator(mode="after")
    def _votes_can_be_cast(self) -> Self:
        for key in ("particle_votes", "lone_stage_votes", "error_votes"):
            if self.veto and getattr(self, key) > self.ensemble_size:
                raise ValueError(f"{key} is more than the ensemble_size of {self.ensemble_size}")
        return self
