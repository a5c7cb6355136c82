"""Recognising our micrographs under the names that other programs give their sums."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import PurePosixPath

from livepick.formats.relion_star import after_job_folder, original_name

CRYOSPARC_UID = r"^\d{15,}_"
ADDED_PARTS = r"(_(fractions|frames|eer|mrc|tiff?|dw|nodw|sum|patch|rigid|aligned|doseweighted))+$"


class NameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_key: dict[tuple[int, str], list[str]] = defaultdict(list)
        for name in names:
            for key in enumerate(_stems(name)):
                self._by_key[key].append(name)

    def candidates(self, other: str) -> list[str]:
        """Those with the closest file name and, among them, the most folders in common."""
        keys = (key for key in enumerate(_stems(other)) if key in self._by_key)
        named = self._by_key.get(next(keys, (0, "")), [])
        folders = _folders(other)

        def shared(name: str) -> tuple[int, bool]:
            own = _folders(name)
            pairs = zip(own, folders, strict=False)
            count = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            return count, count == len(own)

        scores = [shared(name) for name in named]
        best = max(scores, default=None)
        return [name for name, score in zip(named, scores, strict=True) if score == best]


def _plain(text: str) -> str:
    """RELION's motion correction turns dots into underscores."""
    return re.sub(r"[.\s]", "_", original_name(text))


def _stems(name: str) -> tuple[str, str]:
    """As it is, and without what programs add."""
    stem = _plain(PurePosixPath(name).stem)
    return stem, re.sub(f"{CRYOSPARC_UID}|{ADDED_PARTS}", "", stem.casefold())


def _folders(name: str) -> list[str]:
    return [_plain(part) for part in reversed(after_job_folder(name).parent.parts)]
