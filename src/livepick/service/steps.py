"""The job that carries out a step for a file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from livepick.formats.arrival import Arrival
from livepick.jobs.micrograph import PickJob, pick_again, pick_exposure
from livepick.jobs.nuclei import fit_again, fit_arrived
from livepick.jobs.results import Outcome
from livepick.protocol.picks import Optics
from livepick.service.ledger.files import FileRecord
from livepick.service.plan import Step
from livepick.service.sample import Sample


def job_for(
    sample: Sample, record: FileRecord, step: Step, arrival: Arrival
) -> Callable[[], Outcome]:
    if record.kind == "nuclei":
        stack = replace(sample.stack_job(record), arrival=arrival)
        if step == "pick":
            return partial(fit_again, stack)
        return partial(fit_arrived, stack, may_still_hold=step == "verify")
    job = PickJob(
        source=sample.folder / record.name,
        name=record.output_name,
        stamp=record.stamp,
        layout=sample.layout,
        config=sample.config,
        diameter=sample.plan.diameter,
        model=sample.plan.live_model("picks"),
        arrival=arrival,
    )
    content = record.content or ""
    if step == "pick":
        detection = sample.ledger.results.detection(record)
        stored = sample.micrograph(record, detection)
        return partial(pick_again, job, stored, detection.exposure, content)
    if step == "verify":
        return partial(
            pick_exposure, job, (content, Optics.model_validate_json(record.optics or ""))
        )
    return partial(pick_exposure, job)
