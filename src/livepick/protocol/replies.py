"""What the daemon answers on the control socket."""

from typing import Literal

from livepick.protocol.base import Box, Kind, Message, State
from livepick.protocol.events import Event
from livepick.protocol.nuclei import NucleiEdit
from livepick.protocol.picks import PicksEdit


class Done(Message):
    """The reply to a command that has nothing to report."""


class Status(Message):
    done: int
    failed: int
    ignored: int
    waiting: int
    rejected: int  # among the done
    stale: int  # among the done: still to be brought up to date
    total_count: int  # picks or nuclei in all current results
    model_version: int  # of the picker; of the nucleus model if the daemon does nuclei alone
    nuclei_model_version: int
    kinds: list[Kind]
    training: bool
    pinned: bool
    corrections: int
    threshold: float | None  # the operator's; None leaves it to the model
    diameter_px: float | None
    diameter: float | None  # Å
    folder: str
    healthy: bool
    notices: list[str]
    last_seq: int
    run_id: str  # changes with every start
    client: str  # the name under which the caller was invited
    read_only: bool


class EventPage(Message):
    events: list[Event]
    last_seq: int


class FileSummary(Message):
    id: int  # rises in the order in which files were found
    name: str
    kind: Kind
    state: State
    reason: str | None
    time: float  # when it was found
    revision: int
    model_version: int | None
    count: int | None
    total_drift_px: float | None
    junk_share: float | None
    mean_intensity: float | None
    rejected: str | None


class FilePage(Message):
    files: list[FileSummary]
    more: bool
    last_seq: int  # follow the events from here to stay current


class Preview(Message):
    """A JPEG that spans the whole image: its first row is y = 0, its first column x = 0."""

    jpeg_base64: str
    width: int
    height: int


class Correction(Message):
    correction_id: str
    name: str
    author: str
    time: float
    undone: bool
    picks: PicksEdit | None = None
    nuclei: NucleiEdit | None = None


class CorrectionPage(Message):
    corrections: list[Correction]  # newest first


class Receipt(Message):
    correction_id: str
    revision: int  # of the file's result once the change shows in it


class ModelSummary(Message):
    version: int
    kind: Kind
    method: str
    time: float
    origin: Literal["trained", "imported"]
    live: bool
    labels: int
    precision: float | None
    recall: float | None
    held_back: str | None  # why it did not go live


class ModelList(Message):
    models: list[ModelSummary]  # oldest first; version 0, untaught, is not listed
    pinned: bool

    def previous(self, kind: Kind) -> int:
        """The version to which a plain roll-back leads."""
        models = [model for model in self.models if model.kind == kind]
        live = next((model.version for model in models if model.live), 0)
        return max((m.version for m in models if m.version < live and not m.held_back), default=0)


class ModelFile(Message):
    version: int
    file_base64: str


class Suggestion(Message):
    """The region whose review would teach most; both are None if there is none."""

    name: str | None
    box: Box | None


class Snapshot(Message):
    path: str  # on the daemon's machine
    results: int
    excluded: int


class Connection(Message):
    """The content of a connection file."""

    events: str
    control: str
    server_key: str
    public_key: str
    secret_key: str
    metrics_url: str | None = None
    console_url: str | None = None


class Invitee(Message):
    name: str
    read_only: bool


class InviteeList(Message):
    clients: list[Invitee]
