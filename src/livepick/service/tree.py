"""Finds new, changed and vanished files below a folder by listing it, and never writes there."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from livepick.formats.layout import OUT_MARKER
from livepick.jobs.source import Stamp

# A folder's time stamp is coarse, so one that changed is listed once more on the next pass.
LISTINGS_AFTER_CHANGE = 2


class Sighting(NamedTuple):
    name: str
    stamp: Stamp | None  # None: the file is gone
    closed: bool = False  # it was renamed into place, or its writer closed it
    still_open: bool = False  # file events show writes and no close since


@dataclass(slots=True)
class Folder:
    version: tuple[int, ...] = ()
    listings_due: int = 0
    files: dict[str, tuple[int, int]] = field(default_factory=dict)  # inode, hash of the stamp
    subfolders: list[str] = field(default_factory=list)
    is_output: bool = False


class Tree:
    """Folders go by their prefix: "" for the root, "a/b/" below it."""

    def __init__(self, root: Path) -> None:
        self._root = f"{root}/"
        self._folders: dict[str, Folder] = {}
        self.unreadable: dict[str, str] = {}

    def scan(self) -> Iterator[Sighting]:
        """List the folders that changed. Raises OSError if the root cannot be read."""
        self.unreadable = {}
        visited: set[str] = set()
        pending: list[tuple[str, tuple[tuple[int, int], ...]]] = [("", ())]
        while pending:
            prefix, ancestors = pending.pop()
            try:
                status = _fresh_status(self._root + prefix)
                identity = status.st_dev, status.st_ino
                if identity in ancestors:  # a link back up the tree
                    continue
                folder = self._folders.setdefault(prefix, Folder())
                version = (*identity, status.st_mtime_ns, status.st_ctime_ns)
                if version != folder.version:
                    folder.version, folder.listings_due = version, LISTINGS_AFTER_CHANGE
                if folder.listings_due:
                    yield from self._list(prefix, folder)
            except OSError as error:
                if not prefix:
                    raise
                if not isinstance(error, FileNotFoundError):
                    self.unreadable[prefix] = error.strerror or str(error)
                continue
            visited.add(prefix)
            below = (*ancestors, identity)
            pending += [(f"{prefix}{name}/", below) for name in reversed(folder.subfolders)]
        for prefix in self._folders.keys() - visited:
            yield from (Sighting(prefix + name, None) for name in self._folders.pop(prefix).files)

    def sweep(self) -> Iterator[Sighting | None]:
        """Look at everything again, whatever time stamps say. Yields None where nothing changed."""
        for prefix, folder in list(self._folders.items()):
            folder.listings_due = max(folder.listings_due, 1)
            yield None
            yield from (self.look(prefix + name) for name in list(folder.files))

    def look(self, name: str, *, always: bool = False) -> Sighting | None:
        """One file's state if it changed (or `always`), provided that its folder is known."""
        base = name.rpartition("/")[2]
        folder = self._folders.get(name.removesuffix(base))
        if folder is None or folder.is_output:
            return None
        status = _file_status(self._root + name)
        if status is None:
            return Sighting(name, None) if folder.files.pop(base, None) or always else None
        stamp, before = Stamp.of(status), folder.files.get(base, (0, 0))
        folder.files[base] = before[0], hash(stamp)
        return Sighting(name, stamp) if always or before[1] != hash(stamp) else None

    def knows_folder_of(self, name: str) -> bool:
        return name.removesuffix(name.rpartition("/")[2]) in self._folders

    @property
    def is_empty(self) -> bool:
        root = self._folders.get("", Folder())
        return not root.files and not root.subfolders

    @property
    def root_identity(self) -> tuple[int, ...]:
        return self._folders.get("", Folder()).version[:2]

    def _list(self, prefix: str, folder: Folder) -> Iterator[Sighting]:
        with os.scandir(self._root + prefix) as listing:
            entries = {entry.name: entry for entry in listing}
        folder.listings_due -= 1
        folder.is_output = bool(prefix) and OUT_MARKER in entries
        if folder.is_output:
            entries = {}
        for name in folder.files.keys() - entries.keys():
            del folder.files[name]
            yield Sighting(prefix + name, None)
        files = folder.files
        unknown = [name for name, e in entries.items() if files.get(name, (None,))[0] != e.inode()]
        folder.subfolders = []
        for name in sorted(unknown):
            if _is_folder(entries[name]):
                if not name.startswith("."):
                    folder.subfolders.append(name)
                continue
            sighting = self.look(prefix + name)
            if name in files:
                files[name] = entries[name].inode(), files[name][1]
            if sighting:
                yield sighting


def _fresh_status(folder: str) -> os.stat_result:
    """Opening a folder makes NFS ask the server; a plain stat may be a minute old."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        return os.fstat(descriptor)
    finally:
        os.close(descriptor)


def _file_status(path: str) -> os.stat_result | None:
    """Of a regular file, or of a dangling link, which is then reported as missing."""
    for ask in (os.stat, os.lstat):
        try:
            status = ask(path)
        except OSError:
            continue
        return status if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None
    return None


def _is_folder(entry: "os.DirEntry[str]") -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links
        return False
