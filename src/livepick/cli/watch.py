from pathlib import Path

import click

from livepick.cli.options import settings_options
from livepick.cli.serving import serve
from livepick.config.settings import GROUPS, Config


@click.command("watch")
@click.argument("folder", metavar="DIR", required=False, type=click.Path(path_type=Path))
@settings_options(*GROUPS)
def command(folder: Path | None, config: Config) -> None:
    """Pick or fit each file that lands in DIR, and learn from corrections.

    Stops on SIGTERM or Ctrl-C, and resumes when started again on the same OUT.
    """
    serve(config.model_copy(update={"folder": folder.absolute()}) if folder else config)
