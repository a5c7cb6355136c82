"""Writing picks for RELION, EMAN and Topaz."""

from pathlib import Path
from typing import Literal

import numpy as np

from livepick.arrays import Array
from livepick.formats.atomic import write_text
from livepick.formats.star import format_header

STAR_COLUMNS = ("_rlnCoordinateX", "_rlnCoordinateY", "_rlnAutopickFigureOfMerit")


def write_coordinates(
    path: Path,
    xy: Array,
    scores: Array,
    *,
    format: Literal["star", "box", "topaz"],
    micrograph: str,
    diameter_px: float,
    durable: bool = True,
) -> None:
    """`micrograph` is the stem, for Topaz's rows; `diameter_px` is the size of EMAN's boxes."""
    xy = np.reshape(xy, (-1, 2))
    if format == "star":
        text = f"{format_header('', STAR_COLUMNS)}{_rows('%.2f %.2f %.4f', xy, scores)}\n"
    elif format == "box":
        size = round(diameter_px)
        text = _rows(f"%d\t%d\t{size}\t{size}", xy.round() - size // 2)
    else:
        name = _quoted(micrograph).replace("%", "%%")
        rows = _rows(f"{name}\t%d\t%d\t%.4f", xy.round(), scores)
        text = f"image_name\tx_coord\ty_coord\tscore\n{rows}"
    write_text(path, text, durable=durable)


def _rows(template: str, *columns: Array) -> str:
    """One formatting call for all rows takes a third of the time of one for each."""
    values = np.column_stack(columns)
    return (f"{template}\n" * len(values)) % tuple(values.ravel().tolist())


def _quoted(cell: str) -> str:
    needs_quotes = cell.startswith("#") or any(mark in cell for mark in '"\t\n\r')
    return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell
