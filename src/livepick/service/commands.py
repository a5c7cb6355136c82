"""Carries out the requests of the control socket."""

from collections.abc import Awaitable, Callable
from functools import partial

from livepick.config.picking import MIN_DIAMETER_PX
from livepick.errors import RefusedError, SetupError
from livepick.picking.diameter import Diameter
from livepick.protocol import replies, requests
from livepick.protocol.base import Message
from livepick.service.access import Caller
from livepick.service.corrections import CorrectionDesk
from livepick.service.invitations import Invitations
from livepick.service.overview import Overview
from livepick.service.queries import Queries
from livepick.service.sample import Sample
from livepick.service.snapshot import Finisher
from livepick.service.trainer import Trainer
from livepick.service.versions import Versions


class Commands:
    def __init__(
        self,
        sample: Sample,
        overview: Overview,
        queries: Queries,
        desk: CorrectionDesk,
        trainer: Trainer,
        versions: Versions,
        finisher: Finisher,
        invitations: Invitations,
    ) -> None:
        self._sample, self._overview, self._queries, self._desk = sample, overview, queries, desk
        self._trainer, self._versions = trainer, versions
        self._finisher, self._invitations = finisher, invitations

    async def handle(self, request: requests.Request, caller: Caller) -> Message:
        match request:
            case requests.Correct() | requests.CorrectNuclei():
                return await self._desk.correct(request, caller.name)
            case requests.Undo():
                return await self._desk.undo(request.correction_id, caller.name)
            case requests.Finish():
                return await self._finisher.finish()
            case requests.Invite():
                return await self._invitations.invite(request)
            case requests.Revoke():
                return await self._invitations.revoke(request)
            case requests.GetClients():
                return self._invitations.clients()
            case requests.Sync():
                await self._trainer.sync()
            case requests.GetStatus():
                pass
            case _ if request.access == "write":
                await self._sample.commit(partial(self._adjust, request, caller.name))
            case _:
                query: Callable[..., Awaitable[Message]] = getattr(self._queries, request.command)
                return await query(request)
        return self._overview.status(caller)

    def _adjust(self, request: requests.Request, author: str) -> None:
        plan, versions = self._sample.plan, self._versions
        match request:
            case requests.RollBack():
                kind = plan.kind(request.kind)
                models = replies.ModelList(
                    models=self._sample.ledger.models.summaries(), pinned=False
                )
                version = models.previous(kind) if request.version is None else request.version
                versions.roll_back(kind, version, author)
            case requests.Pin():
                versions.pin(request.pinned, author)
            case requests.Reset():
                versions.reset(plan.kind(request.kind), author)
            case requests.SetThreshold(threshold=threshold):
                words = "left to the model" if threshold is None else f"set to {threshold:g}"
                self._change("threshold", threshold, f"threshold {words}", author)
            case requests.SetDiameter():
                diameter = self._checked_diameter(request)
                words = f"{diameter.px:g} px" if diameter.px else f"{diameter.angstrom:g} Å"
                self._change("diameter", vars(diameter), f"diameter set to {words}", author)

    def _change(self, setting: str, value: object, reason: str, author: str) -> None:
        ledger = self._sample.ledger
        self._sample.plan.kind("picks")
        ledger.set_note(setting, value)
        ledger.after_commit(self._sample.plan.reload)
        ledger.log("settings", author=author, reason=reason)

    def _checked_diameter(self, request: requests.SetDiameter) -> Diameter:
        diameter, ledger = Diameter(request.diameter_px, request.diameter), self._sample.ledger
        if (diameter.px is None) == (diameter.angstrom is None):
            raise RefusedError("invalid", "give one of diameter_px and diameter")
        if diameter.px and diameter.px < MIN_DIAMETER_PX:
            raise RefusedError("invalid", f"diameter_px: must be at least {MIN_DIAMETER_PX}")
        for record in ledger.files.newest_done("picks", 1):
            detection = ledger.results.detection(record)
            try:
                diameter.in_pixels(
                    detection.exposure.optics.pixel_size, detection.shape, record.name
                )
            except SetupError as error:
                raise RefusedError("invalid", str(error)) from None
        return diameter
