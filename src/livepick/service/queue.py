"""The order in which files get their turn."""

import heapq
import itertools
import time

Rank = tuple[int, int]
URGENT: Rank = 0, 0  # a client is waiting for it
BACKLOG: Rank = 2, 0
STALE: Rank = 3, 0
WAVE_SECONDS = 0.5


class WorkQueue:
    """Lowest rank first, then first come. A name stands once, at the best rank it was given."""

    def __init__(self) -> None:
        self._heap: list[tuple[Rank, int, str]] = []
        self._ranks: dict[str, Rank] = {}
        self._order = itertools.count()
        self._wave, self._wave_end = 0, 0.0

    def arrival_rank(self) -> Rank:
        """Files that land together keep their order, and go ahead of all that landed before."""
        if (now := time.monotonic()) > self._wave_end:
            self._wave, self._wave_end = self._wave + 1, now + WAVE_SECONDS
        return 1, -self._wave

    def push(self, name: str, rank: Rank) -> None:
        if name not in self._ranks or rank < self._ranks[name]:
            self._ranks[name] = rank
            heapq.heappush(self._heap, (rank, next(self._order), name))

    def next_rank(self) -> Rank | None:
        while self._heap and self._ranks.get(self._heap[0][2]) != self._heap[0][0]:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def pop(self) -> str:
        self.next_rank()
        name = heapq.heappop(self._heap)[2]
        del self._ranks[name]
        return name
