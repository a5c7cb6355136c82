"""The files that a one-shot command is to work on, by the same rules as the daemon's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from livepick.formats.folders import (
    NameRules,
    epu_exposure,
    free_output_name,
    printable,
    why_unusable,
)
from livepick.formats.layout import stem_of
from livepick.service.tree import Tree

COVERED = "unaligned sum of a movie"


@dataclass
class Item:
    source: Path
    name: str  # the one its outputs go by
    skipped: str | None = None
    failure: str | None = None
    count: int | None = None
    remarks: Sequence[str] = ()


def find_inputs(paths: Sequence[Path], rules: NameRules) -> list[Item]:
    """A file that is named directly is taken whatever it is called."""
    items, stems, sources = [], set[str](), set[Path]()
    for item in (item for path in paths for item in _items_under(path.absolute(), rules)):
        if item.source in sources:
            continue
        sources.add(item.source)
        if not item.skipped:
            item.name = free_output_name(item.name, stems.__contains__)
            stems.add(stem_of(item.name))
            if reason := why_unusable(item.name):
                item.failure = f"{printable(str(item.source))}: {reason}"
        items.append(item)
    skip_covered_sums(items)
    return items


def skip_covered_sums(items: Sequence[Item]) -> None:
    """An EPU sum is skipped while the movie of the same exposure has not failed."""
    keyed = [(epu_exposure(str(item.source)), item) for item in items]
    movies = {
        key[0] for key, item in keyed if key and key[1] and not (item.skipped or item.failure)
    }
    for key, item in keyed:
        if key and not key[1] and item.skipped in (None, COVERED):
            item.skipped = COVERED if key[0] in movies else None


def _items_under(path: Path, rules: NameRules) -> Iterator[Item]:
    if not path.is_dir():
        yield Item(path, path.name)
        return
    tree = Tree(path)
    for sighting in tree.scan():
        yield Item(path / sighting.name, sighting.name, skipped=rules.why_skipped(sighting.name))
    for prefix, cause in tree.unreadable.items():
        yield Item(path / prefix, f"{prefix}folder", failure=f"{path / prefix}: {cause}")
