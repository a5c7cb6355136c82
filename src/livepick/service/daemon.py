"""Puts the daemon together and runs it."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from functools import partial

from livepick.config.settings import Config
from livepick.protocol.events import Event
from livepick.protocol.replies import Connection
from livepick.service.access import GuestList, load_keys
from livepick.service.commands import Commands
from livepick.service.corrections import CorrectionDesk
from livepick.service.duties import Duties
from livepick.service.executors import make_executor
from livepick.service.executors.interface import Executor
from livepick.service.executors.local import LocalPool
from livepick.service.failures import MAX_CRASHES
from livepick.service.handover import Handover
from livepick.service.intake import Intake
from livepick.service.invitations import Invitations
from livepick.service.ledger.database import STORAGE_ERRORS
from livepick.service.metrics import Metrics
from livepick.service.monitoring import MonitoringServer, notify_systemd
from livepick.service.notices import Notices
from livepick.service.opening import (
    open_sample,
    reference_fingerprints,
    remove_partial_files,
    reopen_outdated,
)
from livepick.service.overview import Overview
from livepick.service.pipeline import RETRY_SECONDS, Pipeline
from livepick.service.ports import Ports
from livepick.service.queries import Queries
from livepick.service.queue import BACKLOG
from livepick.service.sample import Sample
from livepick.service.snapshot import Finisher
from livepick.service.sockets import Sockets
from livepick.service.trainer import Trainer
from livepick.service.tree import Sighting
from livepick.service.versions import Versions
from livepick.service.watcher import Watcher

log = logging.getLogger(__name__)

TICK_SECONDS = 1


class Daemon:
    """Everything here runs on one event loop; only the watcher has a thread of its own."""

    def __init__(self, sample: Sample, executor: Executor, errands: LocalPool, training: LocalPool):
        self._sample, self._errands = sample, errands
        self._loop = asyncio.get_running_loop()
        self._refresh_timer: asyncio.TimerHandle | None = None
        self.metrics, self.notices, self.versions = Metrics(), Notices(sample), Versions(sample)
        self.watcher = Watcher(sample.folder, sample.config, self._deliver)
        self.pipeline = Pipeline(
            sample, executor, errands, self.watcher, self.metrics, self.notices
        )
        self.intake = Intake(sample, self.pipeline.outcomes)
        self.trainer = Trainer(sample, training, self.versions, self.metrics, self.notices)
        self.handover = Handover(sample, executor, self.notices)
        self.finisher = Finisher(sample, self.watcher, self.pipeline, self.trainer, errands)
        self.overview = Overview(
            sample,
            self.watcher,
            self.pipeline,
            self.trainer,
            self.notices,
            self.metrics,
            [executor, errands, training],
        )
        self.listeners = sample.ledger.listeners
        self.listeners += [self._react, self.metrics.observe_event, self.handover.observe_event]
        self._taking_stock = sample.config.new_only and not sample.ledger.note("stock_taken")

    async def start(self, duties: Duties) -> None:
        self._duties = duties
        self.pipeline.resume()
        self.watcher.start()
        # What lands once the daemon answers is new, so the stock is taken before that.
        while self._taking_stock and not self.watcher.has_scanned:
            await asyncio.sleep(0.02)
        self._taking_stock = False
        await self._sample.commit(partial(self._sample.ledger.set_note, "stock_taken", True))
        duties.add(self.trainer.run())
        duties.add(self.handover.keep_overlays())
        duties.add(self._tick())
        duties.add(self._follow_references())
        duties.add(self._keep_house())

    async def stop(self) -> None:
        self.watcher.stop()
        self._sample.commit.close()
        if self._refresh_timer:
            self._refresh_timer.cancel()
        await self.pipeline.close()
        await self.handover.write_lists()

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[tuple[Connection, socket.socket, str]]:
        """Answer on the network. Yields what a console needs: connection, socket and token."""
        sample, config = self._sample, self._sample.config
        keys = load_keys(sample.layout.out / "keys.json")
        guests, ports = (
            GuestList(sample.ledger, keys),
            Ports(config, sample.ledger.note("ports", {})),
        )
        with (
            closing(Sockets(keys, guests, ports)) as sockets,
            closing(MonitoringServer(ports.listen("metrics", config.metrics_bind), self.overview)),
            ports.listen("console", "127.0.0.1") as console,
        ):
            await sample.commit(partial(sample.ledger.set_note, "ports", ports.chosen))
            invitations = Invitations(sample, keys, guests, ports, sockets)
            commands = Commands(
                sample,
                self.overview,
                Queries(sample, self.pipeline, self.versions, self._errands),
                CorrectionDesk(sample, self.pipeline, self._errands),
                self.trainer,
                self.versions,
                self.finisher,
                invitations,
            )
            serving = self._duties.add(sockets.serve(commands.handle))
            self.listeners.insert(0, sockets.publish)
            try:
                yield invitations.write_owner_file(), console, keys.console_token
            finally:
                self.listeners.remove(sockets.publish)
                serving.cancel()

    def _deliver(self, sightings: list[Sighting], at_start: bool) -> None:
        """On the watcher's thread, which waits: a burst is taken in no faster than it is stored."""
        if news := self.intake.news(sightings, at_start):
            with suppress(Exception):  # only the loop's closing ends `_take_in` early
                asyncio.run_coroutine_threadsafe(self._take_in(news, at_start), self._loop).result()

    async def _take_in(self, sightings: list[Sighting], at_start: bool) -> None:
        take = partial(self.intake.take, sightings, old=at_start and self._taking_stock)
        while True:
            try:
                work = await self._sample.commit(take)
                break
            except Exception as error:
                if not isinstance(error, STORAGE_ERRORS):
                    log.exception("Cannot enter files into the ledger")
                await asyncio.sleep(RETRY_SECONDS)
        for sighting in work:
            self.pipeline.arrivals.saw(sighting, at_start)
            self.pipeline.submit(sighting.name, BACKLOG if at_start else None)

    def _react(self, event: Event, _: str) -> None:
        if event.type in ("correction", "undo"):
            self.pipeline.hold_repicks(pause := self._sample.config.repick_pause)
            self._refresh_in(pause + 0.01)
            self.trainer.wake()
        elif event.type == "settings":
            self.notices.forget_diameter()
            self.pipeline.refresh()
            self.trainer.wake()
        elif event.type == "model" and event.live and not self.pipeline.is_teaching:
            self._refresh_in(0)

    def _refresh_in(self, seconds: float) -> None:
        if self._refresh_timer:
            self._refresh_timer.cancel()
        self._refresh_timer = self._loop.call_later(seconds, self.pipeline.refresh)

    async def _keep_house(self) -> None:
        """In a large OUT this takes seconds at first, which the scan for new files needs more."""
        await self.watcher.first_scan()
        await asyncio.to_thread(remove_partial_files, self._sample.layout.out)
        await self.handover.keep_lists()

    async def _tick(self) -> None:
        while True:
            notify_systemd("WATCHDOG=1")
            self.overview.update_notices()
            self.pipeline.dispatch()  # a cluster may have grown
            await asyncio.sleep(TICK_SECONDS)

    async def _follow_references(self) -> None:
        """A gain or defect list that is mended while collecting redoes what it affects."""
        sample = self._sample

        def adopt(found: dict[str, str]) -> None:
            sample.ledger.set_note("references", found)
            reopen_outdated(sample, all_failures=False)

        while True:
            await self.notices.publish()
            await asyncio.sleep(TICK_SECONDS)
            earlier = sample.ledger.note("references")
            found = await asyncio.to_thread(reference_fingerprints, sample.config, earlier)
            if found != earlier:
                log.info("The gain or the defect list has changed")
                with suppress(*STORAGE_ERRORS):
                    await sample.commit(partial(adopt, found))
                sample.plan.reload()
                self.pipeline.resume()


@asynccontextmanager
async def running_daemon(
    config: Config, listener: Callable[[Event, str], None]
) -> AsyncIterator[Daemon]:
    """Works through the folder while the block runs. A duty that fails ends the block."""
    async with AsyncExitStack() as stack:
        sample = stack.enter_context(open_sample(config))
        sample.ledger.listeners.append(listener)
        executor = make_executor(config, sample.plan.kinds)
        errands = LocalPool(1, role="errands", attempts=MAX_CRASHES)
        training = LocalPool(1, role="trainer")
        for pool in (executor, errands, training):
            stack.push_async_callback(pool.close)
        daemon = Daemon(sample, executor, errands, training)
        stack.push_async_callback(daemon.stop)
        duties = stack.enter_context(Duties())
        await daemon.start(duties)
        yield daemon
