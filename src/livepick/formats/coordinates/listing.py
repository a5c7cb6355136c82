"""What a coordinate file holds, and which of its rows belong to a micrograph."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

from livepick.arrays import Array
from livepick.errors import InputError

P = TypeVar("P", bound=PurePath)
IMAGE_SUFFIXES = (".mrc", ".mrcs", ".tif", ".tiff", ".eer", ".png", ".jpg", ".jpeg", ".dm3", ".dm4")


@dataclass(frozen=True)
class Coordinates:
    xy: Array  # (n, 2) centres
    scores: Array | None = None  # (n,), higher is better

    def take(self, rows: Array | list[int]) -> "Coordinates":
        return Coordinates(self.xy[rows], None if self.scores is None else self.scores[rows])


@dataclass(frozen=True)
class Listing:
    """All rows of one file."""

    path: Path
    coordinates: Coordinates
    names: Sequence[str] = ()  # each row's micrograph, if the file says

    def take(self, rows: list[int]) -> "Listing":
        names = [self.names[row] for row in rows] if self.names else ()
        return Listing(self.path, self.coordinates.take(rows), names)

    @cached_property
    def micrographs(self) -> dict[PurePosixPath, list[int]]:
        """Row numbers by micrograph, its name taken without the image suffix."""
        rows = defaultdict(list)
        for row, name in enumerate(self.names):
            rows[name].append(row)
        merged: dict[PurePosixPath, list[int]] = defaultdict(list)
        for name, numbers in rows.items():
            path = PurePosixPath(name.strip().replace("\\", "/"))
            if path.suffix.lower() in IMAGE_SUFFIXES:
                path = path.with_suffix("")
            merged[path] += numbers
        return dict(merged)

    @cached_property
    def _by_stem(self) -> dict[str, list[PurePosixPath]]:
        return by_stem(self.micrographs)

    def select(self, micrograph: PurePath | None) -> Coordinates:
        """The rows of one micrograph, given as its path without the suffix."""
        if not self.names or (micrograph is None and len(self.micrographs) == 1):
            return self.coordinates
        if micrograph is None:
            raise InputError(
                f"{self.path}: lists {len(self.micrographs)} micrographs "
                f"({name_some(list(self.micrographs))}); say which one is meant"
            )
        if micrograph.name.casefold() not in self._by_stem:
            raise InputError(
                f"{self.path}: has no coordinates for {micrograph.name}, only for "
                f"{name_some(list(self.micrographs))}"
            )
        matches = closest(self._by_stem[micrograph.name.casefold()], micrograph)
        if len(matches) > 1:
            raise InputError(f"{self.path}: {micrograph} could be any of {name_some(matches)}")
        return self.coordinates.take(self.micrographs[matches[0]])


def by_stem(micrographs: Iterable[P]) -> dict[str, list[P]]:
    found = defaultdict(list)
    for name in micrographs:
        found[name.name.casefold()].append(name)
    return dict(found)


def closest(paths: Sequence[P], micrograph: PurePath) -> list[P]:
    """The paths whose last folders agree best with the micrograph's; exact case breaks ties."""

    def agreement(path: P) -> tuple[int, bool]:
        pairs = zip(reversed(path.parent.parts), reversed(micrograph.parent.parts), strict=False)
        shared = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
        return len(shared), path.name.startswith(micrograph.name)

    best = max(map(agreement, paths))
    return [path for path in paths if agreement(path) == best]


def name_some(paths: Sequence[PurePath]) -> str:
    return ", ".join(map(str, paths[:3])) + (", ..." if len(paths) > 3 else "")
