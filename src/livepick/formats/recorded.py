"""What a header or a sidecar says about an exposure."""

from dataclasses import dataclass

ANGSTROMS_PER_METRE = 1e10
# Values outside these ranges are placeholders, or in another unit.
PIXEL_SIZES = (0.01, 1000.0)
VOLTAGES = (10.0, 3000.0)
DOSES = (0.001, 10_000.0)


@dataclass(frozen=True)
class Recorded:
    pixel_size: float | None = None  # Å per stored pixel
    voltage: float | None = None  # kV
    dose: float | None = None  # e/Å² in total
    frames: int | None = None  # how many the camera was to write


def recorded(
    pixel_size: float = 0, voltage: float = 0, dose: float = 0, frames: float = 0
) -> Recorded:
    """Keep the values that a microscope could have produced."""
    return Recorded(
        _within(pixel_size, PIXEL_SIZES),
        _within(voltage, VOLTAGES),
        _within(dose, DOSES),
        int(frames) if 1 <= frames < 2**31 else None,
    )


def number(value: object) -> float:
    """A field as a number; 0, which stands for unknown, if it is missing or something else."""
    try:
        return float(str(value))
    except ValueError:
        return 0.0


def _within(value: float, limits: tuple[float, float]) -> float | None:
    # Headers hold float32: six digits drop its rounding, so equal settings compare equal.
    return float(f"{value:.6g}") if limits[0] <= value <= limits[1] else None
