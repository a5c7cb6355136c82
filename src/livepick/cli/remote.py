"""What the commands that talk to a running daemon share."""

import os
from pathlib import Path

import click

from livepick.client import Client

daemon_argument = click.argument(
    "daemon",
    metavar="[OUT_OR_CONNECTION_FILE]",
    default=os.curdir,
    envvar="LIVEPICK_OUT",
    type=click.Path(path_type=Path),
)


def connect(daemon: Path, patience: float = 30) -> Client:
    return Client(daemon, timeout=patience)
