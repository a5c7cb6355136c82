import time
from pathlib import Path

import click

from livepick.cli.printing import describe
from livepick.cli.remote import connect, daemon_argument

RECENT = 10


@click.command("tail")
@daemon_argument
@click.option(
    "--since", type=click.IntRange(0), help="Start after this event [default: show the last 10]."
)
@click.option("--no-follow", is_flag=True, help="Stop at the newest event.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
def command(daemon: Path, since: int | None, no_follow: bool, as_json: bool) -> None:
    """Follow a daemon's events."""
    with connect(daemon) as client:
        newest = client.status().last_seq
        start = max(newest - RECENT, 0) if since is None else since
        for event in client.events(start, timeout=0 if no_follow else None):
            clock = time.strftime("%H:%M:%S", time.localtime(event.time))
            line = f"{event.seq:6} {clock} {describe(event)}"
            click.echo(event.model_dump_json(exclude_none=True) if as_json else line)
