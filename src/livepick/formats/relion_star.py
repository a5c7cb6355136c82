"""RELION's lists of micrographs and of coordinate files, and its rules for their names."""

import os
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path, PurePosixPath

from livepick.errors import InputError
from livepick.formats.atomic import write_text
from livepick.formats.recorded import number, recorded
from livepick.formats.star import format_loop, read_star

MICROGRAPHS_STAR, AUTOPICK_STAR, PICKS_SUFFIX = (
    "micrographs.star",
    "autopick.star",
    "_autopick.star",
)
NAME, GROUP, PIXEL_SIZE = "_rlnMicrographName", "_rlnOpticsGroup", "_rlnMicrographPixelSize"
LIST_COLUMNS = (NAME, "_rlnMicrographCoordinates")
# RELION reads @ : # % as parts of an image's address, and hands folder names to a shell unquoted.
AWKWARD = re.compile(
    r"""[@:#%"'\x00-\x1f\udc80-\udcff]|~(?=[0-9A-F]{2})|[ !$&()*;<>?\[\\\]`{|}](?=.*/)""", re.DOTALL
)


def safe_name(name: str) -> str:
    """`name` with each character that RELION would trip over spelled ~XX."""
    return AWKWARD.sub(lambda found: f"~{os.fsencode(found[0])[0]:02X}", name)


def original_name(safe: str) -> str:
    spelled = re.compile(rb"~([0-9A-F]{2})")
    return os.fsdecode(spelled.sub(lambda found: bytes([int(found[1], 16)]), os.fsencode(safe)))


def after_job_folder(name: str) -> PurePosixPath:
    """The part of a micrograph's name under which RELION 3.1 looks for its coordinates."""
    rest = re.split(r"/job\d{3}[^/]*/", name, maxsplit=1)[-1]
    return PurePosixPath(*(part for part in rest.split("/") if part != ".."))


def write_coordinate_list(path: Path, pairs: Sequence[tuple[str, str]]) -> None:
    """The list of micrographs and their coordinate files that RELION 4 and 5 take."""
    write_text(path, format_loop("coordinate_files", LIST_COLUMNS, pairs))


def read_coordinate_list(path: Path) -> dict[str, str]:
    block = read_star(path).get("coordinate_files", {})
    if not all(column in block for column in LIST_COLUMNS):
        raise InputError(f"{path}: is not a list of micrographs and their coordinate files")
    return dict(zip(*(block[column] for column in LIST_COLUMNS), strict=True))


def read_micrograph_list(path: Path) -> dict[str, float | None]:
    """The micrographs that a STAR file names, each with its pixel size if that is given."""
    blocks = read_star(path)
    table = next((block for block in blocks.values() if NAME in block), None)
    if table is None:
        raise InputError(
            f"{path}: has no {NAME} column; give the micrographs' STAR file "
            "of a motion correction or CTF job"
        )
    optics = blocks.get("optics", {})
    sizes = dict(zip(optics.get(GROUP, ()), optics.get(PIXEL_SIZE, ()), strict=False))
    return {
        name: recorded(number(sizes.get(group))).pixel_size
        for name, group in zip_longest(table[NAME], table.get(GROUP, ()))
    }
