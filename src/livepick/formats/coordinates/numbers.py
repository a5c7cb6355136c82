"""Columns of numbers, with either decimal mark and with or without grouped thousands."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from livepick.arrays import Array
from livepick.errors import InputError

MAX_COORDINATE = 1_000_000
NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?")
_SPACING = re.compile(r"(?<=\d)['’\s](?=\d{3}(?!\d))")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?")
    for mark, other in (".,", ",.")
}


def parse_positions(cells: Sequence[str], path: Path) -> Array:
    """Coordinates or sizes. Give all such cells of a file at once, as they share a notation."""
    try:
        values = np.array(cells, float)
    except ValueError:
        values = _parse_localised(cells, path)
    if (wrong := np.flatnonzero(~(np.abs(values) <= MAX_COORDINATE))).size:
        raise InputError(
            f"{path}: {cells[wrong[0]]!r} is not a coordinate; the limit is ±{MAX_COORDINATE:,} px"
        )
    fractional = values[values != values.round()]
    if len(fractional) and fractional.max() < 12:  # no detector reaches 12,000 px
        _refuse_ambiguous(cells, ".", path)
    return values


def parse_scores(cells: Sequence[str]) -> Array | None:
    """None unless every row has one: programs put `<NA>` and the like where they have none."""
    try:
        scores = np.array([cell.replace(",", ".").replace("−", "-") for cell in cells], float)
    except ValueError:
        return None
    return scores if np.isfinite(scores).all() else None


def _parse_localised(cells: Sequence[str], path: Path) -> Array:
    cells = [_SPACING.sub("", cell.strip().replace("−", "-")) for cell in cells]
    _refuse_ambiguous(cells, ",", path)
    decimal_comma = any("," in cell and not _GROUPED[","].fullmatch(cell) for cell in cells)
    grouping = "." if decimal_comma else ","
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        plain = cell.replace(grouping, "") if _GROUPED[grouping].fullmatch(cell) else cell
        try:
            values[index] = float(plain.replace(",", "."))
        except ValueError:
            found = f"{cell[:40]!r} is not a number" if cell else "a coordinate is left empty"
            raise InputError(f"{path}: {found}") from None
    return values


def _refuse_ambiguous(cells: Sequence[str], mark: str, path: Path) -> None:
    """Stop if nothing in the file tells whether `mark` groups thousands or starts decimals."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    if marked and all(re.fullmatch(rf"-?[1-9]\d{{0,2}}\{mark}\d{{3}}", cell) for cell in marked):
        raise InputError(
            f"{path}: {marked[0]!r} could be {marked[0].replace(mark, '')} or a fraction; save "
            "the numbers without thousands separators, and with other than three decimals"
        )
