import asyncio
from pathlib import Path

import click

from livepick.cli.printing import log_event, start_logging
from livepick.cli.remote import connect, daemon_argument
from livepick.protocol.replies import Snapshot


@click.command("finish")
@daemon_argument
def command(daemon: Path) -> None:
    """Bring every result to one model and write a snapshot under OUT/snapshots.

    Works on the OUT of a stopped daemon too, with the settings that it last had.
    """
    snapshot = asyncio.run(_finish_alone(daemon)) if daemon.is_dir() else None
    if snapshot is None:
        with connect(daemon) as client:
            pending = client.status()
            click.echo(f"Bringing {pending.stale + pending.waiting} files up to date", err=True)
            snapshot = client.finish()
    click.echo(f"{snapshot.path}: {snapshot.results} results, {snapshot.excluded} excluded")


async def _finish_alone(out: Path) -> Snapshot | None:
    """None if a daemon is at work there."""
    from livepick.service.daemon import running_daemon
    from livepick.service.opening import is_in_use, last_config

    if is_in_use(out):
        return None
    start_logging()
    async with running_daemon(last_config(out), log_event) as daemon:
        return await daemon.finisher.finish()
