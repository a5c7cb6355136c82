"""Finding the coordinates of a micrograph in a folder, or in one table for all."""

import os
import re
from collections import defaultdict
from pathlib import Path, PurePath

import numpy as np

from livepick.errors import InputError
from livepick.formats.coordinates.listing import (
    IMAGE_SUFFIXES,
    Coordinates,
    Listing,
    by_stem,
    closest,
    name_some,
)
from livepick.formats.coordinates.reading import read_listing

SUFFIXES = (".star", ".box", ".cbox", ".pos", ".csv", ".tsv", ".txt")
_PICKER_TAG = re.compile(r"_(autopick|manualpick|automatch|topaz)$", re.IGNORECASE)


class CoordinateSource:
    """A folder or table, read once for any number of micrographs.

    Micrographs are named by their path without the suffix; its folders settle equal stems.
    """

    def __init__(self, source: Path) -> None:
        self.path = source
        self._files: dict[str, list[Path]] = defaultdict(list)
        self._table: Listing | None = None
        if not source.is_dir():
            self._table = read_listing(source)
            return
        for folder, subfolders, names in os.walk(source):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for name in sorted(names):
                if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                    self._files[_stem(Path(name)).casefold()].append(Path(folder, name))

    @property
    def _is_table(self) -> bool:
        """Whether this is one file whose rows name their micrographs."""
        return self._table is not None and bool(self._table.names)

    def micrographs(self) -> list[PurePath]:
        if self._table is not None:
            return list(self._table.micrographs) or [PurePath(_stem(self.path))]
        files = (file for files in self._files.values() for file in files)
        return sorted({file.parent.relative_to(self.path) / _stem(file) for file in files})

    def _has(self, micrograph: PurePath) -> bool:
        if self._table is None:
            return micrograph.name.casefold() in self._files
        return micrograph.name.casefold() == _stem(self.path).casefold()

    def find(self, micrograph: PurePath) -> Coordinates:
        if self._table is not None and (self._is_table or self._has(micrograph)):
            return self._table.select(micrograph)
        if self._table is not None:
            raise InputError(
                f"{self.path}: names no micrograph in its rows, and is not called after "
                f"{micrograph.name}; give a folder with one file for each micrograph"
            )
        if not self._has(micrograph):
            raise InputError(
                f"{self.path}: has no coordinates for {micrograph.name}; looked for that name "
                f"with {', '.join(SUFFIXES)} and _autopick.star"
            )
        files = closest(self._files[micrograph.name.casefold()], micrograph)
        _refuse_namesake(files[0], micrograph)
        first, *others = sorted((_read_own(file, micrograph) for file in files), key=_coarseness)
        if not all(_agree(first, other) for other in others):
            raise InputError(
                f"{self.path}: has differing coordinates for {micrograph.name} in "
                f"{name_some([file.relative_to(self.path) for file in files])}; keep one"
            )
        return first


def pair_micrographs(one: CoordinateSource, other: CoordinateSource) -> dict[PurePath, PurePath]:
    """For each micrograph of `one` that `other` has too, its name there."""
    ours, theirs = one.micrographs(), other.micrographs()
    if len(ours) == len(theirs) == 1 and one.path.is_file() and other.path.is_file():
        return {ours[0]: theirs[0]}
    our_stems, their_stems = by_stem(ours), by_stem(theirs)
    pairs = {}
    for name in ours:
        stem = name.name.casefold()
        if stem in their_stems:
            matches = closest(their_stems[stem], name)
            if closest(our_stems[stem], matches[0]) == [name]:
                pairs[name] = matches[0] if len(matches) == 1 else name  # `find` then says why not
    return pairs


def _refuse_namesake(file: Path, micrograph: PurePath) -> None:
    """`a/001.star` is not for `b/001.mrc` if `a/001.mrc` lies next door."""
    folder = Path(micrograph.parent.parent, file.parent.name)
    if file.parent.name != micrograph.parent.name and any(
        (folder / f"{micrograph.name}{suffix}").exists() for suffix in IMAGE_SUFFIXES
    ):
        raise InputError(
            f"{file}: belongs to the {micrograph.name} in {folder}; there are no coordinates for "
            f"the one in {micrograph.parent}"
        )


def _stem(file: Path) -> str:
    return _PICKER_TAG.sub("", file.stem)


def _read_own(file: Path, micrograph: PurePath) -> Coordinates:
    """The file's name outranks a single name inside it, which may be that of a processed copy."""
    listing = read_listing(file)
    return listing.select(micrograph if len(listing.micrographs) > 1 else None)


def _coarseness(found: Coordinates) -> tuple[bool, bool]:
    return found.scores is None, bool((found.xy % 1 == 0).all())


def _agree(one: Coordinates, other: Coordinates) -> bool:
    """The same picks in two formats, one of which may round to whole pixels."""
    return one.xy.shape == other.xy.shape and bool((np.abs(one.xy - other.xy) <= 1).all())
