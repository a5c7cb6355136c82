"""The commands of the control socket. On the wire each also has `v`, `id` and `command`."""

from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from livepick.protocol.base import Kind, Message, State
from livepick.protocol.nuclei import NucleiEdit
from livepick.protocol.picks import PicksEdit

Label = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f]+$")]
Name = Annotated[str, Field(min_length=1, max_length=4096)]
Number = Annotated[int, Field(ge=0, lt=2**63)]
Access = Literal["read", "write", "owner"]


class Request(Message):
    """A mistyped field is refused: skipping it would silently drop part of a correction."""

    model_config = ConfigDict(extra="forbid")
    command: ClassVar[str]
    access: ClassVar[Access] = "read"


class GetStatus(Request):
    """Replies with Status."""

    command = "status"


class GetEvents(Request):
    """Replies with EventPage."""

    command = "events"
    since: Number = 0
    limit: Annotated[int, Field(ge=1, le=5000)] = 1000


class GetFiles(Request):
    """Replies with FilePage."""

    command = "files"
    state: State | None = None
    after: Number = 0  # a FileSummary.id
    limit: Annotated[int, Field(ge=1, le=5000)] = 1000


class GetResult(Request):
    """Replies with the stored PicksResult or NucleiResult."""

    command = "result"
    name: Name


class PickFile(Request):
    """Like `result`, but a stale result is first brought up to date."""

    command = "pick"
    name: Name


class GetPreview(Request):
    """Replies with Preview. The last four fields are for stacks."""

    command = "preview"
    name: Name
    max_side: Annotated[int, Field(ge=16, le=4096)] = 1024
    volume: Number = 0
    channel: Number | None = None  # None: the outlining channel
    z: Number | None = None  # the slice; None: the middle one
    y: Number | None = None  # if given, the side view (rows are z) through this row instead


class Correct(Request, PicksEdit):
    """Replies with Receipt once the correction is durable and shows in the result."""

    command = "correct"
    access = "write"
    correction_id: Label
    name: Name
    revision: Number
    author: Label | None = None


class CorrectNuclei(Request, NucleiEdit):
    """Replies with Receipt once the correction is durable; `pick` waits for the refit."""

    command = "correct_nuclei"
    access = "write"
    correction_id: Label
    name: Name
    revision: Number
    author: Label | None = None


class Undo(Request):
    """Replies with Receipt."""

    command = "undo"
    access = "write"
    correction_id: Label


class GetCorrections(Request):
    """Replies with CorrectionPage."""

    command = "corrections"
    name: Name | None = None
    limit: Annotated[int, Field(ge=1, le=5000)] = 100


class Sync(Request):
    """Replies with Status once every correction accepted so far has been trained on."""

    command = "sync"


class Suggest(Request):
    """Replies with Suggestion."""

    command = "suggest"


class GetModels(Request):
    """Replies with ModelList."""

    command = "models"


class RollBack(Request):
    """Makes a version (None: the one before) live until the next correction.

    Replies with Status.
    """

    command = "rollback"
    access = "write"
    version: Number | None = None
    kind: Kind | None = None


class Pin(Request):
    """While pinned, new models are trained but do not go live. Replies with Status."""

    command = "pin"
    access = "write"
    pinned: bool = True


class Reset(Request):
    """Back to untaught; corrections stay in results but stop teaching. Replies with Status."""

    command = "reset"
    access = "write"
    kind: Kind | None = None


class ExportModel(Request):
    """Replies with ModelFile."""

    command = "export_model"
    version: Number | None = None
    kind: Kind | None = None


class SetThreshold(Request):
    """None hands the choice back to the model. Replies with Status."""

    command = "set_threshold"
    access = "write"
    threshold: Annotated[float, Field(ge=0, le=1)] | None


class SetDiameter(Request):
    """Takes one of the two. Replies with Status."""

    command = "set_diameter"
    access = "write"
    diameter_px: Annotated[float, Field(gt=0)] | None = None
    diameter: Annotated[float, Field(gt=0)] | None = None


class Finish(Request):
    """Replies with Snapshot once every result is from one model."""

    command = "finish"
    access = "write"


class Invite(Request):
    """Replies with Connection."""

    command = "invite"
    access = "owner"
    name: Label
    read_only: bool = False
    host: Label | None = None


class Revoke(Request):
    """Replies with Done."""

    command = "revoke"
    access = "owner"
    name: Label


class GetClients(Request):
    """Replies with InviteeList."""

    command = "clients"
    access = "owner"


REQUESTS: dict[str, type[Request]] = {kind.command: kind for kind in Request.__subclasses__()}
