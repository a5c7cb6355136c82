"""Doing the real work on one file, with a scratch folder for OUT."""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from livepick.config.nuclei import NucleiSettings
from livepick.formats.layout import Layout
from livepick.jobs.micrograph import PickJob, pick_exposure
from livepick.jobs.nuclei import StackJob, fit_arrived
from livepick.jobs.results import Detection, Outcome, why_rejected, write_picks
from livepick.jobs.source import Stamp
from livepick.picking.marks import Markup
from livepick.protocol.base import Kind
from livepick.service.executors.interface import Executor
from livepick.service.inputs import Item
from livepick.service.preflight.intent import Intent

LEDGER_BYTES = 8000  # of one result


@dataclass(frozen=True)
class Trial:
    count: int
    seconds: float
    written_bytes: int
    remarks: list[str]


async def try_file(item: Item, kind: Kind, intent: Intent, executor: Executor) -> Trial:
    config, model = intent.config, intent.models.get(kind)
    with tempfile.TemporaryDirectory(prefix="livepick-check-") as scratch:
        layout = Layout(Path(scratch))
        where = item.source, item.name, Stamp.of(item.source.stat()), layout
        if kind == "picks":
            job = partial(pick_exposure, PickJob(*where, config, intent.diameter, model))
        else:
            job = partial(fit_arrived, StackJob(*where, config.part(NucleiSettings), model))
        outcome: Outcome = await executor.run(job, config.job_timeout)
        if isinstance(found := outcome.result, Detection):
            picks = found.standing(Markup(), config.threshold).picks
            write_picks(layout, item.name, picks, found.diameter_px, config)
            count, rejected = len(picks), why_rejected(found, len(picks), config)
            remarks = found.exposure.flags + [f"It would be rejected: {rejected}."] * bool(rejected)
        else:
            count, remarks = sum(len(volume.nuclei) for volume in found), []
        written = sum(path.stat().st_size for path in layout.out.rglob("*") if path.is_file())
    return Trial(count, sum(outcome.seconds.values()), written + LEDGER_BYTES, remarks)
