"""Takes each file through the steps that its result lacks, one job per file at a time."""

import asyncio
import logging
import math
import time
from functools import partial

from livepick.errors import NotReadyError
from livepick.formats.arrival import AT_REST
from livepick.jobs.results import Detection, Outcome
from livepick.jobs.source import ChangedError
from livepick.picking.marks import Markup
from livepick.service.arrivals import RECENT_MOVIES, Arrivals
from livepick.service.committer import MAX_PATIENT
from livepick.service.executors.interface import Executor
from livepick.service.failures import MAX_CRASHES, diagnose
from livepick.service.ledger.files import Failure, FileRecord
from livepick.service.metrics import Metrics
from livepick.service.notices import Notices
from livepick.service.outcomes import Outcomes, Written
from livepick.service.plan import Recipe, Step
from livepick.service.queue import BACKLOG, STALE, URGENT, Rank, WorkQueue
from livepick.service.sample import Sample
from livepick.service.steps import job_for
from livepick.service.watcher import Watcher

log = logging.getLogger(__name__)

RETRY_SECONDS = 2
MAX_POPS = 500  # in one turn of the event loop


class Pipeline:
    def __init__(
        self,
        sample: Sample,
        executor: Executor,
        errands: Executor,
        watcher: Watcher,
        metrics: Metrics,
        notices: Notices,
    ) -> None:
        self._sample, self._files = sample, sample.ledger.files
        self._executor, self._errands, self._watcher = executor, errands, watcher
        self._metrics, self._notices = metrics, notices
        self.outcomes = Outcomes(sample, self.submit)
        recent = self._files.newest_done("picks", RECENT_MOVIES)
        frames = [record.frames for record in recent if record.summed and record.frames]
        self.arrivals = Arrivals(sample.config.quiet_time, frames)
        self.stuck: dict[str, tuple[Recipe, int, str]] = {}  # results that could not be redone
        self.troubled: dict[str, str] = {}  # files held up by a system error
        self._queue = WorkQueue()
        self._running: dict[str, asyncio.Task[None]] = {}
        self._again: dict[str, Rank] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._jobs = 0
        self._teaching_until = -math.inf
        self._closed = False

    def submit(self, name: str, rank: Rank | None = None) -> None:
        """Give a file its turn; with no rank, as a new arrival."""
        rank = rank or self._queue.arrival_rank()
        if timer := self._timers.pop(name, None):
            timer.cancel()
        if name in self._running:
            self._again[name] = min(rank, self._again.get(name, rank))
        else:
            self._queue.push(name, rank)
            self.dispatch()

    def resume(self) -> None:
        """Queue all that is waiting or stale."""
        for name in self._files.waiting():
            self.arrivals[name].crashes = 0
            self._queue.push(name, BACKLOG)
        self.refresh()

    def refresh(self) -> None:
        """Queue the stale results, newest first, behind all else."""
        for kind in self._sample.plan.kinds:
            recipe = self._sample.plan.recipes[kind]
            for name in reversed(self._files.stale(kind, recipe.model_version, recipe.settings)):
                self._queue.push(name, STALE)
        self.dispatch()

    def hold_repicks(self, seconds: float) -> None:
        """While teaching goes on, an older model alone is no reason to pick a file again."""
        self._teaching_until = time.monotonic() + seconds

    @property
    def is_teaching(self) -> bool:
        return time.monotonic() < self._teaching_until

    @property
    def is_idle(self) -> bool:
        return not self._running and self._queue.next_rank() is None

    async def hurry(self, name: str) -> None:
        """Take a file's next step ahead of all else, and wait for it."""
        while task := self._running.get(name):
            await asyncio.wait([task])
        self.submit(name, URGENT)
        if task := self._running.get(name):
            await asyncio.wait([task])

    async def close(self) -> None:
        self._closed = True
        for timer in self._timers.values():
            timer.cancel()
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    def dispatch(self) -> None:
        for _ in range(MAX_POPS):
            rank, capacity = self._queue.next_rank(), self._executor.capacity
            full = self._jobs >= capacity or len(self._running) >= capacity + MAX_PATIENT
            if rank is None or self._closed or (full and rank != URGENT):
                return
            name = self._queue.pop()
            if name in self._running:
                self._again[name] = min(rank, self._again.get(name, rank))
            elif (record := self._files.get(name)) and (step := self._step(record, rank)):
                self._jobs += step != "show"
                self._running[name] = asyncio.create_task(self._run(record, step, rank))
            else:
                self.arrivals.forget(name)
        asyncio.get_running_loop().call_soon(self.dispatch)

    def _step(self, record: FileRecord, rank: Rank) -> Step | None:
        recipe = self._sample.plan.recipes[record.kind]
        step = recipe.next_step(record, new_model=rank == URGENT or not self.is_teaching)
        if record.kind not in self._sample.plan.kinds:
            return None
        if step == "pick" and self.stuck.get(record.name, ())[:2] == (recipe, record.edits):
            return None
        return step

    async def _run(self, record: FileRecord, step: Step, rank: Rank) -> None:
        name = record.name
        self.troubled.pop(name, None)
        try:
            try:
                await self._advance(record, step, rank)
            except NotReadyError as error:
                self._wait_for_writer(name, error)
            except Exception as error:
                await self._handle(record, step, error)
        except Exception as error:
            self._retry_later(name, diagnose(error, self._sample.folder / name)[1])
        del self._running[name]
        if name in self._again:
            self.submit(name, self._again.pop(name))
        elif name not in self._timers:
            now = self._files.get(name)
            if now and now.state == "waiting":
                self.submit(name, rank)
            else:
                self.arrivals.forget(name)
                self._queue.push(name, STALE)  # the model may have moved on meanwhile
        self.dispatch()

    async def _advance(self, record: FileRecord, step: Step, rank: Rank) -> None:
        sample, name = self._sample, record.name
        if step == "show":
            await sample.commit(
                partial(self.outcomes.show, name), patient=self._is_one_of_many(rank)
            )
            return
        try:
            recipe = sample.plan.recipes[record.kind]
            is_unread = record.rewritten or not record.content
            arrival = self.arrivals.arrival(name, record.stamp) if is_unread else AT_REST
            is_errand = (rank, step, record.kind) == (URGENT, "pick", "picks")
            executor = self._errands if is_errand else self._executor
            job = job_for(sample, record, step, arrival)
            outcome = await executor.run(job, sample.config.job_timeout)
        finally:
            self._jobs -= 1
            self.dispatch()
        start = time.perf_counter()
        written = await self._write_first_picks(record, outcome)
        finish = partial(self.outcomes.finish_job, record, step, recipe, outcome, written)
        await sample.commit(finish, patient=self._is_one_of_many(rank))
        self._metrics.observe_stages(outcome.seconds | {"store": time.perf_counter() - start})
        self.stuck.pop(name, None)
        self._learn_from(name, outcome, is_unread)

    async def _write_first_picks(self, record: FileRecord, outcome: Outcome) -> Written | None:
        """No correction can race with these, so their flush need not hold up the event loop."""
        if record.revision or record.kind != "picks":
            return None
        sample, detection = self._sample, outcome.result
        settings = sample.plan.recipes["picks"].show
        picks = detection.standing(Markup(), sample.plan.threshold).picks
        count = await asyncio.to_thread(sample.write_picks, record, detection, picks)
        return Written(settings, count)

    def _is_one_of_many(self, rank: Rank) -> bool:
        """Whether others wait that are no less urgent; a lone arrival is published at once."""
        following = self._queue.next_rank()
        return rank != URGENT and following is not None and following <= rank

    def _learn_from(self, name: str, outcome: Outcome, is_unread: bool) -> None:
        if is_unread and not (waiting := self.arrivals[name]).backlog:
            self._metrics.latency.observe(time.monotonic() - waiting.since)
        if isinstance(detection := outcome.result, Detection):
            self._notices.check_diameter(detection)
            if is_unread and detection.exposure.summed:
                for sibling in self.arrivals.settled_movie(detection.exposure.frames):
                    self.submit(sibling, BACKLOG)

    def _wait_for_writer(self, name: str, error: NotReadyError) -> None:
        self.arrivals[name].reason = str(error)
        if isinstance(error, ChangedError):
            self._watcher.look_again(name)
            self._later(name, RETRY_SECONDS)
            return
        self._later(name, max(self.arrivals.until_quiet(name), 0) + 0.01)
        for sibling in self.arrivals.unconfirmed(name, error.frames):
            self.submit(sibling, BACKLOG)

    async def _handle(self, then: FileRecord, step: Step, error: Exception) -> None:
        name = then.name
        why, reason = diagnose(error, self._sample.folder / name)
        waiting = self.arrivals[name]
        waiting.crashes += why == "crash"
        if why == "internal":
            log.error("%s", reason, exc_info=error)
        if why == "crash" and waiting.crashes < MAX_CRASHES:
            log.warning("%s; trying again", reason)
            self._later(name, 0)
        elif why == "missing" and self._watcher.is_folder_away():
            waiting.reason = "the watched folder is unreachable"
            self._later(name, RETRY_SECONDS)
        elif why is None:
            self._retry_later(name, reason)
        elif step == "pick" and then.state == "done":
            log.warning("Keeping the earlier result: %s", reason)
            self.stuck[name] = self._sample.plan.recipes[then.kind], then.edits, reason
        else:
            await self._sample.commit(partial(self._give_up, then, step, why, reason))
            if why == "missing":
                self._watcher.look_again(name)

    def _give_up(self, then: FileRecord, step: Step, why: Failure, reason: str) -> None:
        record = self.outcomes.unless_superseded(then)
        if record is None or (record.doubts > then.doubts and why == "setup"):
            return  # the file or its sidecar has changed meanwhile, so it gets another turn
        if step == "verify" and why == "missing":
            self._files.save(record._replace(doubts=0))
        else:
            self.outcomes.fail(record, why, reason)
            self._sample.ledger.after_commit(self._metrics.failures.labels(why).inc)

    def _retry_later(self, name: str, reason: str) -> None:
        self.troubled[name] = self.arrivals[name].reason = reason
        self._later(name, RETRY_SECONDS * (1 + len(self.troubled) / 50))

    def _later(self, name: str, seconds: float) -> None:
        self._timers[name] = asyncio.get_running_loop().call_later(
            seconds, self.submit, name, BACKLOG
        )
