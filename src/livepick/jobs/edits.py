"""Stored corrections of one micrograph, brought into the pixels it has now."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from livepick.arrays import Array
from livepick.picking.marks import Markup, rows
from livepick.protocol.picks import PicksEdit


class StoredEdit(NamedTuple):
    seq: int
    json: str
    model_version: int
    width: int  # of the micrograph as it was corrected; binning a sum anew changes it
    diameter_px: float

    def in_pixels(self, width: int) -> PicksEdit:
        edit = PicksEdit.model_validate_json(self.json)
        if width == self.width:
            return edit
        factor = width / self.width
        scaled = {key: (np.array(value) * factor).tolist() for key, value in edit if value}
        return PicksEdit.model_validate(scaled)


@dataclass(frozen=True)
class ShownPicks:
    """The model's picks when the operator first corrected a micrograph under that model."""

    model_version: int
    width: int
    xy_bytes: bytes

    def in_pixels(self, width: int) -> Array:
        return rows(np.frombuffer(self.xy_bytes, np.float32)) * (width / self.width)


def add_up(edits: Iterable[StoredEdit], width: int, markup: Markup | None = None) -> Markup:
    markup = markup or Markup()
    for edit in edits:
        markup = markup.after(edit.in_pixels(width), edit.diameter_px * width / edit.width)
    return markup
