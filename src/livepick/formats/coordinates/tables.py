"""Splitting delimited text into rows, whatever the separator and whatever stands above them."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from livepick.errors import InputError
from livepick.formats.coordinates.numbers import NUMBER

SEPARATORS = "\t;|, "
MAX_TITLE_LINES = 50
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A|###+[,;\t])")  # not a spreadsheet's error value
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_ALIASES = {
    "x": "x xcoord xcoor xcoordinate coordx coordinatex centerx centrex xcenter xcentre xpos posx",
    "y": "y ycoord ycoor ycoordinate coordy coordinatey centery centrey ycenter ycentre ypos posy",
    "score": "score confidence autopickfigureofmerit fom",
    "micrograph": "micrographname micrograph imagename image filename file",
}


@dataclass(frozen=True)
class Table:
    roles: dict[str, int]  # column numbers of x, y, score and micrograph; empty without a header
    rows: list[list[str]]

    def column(self, index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in self.rows]


def find_roles(labels: Sequence[str], path: Path) -> dict[str, int]:
    """Which columns hold x, y, the score and the micrograph; empty unless x and y are there."""
    plain = [
        re.sub(r"^rln|(px|pixels?)$", "", re.sub(r"[\W_]", "", label.lower())) for label in labels
    ]
    found = {
        role: [n for alias in aliases.split() for n, label in enumerate(plain) if label == alias]
        for role, aliases in _ALIASES.items()
    }
    if not (found["x"] and found["y"]):
        return {}
    for role in "xy":
        if len(found[role]) > 1:
            first, second = (labels[n] for n in found[role][:2])
            raise InputError(f"{path}: both {first!r} and {second!r} could be {role}; keep one")
    return {role: columns[0] for role, columns in found.items() if columns}


def parse_table(lines: Sequence[str], path: Path) -> Table:
    """The table starts at a header that names x and y, or else at the first row of numbers."""
    numbered = [(n, line) for n, line in enumerate(lines, start=1) if line.strip(SEPARATORS + '"')]
    for at, (_, line) in enumerate(numbered[:MAX_TITLE_LINES]):
        for separator in SEPARATORS:
            labels = _cells(line.lstrip("#"), separator, path)
            if roles := find_roles(labels, path):
                if line.startswith("#") and separator == "\t" and at + 1 < len(numbered):
                    separator = _separator_of_numbers(numbered[at + 1][1], path) or separator
                rows = _rows(numbered[at + 1 :], separator, labels, path)
                return Table(roles, list(rows))
        if found := _separator_of_numbers(line, path):
            _refuse_unknown_header(numbered[:at], found, len(_cells(line, found, path)), path)
            return Table({}, list(_rows(numbered[at:], found, _cells(line, found, path), path, 0)))
    if text := next((line for _, line in numbered if not _COMMENT.match(line)), None):
        raise InputError(f"{path}: has no columns named x and y; it starts with {text[:60]!r}")
    return Table({}, [])


def _cells(line: str, separator: str, path: Path) -> list[str]:
    if '"' not in line:
        cells = line.split(None if separator == " " else separator)
    else:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path}: {error}") from error
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _separator_of_numbers(line: str, path: Path) -> str | None:
    # "12,5 30,5" has decimal commas; "12, 30" and "12,30" have none.
    for separator in "\t;|, " if ", " in line else "\t;| ,":
        cells = list(islice(filter(None, _cells(line, separator, path)), 2))
        if len(cells) == 2 and all(map(NUMBER.fullmatch, cells)):
            return " " if separator == "\t" and " " not in line else separator
    return None


def _refuse_unknown_header(
    above: Sequence[tuple[int, str]], separator: str, width: int, path: Path
) -> None:
    """Columns with names we do not know may be in another order or unit."""
    if above and not _COMMENT.match(line := above[-1][1]):
        labels = _cells(line, separator, path)
        if len(labels) == width or (separator == " " and len(line.split("\t")) == width):
            raise InputError(
                f"{path}: has no columns named x and y, only {', '.join(labels)[:100]}; name "
                "those that hold the centres in pixels x and y"
            )


def _rows(
    numbered: Sequence[tuple[int, str]],
    separator: str,
    first: list[str],
    path: Path,
    headers: int = 1,
) -> Iterator[list[str]]:
    for number, line in numbered:
        if _COMMENT.match(line):
            continue
        cells = _cells(line, separator, path)
        if headers and cells == first:  # tables joined end to end
            continue
        if number == numbered[-1][0] and cells and _TOTAL.fullmatch(cells[0]):
            continue
        if len(cells) > len(first) or len(cells) < (len(first) if separator == " " else 2):
            raise InputError(
                f"{path}: line {number} has {len(cells)} values for {len(first)} columns: "
                f"{line[:60]!r}"
            )
        yield cells
