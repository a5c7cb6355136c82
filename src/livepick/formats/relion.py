"""Keeps a folder of picks usable as a RELION project.

RELION 3.1 finds a micrograph's coordinates under the part of its name that follows `jobNNN/`.
So every micrograph is listed by a link in a folder of that form, whose tree mirrors picks/.
"""

import contextlib
import errno
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from livepick.config.handover import HandoverSettings
from livepick.errors import InputError
from livepick.formats.atomic import replacing, write_text
from livepick.formats.images import open_image
from livepick.formats.mrc import write_mrc
from livepick.formats.relion_star import (
    AUTOPICK_STAR,
    GROUP,
    MICROGRAPHS_STAR,
    NAME,
    PICKS_SUFFIX,
    PIXEL_SIZE,
    safe_name,
    write_coordinate_list,
)
from livepick.formats.star import format_loop
from livepick.protocol.picks import Optics

LINKS, PICKS = "Linked/job000", "picks"
OPTICS_COLUMNS = (
    "_rlnOpticsGroupName",
    GROUP,
    PIXEL_SIZE,
    "_rlnMicrographOriginalPixelSize",
    "_rlnVoltage",
    "_rlnSphericalAberration",
    "_rlnAmplitudeContrast",
)
# RELION needs a number where none is known.
DEFAULT_PIXEL_SIZE, DEFAULT_VOLTAGE = 1.0, 300.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HandedOver:
    name: str  # of the input, such as a/b/x.mrc
    micrograph: Path  # absolute: the input itself, or its sum
    optics: Optics


@dataclass(frozen=True)
class _Placed:
    source: Path
    micrograph: str  # both relative to the project
    coordinates: str
    is_copy: bool


class RelionProject:
    def __init__(self, out: Path, settings: HandoverSettings) -> None:
        self._out = out.absolute()
        self._settings = settings
        self._placed: dict[str, _Placed] = {}

    def write(self, entries: Sequence[HandedOver]) -> None:
        """List exactly these entries. A micrograph that cannot be linked or copied is left out."""
        groups: dict[tuple[float, float, float], int] = {}
        rows, pairs = [], []
        for entry in sorted(entries, key=lambda entry: entry.name):
            if placed := self._place(entry):
                group = groups.setdefault(_optics_key(entry.optics), len(groups) + 1)
                rows.append((placed.micrograph, group))
                pairs.append((placed.micrograph, placed.coordinates))
        lens = self._settings.cs, self._settings.amplitude_contrast
        optics = [(f"opticsGroup{n}", n, *key, *lens) for key, n in groups.items()]
        write_coordinate_list(self._out / AUTOPICK_STAR, pairs)
        write_text(
            self._out / MICROGRAPHS_STAR,
            format_loop("optics", OPTICS_COLUMNS, optics)
            + format_loop("micrographs", (NAME, GROUP), rows),
        )

    def _place(self, entry: HandedOver) -> _Placed | None:
        stem = entry.name.rpartition(".")[0]
        placed = self._placed.get(stem)
        try:
            if placed is None or placed.source != entry.micrograph:
                placed = self._placed[stem] = self._link(stem, entry.micrograph)
            if placed.is_copy:
                _refresh_copy(entry, self._out / placed.micrograph)
        except (InputError, FileNotFoundError, PermissionError) as error:
            log.debug("left out of %s: %s", MICROGRAPHS_STAR, error)
            return None
        return placed

    def _link(self, stem: str, source: Path) -> _Placed:
        safe = safe_name(stem)
        coordinates = f"{PICKS}/{safe}{PICKS_SUFFIX}"
        picks = f"{PICKS}/{stem}{PICKS_SUFFIX}"
        if safe != stem and not self._point(coordinates, self._out / picks):
            coordinates = picks
        is_tiff = source.suffix.lower() in (".tif", ".tiff")
        link = f"{LINKS}/{safe}{'.tif' if is_tiff else '.mrc'}"
        if self._points(link, source):
            return _Placed(source, link, coordinates, is_copy=False)
        if _relion_reads(source):
            listed = link if self._point(link, source) else str(source)
            return _Placed(source, listed, coordinates, is_copy=False)
        return _Placed(source, f"{LINKS}/{safe}.mrc", coordinates, is_copy=True)

    def _route(self, link: str, target: Path) -> str:
        """Relative within the project, so that it can be moved."""
        text, root = str(target), f"{self._out}/"
        return "../" * link.count("/") + text[len(root) :] if text.startswith(root) else text

    def _points(self, link: str, target: Path) -> bool:
        with contextlib.suppress(OSError):
            return os.readlink(f"{self._out}/{link}") == self._route(link, target)  # noqa: PTH115
        return False

    def _point(self, link: str, target: Path) -> bool:
        """False on a file system without links, such as many SMB shares."""
        # A rename replaces an earlier link itself, never the file behind it.
        try:
            with replacing(self._out / link, durable=False) as partial:
                partial.symlink_to(self._route(link, target))
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS):
                raise
            return False
        return True


def _optics_key(optics: Optics) -> tuple[float, float, float]:
    # Pixel sizes that differ only by rounding belong to one group.
    pixel_size = round(optics.pixel_size or DEFAULT_PIXEL_SIZE, 5)
    original = round(optics.movie_pixel_size or pixel_size, 5)
    return pixel_size, original, round(optics.voltage or DEFAULT_VOLTAGE, 1)


def _relion_reads(micrograph: Path) -> bool:
    with open_image(micrograph) as frames:
        return frames.relion_reads


def _refresh_copy(entry: HandedOver, copy: Path) -> None:
    """Keep an MRC copy of a micrograph that RELION cannot read; it bears the source's time."""
    exists = copy.is_file() and not copy.is_symlink()
    if exists and not entry.micrograph.exists():
        return
    changed = entry.micrograph.stat().st_mtime_ns
    if exists and copy.stat().st_mtime_ns == changed:
        return
    with open_image(entry.micrograph) as frames:
        write_mrc(copy, frames.read(0), entry.optics.pixel_size)
    os.utime(copy, ns=(changed, changed))
