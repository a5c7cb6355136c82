"""One method per command of the daemon."""

import base64
import math
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import ValidationError

from livepick.client.link import Link, read_connection
from livepick.errors import NoAnswerError, RefusedError
from livepick.protocol import replies, requests
from livepick.protocol.base import Kind, Message, State, describe_invalid
from livepick.protocol.events import Event
from livepick.protocol.nuclei import NucleiResult
from livepick.protocol.picks import PicksResult

Reply = TypeVar("Reply", bound=Message)
Rows = Iterable[Iterable[float]]
CATCH_UP_SECONDS = 1.0


class Client:
    """Talks to one daemon, from one thread at a time, and reconnects by itself.

    Raises RefusedError if the daemon declines, NoAnswerError after `timeout` seconds of silence.
    """

    def __init__(
        self, connection: str | os.PathLike[str] | replies.Connection, timeout: float = 30
    ) -> None:
        if not isinstance(connection, replies.Connection):
            connection = read_connection(Path(connection))
        self.connection = connection
        self.timeout = timeout
        self._link = Link(connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._link.close()

    def send(self, request: requests.Request, timeout: float | None = None) -> dict[str, Any]:
        """Any request of the protocol; returns its reply's `result` as plain JSON values."""
        return self._link.ask(request, timeout or self.timeout)

    def status(self) -> replies.Status:
        return self._ask(replies.Status, requests.GetStatus)

    def events(self, since: int = 0, timeout: float | None = None) -> Iterator[Event]:
        """Every event after `since`, once and in order, until `timeout` quiet seconds pass."""
        patience = math.inf if timeout is None else timeout
        with self._link.subscribe() as live:
            quiet_since = time.monotonic()
            while True:
                # The log covers whatever the live socket dropped, so ask it after any gap or lull.
                try:
                    page = self._ask(replies.EventPage, requests.GetEvents, since=since)
                except NoAnswerError:
                    if timeout is None:
                        continue
                    raise
                if page.events:
                    yield from page.events
                    since, quiet_since = page.events[-1].seq, time.monotonic()
                if since < page.last_seq:
                    continue
                if time.monotonic() - quiet_since >= patience:
                    return
                while live.poll(_milliseconds(quiet_since + patience - time.monotonic())):
                    event = Event.model_validate_json(live.recv_multipart()[-1])
                    if event.seq > since + 1:
                        break
                    if event.seq == since + 1:
                        yield event
                        since, quiet_since = event.seq, time.monotonic()

    def files(self, state: State | None = None) -> list[replies.FileSummary]:
        files: list[replies.FileSummary] = []
        while True:
            after = files[-1].id if files else 0
            page = self._ask(replies.FilePage, requests.GetFiles, state=state, after=after)
            files += page.files
            if not page.more:
                return files

    def pick(self, name: str) -> PicksResult:
        """A micrograph's result under the current model; picked again if stale."""
        return self._ask(PicksResult, requests.PickFile, name=name)

    def nuclei(self, name: str) -> NucleiResult:
        """A stack's result under the current model and corrections; refitted if stale."""
        return self._ask(NucleiResult, requests.PickFile, name=name)

    def result(self, name: str) -> PicksResult | NucleiResult:
        """A file's result as it is stored, stale or not."""
        result = self.send(_build(requests.GetResult, name=name))
        return (PicksResult if result["kind"] == "picks" else NucleiResult).model_validate(result)

    def preview(self, name: str, max_side: int = 1024, **view: int) -> bytes:
        """A JPEG of the whole image. For stacks, `view` takes volume, channel, and z or y."""
        reply = self._ask(
            replies.Preview, requests.GetPreview, name=name, max_side=max_side, **view
        )
        return base64.b64decode(reply.jpeg_base64)

    def correct(
        self,
        shown: PicksResult,
        add: Rows = (),
        remove: Rows = (),
        reviewed: Sequence[float] | Literal[True, False] | None = None,
        junk: Rows = (),
        author: str | None = None,
        correction_id: str | None = None,
    ) -> replies.Receipt:
        """Correct the result that was shown; returns once that is durable.

        Inside `reviewed` (x0, y0, x1, y1, or True for all) the picks left standing and those added
        are all the particles there are. `junk` holds discs (x, y, radius).
        """
        if isinstance(reviewed, bool):
            reviewed = (0, 0, shown.width, shown.height) if reviewed else None
        return self._ask(
            replies.Receipt,
            requests.Correct,
            correction_id=correction_id or uuid.uuid4().hex,
            name=shown.name,
            revision=shown.revision,
            add=_lists(add),
            remove=_lists(remove),
            reviewed=None if reviewed is None else list(reviewed),
            kept=None if reviewed is None else [(pick.x, pick.y) for pick in shown.picks],
            junk=_lists(junk),
            author=author,
        )

    def correct_nuclei(
        self,
        shown: NucleiResult,
        add: Rows = (),
        remove: Rows = (),
        resize: Rows = (),
        volume: int = 0,
        author: str | None = None,
        correction_id: str | None = None,
    ) -> replies.Receipt:
        """Points are (z, y, x) in voxels; `resize` holds (z, y, x, factor)."""
        return self._ask(
            replies.Receipt,
            requests.CorrectNuclei,
            correction_id=correction_id or uuid.uuid4().hex,
            name=shown.name,
            revision=shown.revision,
            volume=volume,
            add=_lists(add),
            remove=_lists(remove),
            resize=_lists(resize),
            edge_scale=next((v.edge_scale for v in shown.volumes if v.index == volume), 1),
            author=author,
        )

    def undo(self, correction_id: str) -> replies.Receipt:
        return self._ask(replies.Receipt, requests.Undo, correction_id=correction_id)

    def corrections(self, name: str | None = None, limit: int = 100) -> list[replies.Correction]:
        """Newest first."""
        page = self._ask(replies.CorrectionPage, requests.GetCorrections, name=name, limit=limit)
        return page.corrections

    def sync(self, timeout: float = 600) -> replies.Status:
        """Return once every accepted correction has been trained on."""
        return replies.Status.model_validate(self.send(requests.Sync(), timeout))

    def suggest(self) -> replies.Suggestion:
        return self._ask(replies.Suggestion, requests.Suggest)

    def models(self) -> replies.ModelList:
        return self._ask(replies.ModelList, requests.GetModels)

    def rollback(self, version: int | None = None, kind: Kind | None = None) -> replies.Status:
        if version is None:  # named here, so that a resent request does not go back twice
            version = self.models().previous(kind or self.status().kinds[0])
        return self._ask(replies.Status, requests.RollBack, version=version, kind=kind)

    def pin(self, pinned: bool = True) -> replies.Status:
        return self._ask(replies.Status, requests.Pin, pinned=pinned)

    def reset(self, kind: Kind | None = None) -> replies.Status:
        return self._ask(replies.Status, requests.Reset, kind=kind)

    def export_model(
        self, path: str | os.PathLike[str], version: int | None = None, kind: Kind | None = None
    ) -> int:
        """Save a model (the live one by default) for `--model`; returns its version."""
        reply = self._ask(replies.ModelFile, requests.ExportModel, version=version, kind=kind)
        Path(path).write_bytes(base64.b64decode(reply.file_base64))
        return reply.version

    def set_threshold(self, threshold: float | None) -> replies.Status:
        return self._ask(replies.Status, requests.SetThreshold, threshold=threshold)

    def set_diameter(
        self, diameter_px: float | None = None, diameter: float | None = None
    ) -> replies.Status:
        """In pixels, or with `diameter` in Å."""
        request = requests.SetDiameter
        return self._ask(replies.Status, request, diameter_px=diameter_px, diameter=diameter)

    def finish(self, timeout: float = math.inf) -> replies.Snapshot:
        return replies.Snapshot.model_validate(self.send(requests.Finish(), timeout))

    def invite(
        self, name: str, read_only: bool = False, host: str | None = None
    ) -> replies.Connection:
        request = requests.Invite
        return self._ask(replies.Connection, request, name=name, read_only=read_only, host=host)

    def revoke(self, name: str) -> None:
        self._ask(replies.Done, requests.Revoke, name=name)

    def clients(self) -> list[replies.Invitee]:
        return self._ask(replies.InviteeList, requests.GetClients).clients

    def _ask(self, reply: type[Reply], request: type[requests.Request], /, **fields: Any) -> Reply:
        result = self.send(_build(request, **fields))
        if reply in (PicksResult, NucleiResult):
            wanted = reply.model_fields["kind"].default
            if result["kind"] != wanted:
                raise RefusedError("invalid", f"{result['name']} has {result['kind']}, no {wanted}")
        return reply.model_validate(result)


def _build(request: type[requests.Request], /, **fields: Any) -> requests.Request:
    try:
        return request(**fields)
    except ValidationError as error:
        raise RefusedError("invalid", describe_invalid(error)) from None


def _lists(rows: Rows) -> list[list[float]]:
    return [list(row) for row in rows]


def _milliseconds(seconds_left: float) -> int:
    return math.ceil(1000 * min(max(seconds_left, 0), CATCH_UP_SECONDS))
