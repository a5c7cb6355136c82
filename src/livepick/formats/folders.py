"""What a file's name says it is: an exposure, a stack, or something to skip."""

import fnmatch
import itertools
import re
from collections.abc import Callable, Sequence

from livepick.config.daemon import FolderSettings
from livepick.formats.layout import stem_of
from livepick.protocol.base import Kind

TEMPORARY = "temporary or hidden file"
METADATA = "metadata"
EPU_MOVIE_ENDING = r"(?:_fractions|_eer|_frames)(?:\.mrc)?|-\d+(?:_frames)?"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


_TEMPORARY = _pattern(r"^[.~]|(~|\.(tmp|temp|part|partial|filepart|crdownload)(\.\w+)?)$")
_METADATA = _pattern(r"\.(xml|mdoc|dm|nav)$")
_EXPOSURE = _pattern(r"\.(mrcs?|tiff?|eer)$")
_PICTURE = _pattern(r"\.(png|jpe?g)$")
_TIFF = _pattern(r"\.tiff?$")
_LIGHT = _pattern(r"\.(nd2|czi|lif|dv|lsm|ome\.tiff?)$")
_EPU_EXPOSURE = _pattern(rf"^(FoilHole_.*_Data_.*?)({EPU_MOVIE_ENDING})?\.\w+$")
_REFERENCE = _pattern(
    r"\.gain$|^(count|super)ref|gain[-_ ]?ref|^(gain|defects?)([-_ .\d]|$)"
    r"|[-_ .](gain|defects?|(dark|norm)[-_]?ref)([-_]?\d+)?\.\w+$|^(dark|norm)[-_]?ref"
)
_OVERVIEWS = {
    "atlas": _pattern(r"^(atlas|tile)(_\d[^/]*)?\.\w+$"),
    "grid square view": _pattern(r"^GridSquare_\d+(_\d+)?\.\w+$"),
    "foil hole view": _pattern(r"^FoilHole_(?!.*_Data_)"),
    "Leginon overview or focus image": _pattern(r"\d{5}(gr|sq|hl|fa|fc|ff)(_v\d+)?\.\w+$"),
}


class NameRules:
    def __init__(self, settings: FolderSettings, kinds: Sequence[Kind]) -> None:
        self._settings = settings
        self._kinds = kinds

    def kind(self, name: str) -> Kind:
        if len(self._kinds) == 1:
            return self._kinds[0]
        routed = _matching(name, self._settings.nuclei_patterns) or _LIGHT.search(name)
        return "nuclei" if routed else "picks"

    def why_skipped(self, name: str) -> str | None:
        base = name.rpartition("/")[2]
        if is_temporary(base):
            return TEMPORARY
        if _METADATA.search(base):
            return METADATA
        if pattern := _matching(name, self._settings.exclude):
            return f"excluded by the pattern {pattern}"
        included = _matching(name, self._settings.include)
        if self.kind(name) == "nuclei":
            return None if _TIFF.search(base) or _LIGHT.search(base) else "not a stack format"
        if included and (_EXPOSURE.search(base) or _PICTURE.search(base)):
            return None
        return _why_not_an_exposure(base)


def is_temporary(base_name: str) -> bool:
    return bool(_TEMPORARY.search(base_name))


def why_unusable(name: str) -> str | None:
    """Such names fit neither JSON nor a STAR file."""
    if re.search(r"[\x00-\x1f\ud800-\udfff]", name):
        return "its name holds control characters or is not UTF-8; rename it"
    return None


def printable(name: str) -> str:
    return name.encode("unicode_escape").decode() if why_unusable(name) else name


def epu_exposure(name: str) -> tuple[str, bool] | None:
    """For EPU data: the key that a movie shares with its sum, and whether this is the movie."""
    folder, slash, base = name.rpartition("/")
    found = _EPU_EXPOSURE.match(base)
    if not found:
        return None
    return folder + slash + found[1], bool(found[2]) or base.lower().endswith(".eer")


def free_output_name(name: str, is_taken: Callable[[str], bool]) -> str:
    """The name that outputs go by: x.tif becomes x_tif.tif if another input has the stem x."""
    stem = stem_of(name)
    suffix = name.removeprefix(stem)
    marked = f"{stem}_{suffix.lstrip('.')}"
    stems = itertools.chain([stem, marked], (f"{marked}{n}" for n in itertools.count(2)))
    return next(stem for stem in stems if not is_taken(stem)) + suffix


def _why_not_an_exposure(base: str) -> str | None:
    if _REFERENCE.search(base):
        return "gain reference or defect list"
    for reason, pattern in _OVERVIEWS.items():
        if pattern.search(base):
            return reason
    if _EXPOSURE.search(base):
        return None
    if _PICTURE.search(base):
        return f"preview picture; to pick these, use --include '*.{base.rpartition('.')[2]}'"
    if _LIGHT.search(base):
        return "light microscope file; to fit nuclei, give --diameter-um"
    return "not a micrograph or movie format"


def _matching(name: str, patterns: Sequence[str]) -> str | None:
    """A pattern may match, in any letter case, the whole name or any run of its parts."""
    for pattern in patterns:
        core = pattern.lower().replace("\\", "/").replace("**/", "").removeprefix("./").strip("/")
        if fnmatch.fnmatchcase(f"/{name.lower()}/", f"*/{core}/*"):
            return pattern
    return None
