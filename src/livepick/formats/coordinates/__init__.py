"""Particle coordinates in the formats of other programs. See docs/coordinates.md."""

from livepick.formats.coordinates.finding import CoordinateSource, pair_micrographs
from livepick.formats.coordinates.listing import Coordinates
from livepick.formats.coordinates.reading import read_coordinates
from livepick.formats.coordinates.writing import write_coordinates

__all__ = [
    "CoordinateSource",
    "Coordinates",
    "pair_micrographs",
    "read_coordinates",
    "write_coordinates",
]
