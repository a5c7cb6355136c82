"""What is known about whether a file's writer has finished."""

from dataclasses import dataclass
from pathlib import Path

from livepick.errors import InputError, LivepickError, NotReadyError


@dataclass(frozen=True)
class Arrival:
    closed: bool = False  # it was renamed into place, or its writer closed it
    still_open: bool = False  # file events show writes and no close since
    quiet: bool = False  # it has not changed for so long that waiting more is pointless
    sibling_frames: int | None = None  # frames in the longest recent movie of this sample

    def incomplete(self, path: Path, cause: str) -> LivepickError:
        """The error for a short file: worth waiting for, until it has gone quiet."""
        return (InputError if self.quiet else NotReadyError)(f"{path}: {cause}")


AT_REST = Arrival(closed=True, quiet=True)
