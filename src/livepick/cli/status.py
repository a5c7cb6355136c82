from pathlib import Path
from typing import get_args

import click

from livepick.cli.remote import connect, daemon_argument
from livepick.protocol.base import State
from livepick.protocol.replies import Status


@click.command("status")
@daemon_argument
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "--list",
    "state",
    type=click.Choice(get_args(State)),
    help="List the files in this state, with reasons.",
)
def command(daemon: Path, as_json: bool, state: State | None) -> None:
    """Show how a daemon is doing. Exits 0 only if it answers."""
    with connect(daemon, patience=3) as client:
        if state is None:
            status = client.status()
            click.echo(status.model_dump_json(indent=2) if as_json else _summary(status))
            return
        for file in client.files(state):
            remark = file.reason or file.rejected or f"{file.count} {file.kind}"
            click.echo(file.model_dump_json() if as_json else f"{file.name}\t{remark}")


def _summary(status: Status) -> str:
    model = [f"version {status.model_version}" if status.model_version else "untaught"]
    model += [f"{status.corrections} corrections"]
    model += ["pinned"] * status.pinned + ["training"] * status.training
    lines = [
        f"Folder   {status.folder}",
        f"Files    {status.done} done, {status.waiting} waiting, {status.failed} failed, "
        f"{status.ignored} ignored",
        f"Results  {status.total_count} {' and '.join(status.kinds)}; {status.rejected} files "
        f"rejected, {status.stale} to be brought up to date",
        f"Model    {', '.join(model)}",
    ]
    return "\n".join(lines + [f"Notice   {notice}" for notice in status.notices])
