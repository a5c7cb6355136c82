"""The daemon's and the batch's way into nucleus fitting, whose libraries load only in workers."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from livepick.config.nuclei import NucleiSettings
from livepick.errors import InputError
from livepick.formats.arrival import AT_REST, Arrival
from livepick.formats.atomic import copy_file
from livepick.formats.layout import Layout
from livepick.jobs.results import Outcome, Taught
from livepick.jobs.source import Stamp, fingerprint, is_intact, unchanged
from livepick.protocol.nuclei import NucleiEdit
from livepick.protocol.replies import Preview
from livepick.protocol.requests import GetPreview

NUCLEI_METHOD = "gred"


@dataclass(frozen=True)
class StackJob:
    source: Path
    name: str  # the one its outputs go by
    stamp: Stamp
    layout: Layout
    settings: NucleiSettings
    model: Path | None
    arrival: Arrival = AT_REST
    content: str = ""  # the fingerprint of the stored result, to which `edits` belong
    edits: Sequence[NucleiEdit] = ()

    @property
    def kept(self) -> Path:
        return self.layout.kept_stack(self.content, self.name)

    def same_content(self) -> Path:
        """A file that holds what the stored result was made from."""
        if is_intact(self.source, self.stamp):
            return self.source
        if self.kept.exists():
            return self.kept
        raise InputError(f"{self.source}: has been moved or changed since it was fitted")


def fit_arrived(job: StackJob, may_still_hold: bool = False) -> Outcome:
    with unchanged(job.source, job.stamp):
        content = fingerprint(job.source, job.name)
        if may_still_hold and content == job.content:
            return Outcome(content, None, {})
        return _fit(job, job.source, content, job.arrival)


def fit_again(job: StackJob) -> Outcome:
    return _fit(job, job.same_content(), job.content, AT_REST)


def keep_stack(job: StackJob) -> None:
    """Copy a corrected stack, so that it can be refitted and teach after it has been archived."""
    copy_file(job.same_content(), job.kept)


def preview(job: StackJob, request: GetPreview) -> Preview:
    from livepick.jobs.stack_preview import preview_stack

    return preview_stack(job.same_content(), job.settings, request)


def teach_nuclei(
    lessons: Sequence[tuple[Path, Sequence[NucleiEdit]]],
    settings: NucleiSettings,
    seed: Path | None,
    target: Path,
) -> Taught | None:
    from livepick.jobs.stack_training import train_nuclei

    labels = train_nuclei(lessons, settings, seed, target)
    return None if labels is None else Taught(NUCLEI_METHOD, labels)


def _fit(job: StackJob, source: Path, content: str, arrival: Arrival) -> Outcome:
    from livepick.jobs.stack import fit_stack

    start = time.perf_counter()
    edits = job.edits if content == job.content else ()
    volumes = fit_stack(source, job.name, job.layout, job.settings, job.model, edits, arrival)
    return Outcome(content, volumes, {"fit": time.perf_counter() - start})
