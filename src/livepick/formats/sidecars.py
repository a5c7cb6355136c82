"""The metadata files that EPU and SerialEM write beside an exposure."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from livepick.formats.recorded import ANGSTROMS_PER_METRE, Recorded, number, recorded
from livepick.protocol.picks import Origin

MAX_SIDECAR_BYTES = 16 * 2**20
EPU_MOVIE_PART = re.compile(r"(_(fractions|frames|eer)(\.mrc)?|(?<=_\d{4})-\d+)$", re.IGNORECASE)


@dataclass
class Sidecars:
    records: dict[Origin, Recorded] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # sentences for the operator


def sidecar_names(file_name: str) -> list[str]:
    """Names in the same folder that could describe this exposure, the most specific first."""
    stem = file_name.rpartition(".")[0]
    epu_stem = EPU_MOVIE_PART.sub("", stem)
    return [f"{epu_stem}.xml", f"{file_name}.mdoc", f"{stem}.mdoc"]


def read_sidecars(source: Path, shape: tuple[int, int], is_movie: bool) -> Sidecars:
    """A sidecar that cannot be used is reported, and never fails its exposure."""
    sidecars = Sidecars()
    for name in sidecar_names(source.name):
        path = source.with_name(name)
        origin: Origin = "epu-xml" if path.suffix == ".xml" else "mdoc"
        if origin in sidecars.records or not _exists(path):
            continue
        try:
            if path.stat().st_size > MAX_SIDECAR_BYTES:
                raise ValueError(f"it is larger than {MAX_SIDECAR_BYTES // 2**20} MB")
            if origin == "epu-xml":
                sidecars.records[origin] = _read_epu_xml(path, source, max(shape), is_movie)
                if not is_movie and source.stem == path.stem and "_Data_" in name:
                    # EPU's own sum: the fractions are in another file.
                    sidecars.records[origin] = replace(sidecars.records[origin], frames=1)
            else:
                sidecars.records[origin] = _read_mdoc(path, source.name)
        except (ValueError, LookupError, ElementTree.ParseError, PermissionError) as error:
            sidecars.problems.append(f"{name} was not used: {error}.")
    return sidecars


def _exists(path: Path) -> bool:
    return len(path.name.encode(errors="replace")) <= 255 and path.is_file()


def _read_epu_xml(path: Path, source: Path, long_side: int, is_movie: bool) -> Recorded:
    root = ElementTree.fromstring(path.read_bytes())
    if not root.tag.endswith("MicroscopeImage"):
        raise ValueError("it is not EPU's description of an image")

    def at(*tags: str) -> float:
        return number(root.findtext(".//" + "/".join(f"{{*}}{tag}" for tag in tags)))

    keyed = {
        pair.findtext("{*}Key"): number(pair.findtext("{*}Value"))
        for pair in root.iterfind(".//{*}KeyValueOfstringanyType")
    }
    # The pixel size is that of EPU's own sum. A super-resolution movie may or may not have been
    # binned before it was saved, so its size says more than the camera's mode does.
    readout = max(at("ReadoutArea", "width"), at("ReadoutArea", "height"))
    finer = long_side / readout if readout else 0
    is_preview = source.suffix.lower() == ".jpg" and finer > 0  # shrunk by any factor
    if finer not in (0.5, 1, 2, 4) and not is_preview:
        finer = max(keyed.get("SuperResolutionFactor", 1), 1) if is_movie else 1
    return recorded(
        at("SpatialScale", "pixelSize", "x", "numericValue") * ANGSTROMS_PER_METRE / finer,
        at("gun", "AccelerationVoltage") / 1000,
        keyed.get("Dose", 0) / ANGSTROMS_PER_METRE**2,
        at("NumberOffractions"),
    )


def _read_mdoc(path: Path, file_name: str) -> Recorded:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    shared, *sections = (_mdoc_fields(part) for part in re.split(r"(?m)^[ \t]*\[", text))
    own = [s for s in sections if PureWindowsPath(s.get("subframepath", "")).name == file_name]
    described = own or [s for s in sections if "pixelspacing" in s or "numsubframes" in s]
    fields = shared | (described[0] if described else {})
    keys = ("pixelspacing", "voltage", "exposuredose", "numsubframes")
    if not any(key in fields for key in keys):
        raise ValueError("it gives no pixel size, voltage, dose or frame count")
    return recorded(*(number(fields.get(key, "").replace(",", ".")) for key in keys))


def _mdoc_fields(section: str) -> dict[str, str]:
    pairs = (line.partition("=") for line in section.splitlines())
    return {key.strip().lower(): value.strip() for key, _, value in pairs}
