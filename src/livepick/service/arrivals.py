"""What is known about waiting files that the ledger need not keep."""

import math
import time
from collections import Counter, deque
from dataclasses import dataclass, field

from livepick.formats.arrival import Arrival
from livepick.jobs.source import Stamp
from livepick.service.tree import Sighting

RECENT_MOVIES = 10
# In quiet times. The margin covers a file server whose clock is off; mtime is never trusted.
LONG_AT_REST = 10


@dataclass(slots=True)
class Waiting:
    since: float = field(default_factory=time.monotonic)
    changed: float = field(default_factory=time.monotonic)
    stamp: Stamp | None = None
    closed_size: int | None = None
    still_open: bool = False
    backlog: bool = True  # it was there at the start
    reason: str | None = None  # why the last attempt did not settle it
    frames: int | None = None  # of a movie that nothing has confirmed as whole
    crashes: int = 0


class Arrivals:
    def __init__(self, quiet_time: float, movie_frames: list[int]) -> None:
        self._quiet_time = quiet_time
        self._waiting: dict[str, Waiting] = {}
        self._movie_frames = deque(movie_frames, RECENT_MOVIES)
        self.latest = time.monotonic()  # when an input last landed, or the daemon started
        self._unconfirmed: Counter[int] = Counter()

    def __getitem__(self, name: str) -> Waiting:
        return self._waiting.setdefault(name, Waiting())

    def reason(self, name: str) -> str | None:
        return self._waiting[name].reason if name in self._waiting else None

    def saw(self, sighting: Sighting, at_start: bool) -> None:
        is_new, waiting = sighting.name not in self._waiting, self[sighting.name]
        if is_new:
            waiting.backlog = at_start
        if (stamp := sighting.stamp) is None:
            return
        if stamp != waiting.stamp:
            idle = time.time() - stamp.ctime_ns / 1e9
            at_rest = at_start and idle > LONG_AT_REST * self._quiet_time
            waiting.stamp, waiting.changed = stamp, -math.inf if at_rest else time.monotonic()
            self.latest = time.monotonic()
            self._set_frames(waiting, None)
        waiting.still_open = sighting.still_open
        if sighting.closed:
            waiting.closed_size = stamp.size

    def arrival(self, name: str, stamp: Stamp) -> Arrival:
        waiting = self[name]
        # Two movies that stand still at one length confirm each other.
        paired = [frames for frames, movies in self._unconfirmed.items() if movies > 1]
        return Arrival(
            closed=waiting.closed_size == stamp.size,
            still_open=waiting.still_open,
            quiet=self.until_quiet(name) <= 0,
            sibling_frames=max(self._movie_frames or paired, default=None),
        )

    def until_quiet(self, name: str) -> float:
        return self[name].changed + self._quiet_time - time.monotonic()

    def unconfirmed(self, name: str, frames: int | None) -> list[str]:
        """Note a movie that may have more frames to come; returns those it helps to confirm."""
        waiting = self[name]
        if waiting.still_open or frames == waiting.frames or (frames or 1) == 1:
            return []
        self._set_frames(waiting, frames)
        return self._with_frames() if self._unconfirmed[frames or 0] == 2 else []

    def settled_movie(self, frames: int) -> list[str]:
        """Note a whole movie's length; returns the movies that are worth another look."""
        before = max(self._movie_frames, default=None)
        self._movie_frames.append(frames)
        return self._with_frames() if max(self._movie_frames) != before else []

    def forget(self, name: str) -> None:
        if waiting := self._waiting.pop(name, None):
            self._set_frames(waiting, None)

    def oldest_age(self) -> float:
        oldest = next(iter(self._waiting.values()), None)
        return time.monotonic() - oldest.since if oldest else 0

    def _with_frames(self) -> list[str]:
        return [name for name, waiting in self._waiting.items() if waiting.frames]

    def _set_frames(self, waiting: Waiting, frames: int | None) -> None:
        if waiting.frames:
            self._unconfirmed[waiting.frames] -= 1
        if frames:
            self._unconfirmed[frames] += 1
        waiting.frames = frames
