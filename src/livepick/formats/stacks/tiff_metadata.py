"""Voxel size, channel names and bit depth, as each dialect of TIFF records them."""

from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from livepick.formats.recorded import number
from livepick.formats.stacks.series import Spacing, spacing

MICROMETRES = {
    **dict.fromkeys(["µm", "μm", "\\u00b5m", "um", "micron", "microns", "micrometer"], 1.0),
    **dict.fromkeys(["å", "\\u00c5", "a", "angstrom"], 1e-4),
    **{"pm": 1e-6, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6},
}
RESOLUTION_UNITS = {2: 25_400.0, 3: 1e4}  # µm in an inch and a centimetre
COARSEST_BARE_PIXEL_UM = 10  # beyond this, a resolution tag is meant for a printer
FINEST_LIGHT_PIXEL_UM = 0.005
Description = tuple[Spacing, Sequence[str | None], int | None]


def describe(tiff: Any, series: Any) -> Description:
    if series.kind == "ome":
        return _ome(tiff, series)
    if tiff.is_lsm:
        lsm = tiff.lsm_metadata
        names = (lsm.get("ChannelColors") or {}).get("ColorNames", ())
        bits = 12 if lsm["DataType"] == 2 else None
        return spacing(*(lsm[f"VoxelSize{axis}"] * 1e6 for axis in "ZYX")), names, bits
    imagej = tiff.imagej_metadata or {}
    # ImageJ leaves out a spacing of 1, but also one that nobody set: neither counts as known.
    depth = number(imagej.get("spacing")) * _unit(imagej.get("zunit", imagej.get("unit")))
    return spacing(depth, *_pixel_size(tiff, series.keyframe)), (), None


def is_electron_movie(tiff: Any) -> bool:
    page = tiff.pages.first
    too_fine = 0 < _pixel_size(tiff, page)[1] < FINEST_LIGHT_PIXEL_UM
    return bool(page.is_eer or too_fine or "SerialEM" in page.description)


def _unit(name: object) -> float:
    return MICROMETRES.get(str(name).lower(), 0)


def _pixel_size(tiff: Any, page: Any) -> tuple[float, float]:
    """In µm along y and x, or 0."""
    named = _unit((tiff.imagej_metadata or {}).get("unit"))
    unit = named or RESOLUTION_UNITS.get(page.resolutionunit, 0)
    fractions = (page.tags.valueof(f"{axis}Resolution", (0, 1)) for axis in "YX")
    y, x = (unit * length / pixels if pixels else 0 for pixels, length in fractions)
    return (y, x) if named or x < COARSEST_BARE_PIXEL_UM else (0, 0)


def _ome(tiff: Any, series: Any) -> Description:
    images = ElementTree.fromstring(tiff.ome_metadata).findall(".//{*}Image")
    if len(images) == len(tiff.series):
        image = images[[other is series for other in tiff.series].index(True)]
    else:  # tifffile skips the images whose files are absent
        image = next(image for image in images if image.get("Name", "") == series.name)
    pixels = image.findall("{*}Pixels")[0]
    lengths = (
        number(pixels.get(f"PhysicalSize{axis}"))
        * _unit(pixels.get(f"PhysicalSize{axis}Unit", "µm"))
        for axis in "ZYX"
    )
    names = [channel.get("Name") for channel in pixels.findall("{*}Channel")]
    return spacing(*lengths), names, int(number(pixels.get("SignificantBits"))) or None
