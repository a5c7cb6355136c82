"""`livepick` for scaling.py: each job goes to a worker, which at once returns the first result."""

import operator
from collections.abc import Callable
from functools import partial

from livepick.cli import main
from livepick.jobs.results import Outcome
from livepick.service import pipeline, steps

first: list[Outcome] = []


def trivial_job_for(*arguments: object) -> Callable[[], Outcome]:
    job = steps.job_for(*arguments)
    if not first:
        first.append(job())
    return partial(operator.getitem, (job, first[0]), 1)


if __name__ == "__main__":
    pipeline.job_for = trivial_job_for
    main()
