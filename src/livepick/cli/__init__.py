"""The `livepick` command. Each subcommand is the `command` of the module with its name."""

import importlib
import os
import sys

import click

from livepick.errors import LivepickError

COMMANDS = (
    "demo watch pick train evaluate nuclei check status tail correct models set invite revoke "
    "console finish export report"
)


class LazyGroup(click.Group):
    """Imports only the subcommand that runs, which keeps start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"livepick.cli.{cmd_name}").command
        return command


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="livepick")
def livepick() -> None:
    """Pick particles and fit nuclei as the microscope writes them."""


def main() -> None:
    # One core per process. The libraries read these when they load, and workers inherit them.
    for library in ("OPENBLAS", "OMP", "MKL", "NUMBA", "TIFFFILE"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    try:
        livepick(prog_name="livepick")
    except LivepickError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {f'{error.filename}: {error.strerror}' if error.filename else error}")
