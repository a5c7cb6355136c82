"""What a report is made of. All text is plain; the page escapes it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

Thing = TypeVar("Thing")
MAX_ROWS = 200
EXAMPLES = 6


class Figure(NamedTuple):
    """A headline number."""

    value: str
    label: str


class Picture(NamedTuple):
    data: bytes
    format: str
    caption: str


@dataclass
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    folded: bool = False

    @property
    def shown(self) -> Sequence[Sequence[object]]:
        return self.rows[:MAX_ROWS]


@dataclass
class Section:
    title: str
    figures: list[Figure] = field(default_factory=list)
    note: str = ""
    charts: list[Picture] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    wide_pictures: bool = False
    tables: list[Table] = field(default_factory=list)


def spread(things: Sequence[Thing], count: int) -> list[Thing]:
    """At most `count`, evenly spaced from the first to the last."""
    places = np.linspace(0, len(things) - 1, min(count, len(things))).round().astype(int)
    return [things[place] for place in places]


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
