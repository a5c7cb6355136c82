"""Columns of numbers, with either decimal mark and with or without grouped thousands."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.errors import InputError

MAX_COORDINATE = 1_000_000
NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?")
_NO_SCORE = ("", "-", "<na>", "na", "n/a", "nan", "-nan", "none")
_SPACING = re.compile(r"(?<=\d)['’\s](?=\d{3}(?!\d))")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?")
    for mark, other in (".,", ",.")
}


def parse_positions(columns: Sequence[Sequence[str]], path: Path) -> Array:
    """(rows, columns) of coordinates and sizes. Give all at once, as they share a notation."""
    cells = [cell for row in zip(*columns, strict=True) for cell in row]
    try:
        values = np.array(cells, float)
    except ValueError:
        values = _parse_localised(cells, path)
    if (wrong := np.flatnonzero(~(np.abs(values) <= MAX_COORDINATE))).size:
        cell, row = cells[wrong[0]][:40], wrong[0] // len(columns) + 1
        found = f"{cell!r} is not a number" if cell else "a coordinate is left empty"
        if np.isfinite(values[wrong[0]]):
            found = f"{cell!r} is past the limit of ±{MAX_COORDINATE:,} px"
        raise InputError(f"{path}: in data row {row}, {found}")
    fractional = values[values != values.round()]
    if len(fractional) and fractional.max() < 12:  # no detector reaches 12,000 px
        _refuse_ambiguous(cells, ".", path)
    return values.reshape(-1, len(columns))


def parse_scores(cells: Sequence[str], path: Path) -> Array:
    """NaN where a row has none, as is usual for picks made by hand."""
    scores = np.array([_number(cell.replace("−", "-")) for cell in cells], float)
    for row in np.flatnonzero(~np.isfinite(scores)).tolist():
        if cells[row].lower() not in _NO_SCORE:
            raise InputError(
                f"{path}: in data row {row + 1}, the score {cells[row][:40]!r} is not a number"
            )
    return scores


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _parse_localised(cells: Sequence[str], path: Path) -> Array:
    cells = [_SPACING.sub("", cell.strip().replace("−", "-")) for cell in cells]
    _refuse_ambiguous(cells, ",", path)
    decimal_comma = any("," in cell and not _GROUPED[","].fullmatch(cell) for cell in cells)
    grouping = "." if decimal_comma else ","
    plain = (c.replace(grouping, "") if _GROUPED[grouping].fullmatch(c) else c for c in cells)
    return np.fromiter(map(_number, plain), float)


def _refuse_ambiguous(cells: Sequence[str], mark: str, path: Path) -> None:
    """Stop if nothing in the file tells whether `mark` groups thousands or starts decimals."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    if marked and all(re.fullmatch(rf"-?[1-9]\d{{0,2}}\{mark}\d{{3}}", cell) for cell in marked):
        raise InputError(
            f"{path}: {marked[0]!r} could be {marked[0].replace(mark, '')} or a fraction; save "
            "the numbers without thousands separators, and with other than three decimals"
        )
