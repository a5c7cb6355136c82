"""Gain references and defect lists, in the row order of the frames that they belong to."""

import re
from itertools import takewhile
from pathlib import Path
from xml.etree import ElementTree

import dm4
import numpy as np
import tifffile

from livepick.arrays import Array
from livepick.errors import InputError
from livepick.formats.frames import check_size, decoding
from livepick.formats.images import MRC_SUFFIXES, TIFF_SUFFIXES, open_image
from livepick.formats.text import read_lines

FALCON_DEFECTS_TAG = 65100
COLUMNS, COLUMN_NAMES = ["x", "y", "w", "h"], {"width": "w", "height": "h"}
SERIALEM_KEYS = ("camerasize", "rotationandflip", "k2type", "wasscaled", "bad", "partialbad")


def read_gain(path: Path, for_eer: bool) -> Array:
    """Zero marks a defect. Of several pages, the first counts."""
    suffix = path.suffix.lower()
    if suffix == ".dm4":
        # Digital Micrograph counts rows from the top, as TIFF does.
        return _read_dm4(path)[::-1]
    gain = _read_first(path, stored_order=True)
    if suffix == ".gain":
        gain = np.where(_falcon_defects(path, gain.shape), np.float32(0), gain)
    return gain[::-1] if suffix in TIFF_SUFFIXES and not for_eer else gain


def read_defects(path: Path, shape: tuple[int, int], for_eer: bool) -> Array:
    """True for the bad pixels of a frame of `shape`."""
    if path.suffix.lower() not in MRC_SUFFIXES + TIFF_SUFFIXES:
        return _read_rectangles(path, shape)
    image = _read_first(path, stored_order=for_eer)
    if image.shape != shape:
        raise InputError(
            f"{path}: the defect map is {image.shape[1]}×{image.shape[0]}, "
            f"but the frames are {shape[1]}×{shape[0]}"
        )
    bad: Array = image != 0
    return bad


def _read_first(path: Path, stored_order: bool) -> Array:
    with open_image(path) as frames:
        image = frames.read(0)
    return image[::-1] if stored_order and path.suffix.lower() in TIFF_SUFFIXES else image


def _read_dm4(path: Path) -> Array:
    with (
        decoding(lambda cause: InputError(f"{path}: not a readable 2D .dm4 image: {cause}")),
        path.open("rb") as file,
    ):
        reader = dm4.DM4File(file)
        # The first image of the list is a thumbnail.
        image = reader.read_directory().named_subdirs["ImageList"].unnamed_subdirs[-1]
        fields = image.named_subdirs["ImageData"]
        width, height = map(reader.read_tag_data, fields.named_subdirs["Dimensions"].unnamed_tags)
        check_size(path, height, width)
        pixels = np.asarray(reader.read_tag_data(fields.named_tags["Data"]), np.float32)
        return pixels.reshape(height, width)


def _falcon_defects(path: Path, shape: tuple[int, ...]) -> Array:
    """The points, rows, columns and areas that a Falcon lists in its gain; ranges are inclusive."""
    bad = np.zeros(shape, bool)
    with decoding(lambda cause: InputError(f"{path}: its list of defects is damaged: {cause}")):
        with tifffile.TiffFile(path) as tiff:
            listed = tiff.pages.first.tags.valueof(FALCON_DEFECTS_TAG) or "<defects/>"
        text = listed.decode() if isinstance(listed, bytes) else listed
        for defect in ElementTree.fromstring(text.rstrip("\0")):
            match defect.tag, [int(n) for n in re.findall(r"\d+", defect.text or "")]:
                case "point", [x, y]:
                    bad[y : y + 1, x : x + 1] = True
                case "area", [x0, y0, x1, y1]:
                    bad[y0 : y1 + 1, x0 : x1 + 1] = True
                case "col", [_, *_] as columns:
                    bad[:, columns[0] : columns[-1] + 1] = True
                case "row", [_, *_] as rows:
                    bad[rows[0] : rows[-1] + 1] = True
    return bad


def _read_rectangles(path: Path, shape: tuple[int, int]) -> Array:
    rows = [
        (place, words)
        for place, line in enumerate(read_lines(path), 1)
        if (words := re.findall(r"""[^\s,;|"']+""", line.partition("#")[0].lower()))
    ]
    if any(words[0].startswith(SERIALEM_KEYS) and words[-1].isdecimal() for _, words in rows):
        raise InputError(
            f"{path}: is SerialEM's kind of defect list; "
            "turn it into a defect map with IMOD's `clip defect`"
        )
    titles = list(takewhile(lambda row: sum(map(_is_whole, row[1])) < 2, rows[:-1]))
    headers = ([COLUMN_NAMES.get(word, word) for word in words] for _, words in titles)
    columns = next((names for names in headers if set(COLUMNS) <= set(names)), COLUMNS)

    bad = np.zeros(shape, bool)
    for place, words in rows[len(titles) :]:
        cells = dict(zip(columns, words, strict=False))
        if len(words) != len(columns) or not all(_is_whole(cells[name]) for name in COLUMNS):
            raise InputError(f"{path}: line {place} is not four whole numbers `x y w h`")
        x, y, width, height = (int(float(cells[name])) for name in COLUMNS)
        if x >= shape[1] or y >= shape[0]:
            raise InputError(
                f"{path}: line {place} lies outside the {shape[1]}×{shape[0]} pixels of the frames"
            )
        bad[y : y + height, x : x + width] = True
    return bad


def _is_whole(word: str) -> bool:
    return (
        re.fullmatch(r"\+?\d{1,9}(\.\d*)?(e\+?\d\d?)?", word) is not None and float(word) % 1 == 0
    )
