import re
from pathlib import Path

import click

from livepick.cli.remote import connect, daemon_argument
from livepick.formats.atomic import write_secret


@click.command("invite")
@click.argument("name")
@daemon_argument
@click.option("--read-only", is_flag=True, help="The client may look, but not correct or change.")
@click.option("--host", help="This machine's address as the client sees it [default: its name].")
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The connection file to write [default: NAME.json].",
)
def command(name: str, daemon: Path, read_only: bool, host: str | None, file: Path | None) -> None:
    """Write a connection file that admits NAME from another machine."""
    file = file or Path(re.sub(r"[^\w-]", "_", name) + ".json")
    if file.exists():
        raise click.ClickException(f"{file} exists; choose another with --file")
    with connect(daemon) as client:
        connection = client.invite(name, read_only, host)
        try:
            write_secret(file, connection.model_dump_json(indent=2, exclude_none=True))
        except OSError:
            client.revoke(name)
            raise
    click.echo(f"Wrote {file}. It holds a secret key: hand it to {name} privately.")
    if connection.control.startswith("tcp://127."):
        click.echo(
            "The daemon listens on this machine only. Start it with --bind 0.0.0.0 and invite "
            "again, or forward the two ports in the file over SSH."
        )
