"""Watches a folder from a thread. File events make it fast; rescans make it right."""

import asyncio
import itertools
import logging
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from livepick.config.daemon import DaemonSettings
from livepick.formats.folders import is_temporary
from livepick.service.tree import Sighting, Tree

log = logging.getLogger(__name__)

BATCH = 250
GROWING_DELAY = 0.15  # seconds between looks at a file that is being written
SWEEP_CPU_SHARE = 0.005
SWEEP_WALL_SHARE = 0.2  # on a share, a stat costs waiting rather than CPU
MAX_RECENT = 2000
LATE_SCAN = 30
WHOLE = (events.FileClosedEvent, events.FileMovedEvent)
WANTED = [*WHOLE, events.FileCreatedEvent, events.FileModifiedEvent, events.DirCreatedEvent]

Deliver = Callable[[list[Sighting], bool], None]


class Watcher(events.FileSystemEventHandler):
    """Calls `deliver(sightings, is_first_scan)` on its own thread."""

    def __init__(self, root: Path, settings: DaemonSettings, deliver: Deliver) -> None:
        self._root, self._settings, self._deliver = root, settings, deliver
        self._tree = Tree(root)
        self._hints: queue.SimpleQueue[tuple[str, bool]] = queue.SimpleQueue()
        self._recent: dict[str, float] = {}  # looked at on every pass, since they may still grow
        self._open: set[str] = set()
        self._sweep: Iterator[Sighting | None] = iter(())
        self._observer: BaseObserver | None = None
        self._observed: tuple[int, ...] = ()
        self._filled_root: tuple[int, ...] = ()
        self._stopping = False
        self._problem: str | None = None
        self.last_good_scan = self._last_progress = time.monotonic()
        self.has_scanned = False

    @property
    def problem(self) -> str | None:
        """Why the folder cannot be trusted at present."""
        if time.monotonic() - self._last_progress > LATE_SCAN + self._settings.rescan_interval:
            return f"{self._root} has stopped answering"
        return self._problem

    @property
    def unreadable(self) -> dict[str, str]:
        return dict(self._tree.unreadable)

    def is_folder_away(self) -> bool:
        """As of now: a job can miss its file before any scan has missed the share."""
        try:
            status = self._root.stat()
        except OSError:
            return True
        return bool(self.problem) or self._filled_root not in ((), (status.st_dev, status.st_ino))

    def start(self) -> None:
        # A daemon thread, because a stat on a dead share can block for ever.
        threading.Thread(target=self._run, name="watcher", daemon=True).start()

    def stop(self) -> None:
        self._stopping = True
        self._hints.put(("", False))

    async def first_scan(self) -> None:
        """Wait until the folder has been listed once, or has turned out to be unreachable."""
        while not (self.has_scanned or self.problem):
            await asyncio.sleep(0.02)

    def look_again(self, name: str) -> None:
        """Report this file soon, changed or not."""
        self._hints.put((name, False))

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        path = event.dest_path if isinstance(event, events.FileSystemMovedEvent) else event.src_path
        name = str(path).removeprefix(str(self._root)).lstrip("/")
        if event.is_directory:
            self._hints.put(("", False))
        elif name and "/." not in f"/{name}" and not is_temporary(name.rpartition("/")[2]):
            whole = isinstance(event, WHOLE) and not event.is_synthetic
            if whole:
                self._open.discard(name)
            elif isinstance(event, events.FileModifiedEvent):
                self._open.add(name)
            self._hints.put((name, whole))

    def _run(self) -> None:
        next_pass = 0.0
        growing: set[str] = set()
        growing_due = 0.0
        while not self._stopping:
            hints = self._take_hints(min(next_pass, growing_due) if growing else next_pass)
            now = time.monotonic()
            if now >= next_pass:
                self._pass()
                next_pass = time.monotonic() + self._settings.rescan_interval
            elif any(not name or not self._tree.knows_folder_of(name) for name in hints):
                self._scan()
            hints.pop("", None)
            whole = [name for name, closed in hints.items() if closed]
            self._report(self._looks(whole, closed=True))
            if not growing:
                growing_due = now + GROWING_DELAY
            growing = growing.union(hints).difference(whole)
            if now >= growing_due:
                self._report(self._looks(sorted(growing), closed=False))
                growing = set()
        self._stop_observer()

    def _take_hints(self, until: float) -> dict[str, bool]:
        """Each hinted name, and whether it was closed or renamed into place."""
        try:
            first = self._hints.get(timeout=max(until - time.monotonic(), 0))
        except queue.Empty:
            return {}
        hints = [first, *(self._hints.get() for _ in range(self._hints.qsize()))]
        return dict(hints) | {name: True for name, whole in hints if whole}

    def _looks(self, names: Iterable[str], closed: bool) -> Iterator[Sighting]:
        for name in names:
            if sighting := self._tree.look(name, always=True):
                yield sighting._replace(closed=closed)

    def _pass(self) -> None:
        self._observe()
        self._scan()
        oldest = time.monotonic() - 2 * self._settings.quiet_time
        newest = list(self._recent.items())[-MAX_RECENT:]
        self._recent = {name: seen for name, seen in newest if seen > oldest}
        if not self._problem:
            self._report(map(self._tree.look, list(self._recent)))
            self._report(self._part_of_sweep())

    def _scan(self) -> None:
        try:
            self._report(self._tree.scan())
        except OSError as error:
            self._problem = f"{self._root} is unreachable: {error.strerror}"
        else:
            identity = self._tree.root_identity
            if not self._tree.is_empty:
                self._filled_root = identity
            if self._filled_root in ((), identity):
                self._problem, self.last_good_scan = None, time.monotonic()
            else:
                self._problem = f"{self._root} is now another, empty folder; is the share mounted?"
            self.has_scanned = True
        self._last_progress = time.monotonic()

    def _part_of_sweep(self) -> Iterator[Sighting | None]:
        interval = self._settings.rescan_interval
        cpu_end = time.thread_time() + SWEEP_CPU_SHARE * interval
        wall_end = time.monotonic() + SWEEP_WALL_SHARE * interval
        while part := list(itertools.islice(self._sweep, 50)):
            yield from part
            if time.thread_time() > cpu_end or time.monotonic() > wall_end:
                return
        self._sweep = self._tree.sweep()

    def _report(self, sightings: Iterable[Sighting | None]) -> None:
        changed = (s._replace(still_open=s.name in self._open) for s in sightings if s)
        while not self._stopping and (batch := list(itertools.islice(changed, BATCH))):
            self._deliver(batch, not self.has_scanned)
            self._last_progress = time.monotonic()
            for sighting in batch if self.has_scanned else ():
                self._recent.pop(sighting.name, None)
                self._recent[sighting.name] = self._last_progress

    def _observe(self) -> None:
        """Subscribe to file events, anew whenever the folder has been swapped or remounted."""
        if not self._settings.file_events:
            return
        try:
            status = self._root.stat()
            if (status.st_dev, status.st_ino) == self._observed:
                return
            self._observed = status.st_dev, status.st_ino
            self._stop_observer()
            # Full events tell a file moved in from elsewhere, which is whole, from one just begun.
            options = {"generate_full_events": True} if sys.platform == "linux" else {}
            observer = Observer(**options)
            observer.schedule(self, str(self._root), recursive=True, event_filter=WANTED)
            observer.start()
            self._observer = observer
        except FileNotFoundError:
            self._observed = ()
        except OSError as error:
            log.warning("No file events (%s); relying on rescans", error)

    def _stop_observer(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer = None
