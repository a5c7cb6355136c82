"""Choosing, among recent micrographs, the region whose review would teach most."""

from collections.abc import Sequence
from typing import NamedTuple

from livepick.jobs.results import Detection
from livepick.picking.interface import Candidates, Marks
from livepick.picking.learning import suggest_region
from livepick.protocol.replies import Suggestion


class Shown(NamedTuple):
    name: str
    detection: Detection
    marks: Marks


def suggest(options: Sequence[Shown]) -> Suggestion:
    best, best_worth = Suggestion(name=None, box=None), float("-inf")
    for name, detection, marks in options:
        candidates = Candidates(detection.candidates[:, :2], detection.candidates[:, 2])
        region = suggest_region(detection.shape, candidates, detection.diameter_px, marks)
        if region and region[1] > best_worth:
            best, best_worth = Suggestion(name=name, box=region[0]), region[1]
    return best
