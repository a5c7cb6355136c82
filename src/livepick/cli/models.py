import time
from pathlib import Path
from typing import get_args

import click

from livepick.cli.remote import connect, daemon_argument
from livepick.protocol.base import Kind
from livepick.protocol.replies import ModelList


@click.command("models")
@daemon_argument
@click.option("--rollback", is_flag=True, help="Make the previous version, or --version, live.")
@click.option("--pin/--unpin", default=None, help="Keep the live model, whatever is taught.")
@click.option("--reset", is_flag=True, help="Go back to untaught; results keep their corrections.")
@click.option(
    "--export",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save the live model, or --version, for --model.",
)
@click.option("--version", type=click.IntRange(0), help="The version to roll back to or export.")
@click.option("--kind", type=click.Choice(get_args(Kind)), help="Which model, if there are both.")
def command(
    daemon: Path,
    rollback: bool,
    pin: bool | None,
    reset: bool,
    export: Path | None,
    version: int | None,
    kind: Kind | None,
) -> None:
    """List a daemon's models; roll back, pin, reset or export."""
    with connect(daemon) as client:
        if export:
            click.echo(f"Wrote model {client.export_model(export, version, kind)} to {export}")
        if reset:
            client.reset(kind)
        if rollback:
            client.rollback(version, kind)
        if pin is not None:
            client.pin(pin)
        if not export:
            click.echo(_table(client.models()))


def _table(listing: ModelList) -> str:
    lines = ["version  made              method    labels  precision  recall"]
    for model in listing.models:
        made = time.strftime("%Y-%m-%d %H:%M", time.localtime(model.time))
        precision, recall = (
            "-" if v is None else f"{v:.2f}" for v in (model.precision, model.recall)
        )
        remark = (
            "live" if model.live else f"held back: {model.held_back}" if model.held_back else ""
        )
        lines.append(
            f"{model.version:7}  {made}  {model.method:8}  {model.labels:6}  {precision:>9}  "
            f"{recall:>6}  {remark}".rstrip()
        )
    if not any(model.live for model in listing.models):
        lines.append("The untaught model is live.")
    return "\n".join(lines + ["The live model is pinned."] * listing.pinned)
