"""What the commands that talk to a running daemon share."""

import os
from pathlib import Path

import click

from livepick.client import Client

PATIENCE_SECONDS = 10

daemon_argument = click.argument(
    "daemon",
    metavar="[OUT_OR_CONNECTION_FILE]",
    default=os.curdir,
    envvar="LIVEPICK_OUT",
    type=click.Path(path_type=Path),
)


def connect(daemon: Path) -> Client:
    return Client(daemon, timeout=PATIENCE_SECONDS)
