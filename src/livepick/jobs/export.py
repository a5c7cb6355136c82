"""Putting our picks on micrographs that another program summed from the same movies."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from livepick.config.exposures import ExposureSettings
from livepick.errors import InputError, SetupError
from livepick.formats.atomic import write_text
from livepick.formats.coordinates import read_coordinates, write_coordinates
from livepick.formats.images import open_image
from livepick.formats.relion import DEFAULT_PIXEL_SIZE
from livepick.formats.relion_star import (
    AUTOPICK_STAR,
    MICROGRAPHS_STAR,
    PICKS_SUFFIX,
    after_job_folder,
    original_name,
    read_coordinate_list,
    read_micrograph_list,
    write_coordinate_list,
)
from livepick.jobs.exposure import read_micrograph
from livepick.jobs.matching import NameIndex
from livepick.movies.registration import Placement, register

UNMATCHED = "unmatched.txt"
ASPECT_TOLERANCE = 0.02
MAX_CANDIDATES = 8


@dataclass
class Export:
    """What was written, and why the rest was not."""

    picks: int = 0
    placements: Counter[tuple[float, bool]] = field(default_factory=Counter)  # binning, flipped
    unmatched: dict[str, str] = field(default_factory=dict)  # their micrographs, with the cause
    unused: list[str] = field(default_factory=list)  # ours, that went onto none of theirs


def export_picks(
    out: Path,
    their_star: Path,
    target: Path,
    flipped: bool | None = None,
    progress: Callable[[list[str]], Iterable[str]] = iter,
) -> Export:
    """Write into `target` what a RELION picking job on `their_star` would have.

    With `flipped` given, the images are not compared.
    """
    if target.resolve() in (out.resolve(), (out / "picks").resolve()):
        raise SetupError(f"{target}: holds livepick's own picks; export to another folder")
    if (target / AUTOPICK_STAR).exists() and not (target / UNMATCHED).exists():
        raise SetupError(f"{target}: holds the picks of another job; export to another folder")
    ours = _Ours(out)
    theirs = read_micrograph_list(their_star)
    project = _project_of(their_star, theirs)
    export, used = Export(), set()
    written: dict[Path, str] = {}
    for name in progress(list(theirs)):
        below = after_job_folder(name)
        path = target / below.parent / f"{below.stem}{PICKS_SUFFIX}"
        try:
            if path in written:
                raise InputError(f"its picks would overwrite those of {written[path]}")
            match, placement = ours.place_on(name, project / name, theirs[name], flipped)
            export.picks += _write_picks(out / ours.coordinates[match], placement, path)
        except InputError as error:
            export.unmatched[name] = str(error)
        else:
            written[path] = name
            used.add(match)
            export.placements[round(placement.binning, 2), placement.flipped] += 1
    export.unused = [
        original_name(str(after_job_folder(name))) for name in ours.coordinates if name not in used
    ]
    _write_lists(target, project, their_star, written, export)
    return export


class _Ours:
    """The micrographs that an output folder or a snapshot hands over."""

    def __init__(self, out: Path) -> None:
        if not (out / AUTOPICK_STAR).is_file():
            raise InputError(f"{out}: has no {AUTOPICK_STAR}; give an output folder or a snapshot")
        self._out = out
        self.coordinates = read_coordinate_list(out / AUTOPICK_STAR)
        self._pixel_sizes = read_micrograph_list(out / MICROGRAPHS_STAR)
        self._index = NameIndex(self.coordinates)

    def place_on(
        self, name: str, image: Path, pixel_size: float | None, flipped: bool | None
    ) -> tuple[str, Placement]:
        candidates = self._index.candidates(name)
        if not candidates:
            raise InputError("no micrograph of this name was picked and accepted")
        if len(candidates) > (MAX_CANDIDATES if flipped is None else 1):
            raise InputError(f"{len(candidates)} picked micrographs fit this name equally well")
        if not image.is_file():
            raise InputError(f"{image} is missing")
        if flipped is not None:
            return candidates[0], self._by_size(candidates[0], image, pixel_size, flipped)
        pixels = read_micrograph(image, ExposureSettings())
        for candidate in candidates:
            own = self._out / candidate
            if not own.is_file():
                raise InputError(f"{own} is gone, so nothing can be compared; give --y-direction")
            own_pixels = read_micrograph(own, ExposureSettings())
            _check_aspect(own_pixels.shape, pixels.shape)
            if placement := register(own_pixels, pixels):
                return candidate, placement
        raise InputError(f"it does not show what {candidates[0]} shows, either way up")

    def _by_size(
        self, name: str, image: Path, pixel_size: float | None, flipped: bool
    ) -> Placement:
        shape = _shape_of(image)
        if (self._out / name).is_file():
            own_shape = _shape_of(self._out / name)
            _check_aspect(own_shape, shape)
            return Placement(own_shape, shape, flipped)
        own_size = self._pixel_sizes.get(name)
        if not own_size or not pixel_size or own_size == DEFAULT_PIXEL_SIZE != pixel_size:
            raise InputError(f"{self._out / name} is gone, and no pixel size gives its binning")
        return Placement(tuple(side * pixel_size / own_size for side in shape), shape, flipped)


def _shape_of(image: Path) -> tuple[int, int]:
    with open_image(image) as frames:
        return frames.shape


def _check_aspect(ours: tuple[int, ...], theirs: tuple[int, ...]) -> None:
    if not math.isclose(ours[0] / theirs[0], ours[1] / theirs[1], rel_tol=ASPECT_TOLERANCE):
        raise InputError(
            f"its {theirs[1]}×{theirs[0]} pixels are no binning of our {ours[1]}×{ours[0]}: "
            "it was cropped or turned"
        )


def _project_of(star: Path, names: Iterable[str]) -> Path:
    """The folder that the names in a STAR file start from."""
    folders = [*star.absolute().parents, *star.resolve().parents, Path.cwd()]
    found = (f for name in names for f in folders if (f / name).is_file())
    return next(found, Path.cwd())


def _write_picks(source: Path, placement: Placement, target: Path) -> int:
    picks = read_coordinates(source)
    xy = placement.apply(picks.xy).round()  # RELION would round down
    scores = np.ones(len(xy)) if picks.scores is None else picks.scores
    # One box outside the image aborts RELION's extraction.
    inside = ((xy >= 0) & (xy < placement.target_shape[::-1])).all(axis=1)
    write_coordinates(
        target,
        np.abs(xy[inside]),
        scores[inside],
        format="star",
        micrograph="",
        diameter_px=0,
        durable=False,
    )
    return int(inside.sum())


def _write_lists(
    target: Path, project: Path, their_star: Path, written: dict[Path, str], export: Export
) -> None:
    def from_project(path: Path) -> str:
        full = path.absolute()
        return str(full.relative_to(project) if full.is_relative_to(project) else full)

    lines = [f"{name}\t{cause}\n" for name, cause in export.unmatched.items()]
    lines += [f"{name}\tpicked, but put onto none of their micrographs\n" for name in export.unused]
    write_text(target / UNMATCHED, "".join(lines))
    # RELION 3.1 would still find the files of an earlier export.
    if written and (target / AUTOPICK_STAR).exists():
        current = {path.absolute() for path in written}
        for earlier in read_coordinate_list(target / AUTOPICK_STAR).values():
            stale = project / earlier
            if stale not in current and stale.resolve().is_relative_to(target.resolve()):
                stale.unlink(missing_ok=True)
    if written:
        pairs = [(name, from_project(path)) for path, name in written.items()]
        write_coordinate_list(target / AUTOPICK_STAR, pairs)
        write_text(target / f"coords_suffix{PICKS_SUFFIX}", f"{from_project(their_star)}\n")
