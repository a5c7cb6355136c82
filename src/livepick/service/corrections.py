"""Accepts corrections and undos: checked, made durable, then shown."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from livepick.errors import RefusedError
from livepick.jobs.edits import ShownPicks
from livepick.jobs.nuclei import keep_stack
from livepick.jobs.results import Detection
from livepick.jobs.stored import keep_image
from livepick.picking.marks import ADDED, rows
from livepick.protocol.base import Kind
from livepick.protocol.nuclei import NucleiEdit
from livepick.protocol.picks import PicksEdit
from livepick.protocol.replies import Receipt
from livepick.protocol.requests import Correct, CorrectNuclei
from livepick.service.executors.interface import Executor
from livepick.service.ledger.corrections import CorrectionRecord
from livepick.service.ledger.database import STORAGE_ERRORS
from livepick.service.ledger.files import FileRecord
from livepick.service.pipeline import Pipeline
from livepick.service.plan import digest
from livepick.service.queue import URGENT
from livepick.service.sample import Sample

RESIZE_FACTORS = 0.2, 5
FLOOD, FLOOD_SECONDS = 100, 10  # corrections from one client; no hand is this quick


class CorrectionDesk:
    def __init__(self, sample: Sample, pipeline: Pipeline, errands: Executor) -> None:
        self._sample, self._ledger = sample, sample.ledger
        self._pipeline, self._errands = pipeline, errands
        self._latest: dict[str, deque[float]] = {}  # times of corrections, by client

    async def correct(self, request: Correct | CorrectNuclei, author: str) -> Receipt:
        patient = self._is_flooding(author)
        if not self._is_retry(request):
            await self._keep_source(self._checked(request))
            store = partial(self._store, request, request.author or author)
            await self._sample.commit(store, patient=patient)
        return await self._shown(request.name, request.correction_id, patient)

    async def undo(self, correction_id: str, author: str) -> Receipt:
        correction = await self._sample.commit(partial(self._undo, correction_id, author))
        return await self._shown(correction.name, correction_id)

    def _is_flooding(self, client: str) -> bool:
        times = self._latest.setdefault(client, deque(maxlen=FLOOD))
        times.append(time.monotonic())
        return len(times) == FLOOD and times[-1] - times[0] < FLOOD_SECONDS

    def _is_retry(self, request: Correct | CorrectNuclei) -> bool:
        stored = self._ledger.corrections.get(request.correction_id)
        if stored and stored.request_hash != _hash(request):
            raise RefusedError("conflict", "another correction already has this correction_id")
        return stored is not None

    def _checked(self, request: Correct | CorrectNuclei) -> FileRecord:
        record = self._sample.with_result(request.name)
        if record.kind != ("picks" if isinstance(request, Correct) else "nuclei"):
            raise RefusedError("invalid", f"`{request.command}` does not apply to {record.kind}")
        if not 1 <= request.revision <= record.revision:
            raise RefusedError("invalid", f"{record.name} has no revision {request.revision}")
        if request.revision < record.first_revision:
            raise RefusedError("conflict", f"{record.name} was replaced after you saw it")
        if isinstance(request, Correct):
            _check_picks(request, self._ledger.results.detection(record))
        else:
            _check_nuclei(
                request, [volume.shape for volume in self._ledger.results.volumes(record)]
            )
        return record

    async def _keep_source(self, record: FileRecord) -> None:
        sample = self._sample
        if record.kind == "nuclei":
            stack = sample.stack_job(record)
            kept, job = stack.kept, partial(keep_stack, stack)
        else:
            detection = self._ledger.results.detection(record)
            stored = sample.micrograph(record, detection)
            kept, job = stored.kept_image, partial(keep_image, stored, detection.diameter_px)
        if not kept.exists():
            await self._errands.run(job, sample.config.job_timeout)

    def _store(self, request: Correct | CorrectNuclei, author: str) -> None:
        if self._is_retry(request):
            return
        record = self._checked(request)
        correction = CorrectionRecord(
            seq=None,
            correction_id=request.correction_id,
            name=record.name,
            kind=record.kind,
            content=record.content or "",
            author=author,
            time=time.time(),
            undone=False,
            model_version=record.model_version,
            request_hash=_hash(request),
            json="",
        )
        if isinstance(request, Correct):
            correction = self._resolved(correction, request, record)
        else:
            correction = correction._replace(
                json=self._nuclei_edit(request, record).model_dump_json()
            )
        self._ledger.corrections.add(correction)
        self._count(record.kind, record, undo=False)
        self._ledger.log(
            "correction", name=record.name, correction_id=request.correction_id, author=author
        )

    def _resolved(
        self, correction: CorrectionRecord, request: Correct, record: FileRecord
    ) -> CorrectionRecord:
        detection = self._ledger.results.detection(record)
        exposure, standing = detection.exposure, self._sample.standing(record, detection)
        if request.reviewed and request.kept is None and request.revision != record.revision:
            raise RefusedError(
                "conflict", f"{record.name} has changed since you saw it; send its picks as `kept`"
            )
        shown = standing.picks[:, :2] if request.kept is None else rows(request.kept)
        edit = PicksEdit.model_construct(
            **{key: getattr(request, key) for key in PicksEdit.model_fields}
        )
        edit = self._sample.markup(record, exposure.width).resolve(
            edit, shown, detection.diameter_px
        )
        by_model = standing.picks[standing.origins != ADDED, :2].astype(np.float32).tobytes()
        self._ledger.corrections.remember_shown(
            correction.content, ShownPicks(record.model_version, exposure.width, by_model)
        )
        return correction._replace(
            json=edit.model_dump_json(exclude_defaults=True),
            width=exposure.width,
            height=exposure.height,
            pixel_size=exposure.optics.pixel_size,
            diameter_px=detection.diameter_px,
        )

    def _nuclei_edit(self, request: CorrectNuclei, record: FileRecord) -> NucleiEdit:
        current = self._ledger.results.volumes(record)[request.volume]
        given = request.model_dump(include=set(NucleiEdit.model_fields), exclude_unset=True)
        return NucleiEdit.model_validate({"edge_scale": current.edge_scale} | given)

    def _undo(self, correction_id: str, author: str) -> CorrectionRecord:
        correction = self._ledger.corrections.get(correction_id)
        if correction is None:
            raise RefusedError("unknown", f"there is no correction {correction_id}")
        if not correction.undone:
            self._ledger.corrections.undo(correction)
            self._sample.forget_markups()
            record = self._ledger.files.get(correction.name)
            applies = record and record.content == correction.content
            self._count(correction.kind, record if applies else None, undo=True)
            self._ledger.log(
                "undo", name=correction.name, correction_id=correction_id, author=author
            )
        return correction

    def _count(self, kind: Kind, record: FileRecord | None, *, undo: bool) -> None:
        """Mark the result and the model as lagging; a crash then cannot leave either behind."""
        if record:
            self._ledger.files.save(record._replace(edits=record.edits + 1))
        lineage = self._ledger.models.lineage(kind)
        self._ledger.models.update(
            kind,
            changes=lineage.changes + 1,
            undos=lineage.undos + undo,
            corrections=lineage.corrections + (-1 if undo else 1),
        )

    async def _shown(self, name: str, correction_id: str, patient: bool = False) -> Receipt:
        record = self._ledger.files.get(name)
        if record and record.kind == "picks":
            with suppress(*STORAGE_ERRORS):  # the correction is safe, and the pipeline tries again
                await self._sample.commit(
                    partial(self._pipeline.outcomes.show, name), patient=patient
                )
            record = self._ledger.files.get(name)
        lagging = record is not None and record.edits != record.shown_edits
        if lagging:
            self._pipeline.submit(name, URGENT)
        return Receipt(
            correction_id=correction_id, revision=(record.revision if record else 0) + lagging
        )


def _hash(request: Correct | CorrectNuclei) -> str:
    return digest(
        request.model_dump_json(
            exclude={"revision", "kept", "edge_scale", "author"}, exclude_defaults=True
        )
    )


def _check_picks(request: Correct, detection: Detection) -> None:
    size = detection.shape[::-1]
    if not (request.add or request.remove or request.reviewed or request.junk):
        raise RefusedError("invalid", "the correction is empty")
    _check_inside("add", request.add, size)
    _check_inside("remove", request.remove, size)
    _check_inside("junk", [disc[:2] for disc in request.junk], size)
    if not all(0 < radius <= max(size) for _, _, radius in request.junk):
        raise RefusedError("invalid", f"junk: a radius must lie between 0 and {max(size)}")
    if box := request.reviewed:
        _check_inside("reviewed", [box[:2], box[2:]], size)
        if box[0] >= box[2] or box[1] >= box[3]:
            raise RefusedError("invalid", "reviewed: expected x0 < x1 and y0 < y1")


def _check_nuclei(request: CorrectNuclei, shapes: Sequence[Sequence[int]]) -> None:
    if not (request.add or request.remove or request.resize):
        raise RefusedError("invalid", "the correction is empty")
    if not 0 <= request.volume < len(shapes):
        raise RefusedError("invalid", f"volume: expected 0 to {len(shapes) - 1}")
    _check_inside("add", request.add, shapes[request.volume])
    _check_inside("remove", request.remove, shapes[request.volume])
    _check_inside("resize", [resize[:3] for resize in request.resize], shapes[request.volume])
    low, high = RESIZE_FACTORS
    if not all(low <= resize[3] <= high for resize in request.resize):
        raise RefusedError("invalid", f"resize: a factor must lie between {low} and {high}")


def _check_inside(field: str, points: Sequence[Sequence[float]], size: Sequence[int]) -> None:
    positions = rows(points, len(size))
    outside = positions[((positions < -0.5) | (positions > size)).any(axis=1)]
    if len(outside):
        point, extent = ", ".join(f"{v:g}" for v in outside[0]), "×".join(map(str, size))
        raise RefusedError("invalid", f"{field}: ({point}) lies outside the {extent} image")
