from pathlib import Path

import click

from livepick.cli.remote import connect, daemon_argument


@click.command("revoke")
@click.argument("name")
@daemon_argument
def command(name: str, daemon: Path) -> None:
    """Shut out an invited client at once. Its corrections stay."""
    with connect(daemon) as client:
        client.revoke(name)
        remaining = ", ".join(invitee.name for invitee in client.clients()) or "nobody"
    click.echo(f"Revoked {name}. Still invited: {remaining}.")
