"""Runs the daemon with its console, for `watch` and `demo`."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

from livepick.cli.printing import log, log_event, start_logging
from livepick.config.settings import Config
from livepick.protocol.replies import Connection

Until = Callable[[Connection], Awaitable[object]]


def serve(config: Config, until: Until | None = None) -> None:
    """Until SIGTERM or Ctrl-C, or until `until` returns."""
    start_logging(config.log_format)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(_serve(config, until))
    log.info("Stopped")


async def _serve(config: Config, until: Until | None) -> None:
    from livepick.console.server import ConsoleServer
    from livepick.service.daemon import running_daemon
    from livepick.service.monitoring import notify_systemd

    _cancel_on_signals()
    async with running_daemon(config, log_event) as daemon, daemon.listening() as listening:
        connection = listening[0]
        console = ConsoleServer(*listening)
        console.start()
        try:
            log.info("Watching %s; results go to %s", config.folder, config.out)
            # The token admits anyone to the console, so it stays out of log files.
            where = (
                connection.console_url
                if sys.stderr.isatty()
                else "see console_url in connection.json"
            )
            log.info("Console: %s", where)
            notify_systemd("READY=1")
            await (until(connection) if until else asyncio.Event().wait())
        finally:
            notify_systemd("STOPPING=1")
            await asyncio.to_thread(console.stop)


def _cancel_on_signals() -> None:
    task = asyncio.current_task()

    def stop() -> None:
        if task and not task.cancelling():
            task.cancel()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)
