"""Turning RELION, Xmipp, crYOLO, EMAN, Topaz and plain tables into particle centres."""

from collections.abc import Sequence
from pathlib import Path, PurePath

import numpy as np

from livepick.arrays import Array
from livepick.errors import InputError
from livepick.formats.coordinates.listing import Coordinates, Listing
from livepick.formats.coordinates.numbers import parse_positions, parse_scores
from livepick.formats.coordinates.tables import MAX_TITLE_LINES, Table, find_roles, parse_table
from livepick.formats.star import Block, parse_star
from livepick.formats.text import read_lines

CRYOLO_THRESHOLD = 0.3  # crYOLO's default; a .cbox also lists the candidates below it


def read_coordinates(path: Path, micrograph: str | None = None) -> Coordinates:
    """`micrograph` is the stem to select from a file that lists several."""
    return read_listing(path).select(None if micrograph is None else PurePath(micrograph))


def read_listing(path: Path) -> Listing:
    lines = read_lines(path)
    suffix = path.suffix.lower()
    starts = (line.strip().lower() for line in lines[:MAX_TITLE_LINES])
    if suffix == ".star" or "loop_" in starts or lines[0].startswith("# XMIPP_STAR"):
        listing = _from_star(parse_star(lines, path), path)
    else:
        listing = _from_table(parse_table(lines, path), path, is_box=suffix in (".box", ".cbox"))
    found = listing.coordinates
    if suffix == ".cbox" and found.scores is not None:
        listing = listing.take(np.flatnonzero(~(found.scores < CRYOLO_THRESHOLD)).tolist())
    if found.scores is not None and np.isnan(found.scores).any():
        return Listing(path, Coordinates(listing.coordinates.xy), listing.names)
    return listing


def _from_star(blocks: dict[str, Block], path: Path) -> Listing:
    """Xmipp keeps manual and automatic picks in two blocks."""
    parts = [
        _from_block(block, roles, path)
        for name, block in blocks.items()
        if (roles := find_roles(list(block), path)) and name != "filament_vertices"
    ]
    if len(parts) == 1:
        return parts[0]
    if not parts and path.suffix.lower() != ".pos" and any(blocks.values()):
        raise InputError(
            f"{path}: has no _rlnCoordinateX and _rlnCoordinateY; if it only lists coordinate "
            "files, give their folder"
        )
    xy = np.concatenate([np.empty((0, 2)), *(part.coordinates.xy for part in parts)])
    names = [name for part in parts for name in part.names]
    if len(names) not in (0, len(xy)):
        raise InputError(f"{path}: names the micrograph in some blocks but not in others")
    return Listing(path, Coordinates(xy), names)


def _from_block(block: Block, roles: dict[str, int], path: Path) -> Listing:
    columns = list(block.values())
    labelled = {label.lower(): cells for label, cells in block.items()}
    sizes = [labelled[label] for label in ("_width", "_height") if label in labelled]
    positions = [columns[roles["x"]], columns[roles["y"]], *(sizes if len(sizes) == 2 else ())]
    scores = columns[roles["score"]] if "score" in roles else []
    names = labelled.get("_rlnmicrographname") or labelled.get("_micrograph") or []
    enabled = labelled.get("_enabled", [])
    if len({*map(len, positions), *(len(c) for c in (scores, names, enabled) if c)}) > 1:
        raise InputError(f"{path}: its columns of coordinates differ in length")
    found = Coordinates(_centres(positions, path), parse_scores(scores, path) if scores else None)
    listing = Listing(path, found, names)
    kept = [row for row, flag in enumerate(enabled) if flag != "-1"]
    return listing.take(kept) if enabled else listing


def _from_table(table: Table, path: Path, *, is_box: bool) -> Listing:
    if not (table.rows or table.roles or is_box):
        raise InputError(f"{path}: is empty; to say that there are no particles, keep the header")
    if not table.rows:
        return Listing(path, Coordinates(np.empty((0, 2))))
    roles, width = table.roles, len(table.rows[0])
    if is_box:
        if width < 4:
            raise InputError(f"{path}: has {width} columns, not the x, y, width, height of a box")
        xy = _centres([table.column(n) for n in range(4)], path)
        fifth = table.column(4)
        is_flag = set(fifth) == {"-3"} or fifth[0].isalpha()  # EMAN's note of the boxing mode
        return Listing(path, Coordinates(xy, None if is_flag else parse_scores(fifth, path)))
    if not roles and width > 2:
        raise InputError(
            f"{path}: has {width} columns and no header; add a first line that names x and y, "
            "or call the file .box if it holds corners and sizes"
        )
    xy = _centres([table.column(roles.get("x", 0)), table.column(roles.get("y", 1))], path)
    scores = parse_scores(table.column(roles["score"]), path) if "score" in roles else None
    names = table.column(roles["micrograph"]) if "micrograph" in roles else []
    if "" in names:
        raise InputError(f"{path}: data row {names.index('') + 1} does not name its micrograph")
    return Listing(path, Coordinates(xy, scores), names)


def _centres(columns: Sequence[Sequence[str]], path: Path) -> Array:
    """From x and y, or from a corner and two sizes, whose halves RELION rounds down."""
    values = parse_positions(columns, path)
    return values[:, :2] + (values[:, 2:] // 2 if len(columns) == 4 else 0)
