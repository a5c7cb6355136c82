import asyncio
import logging
import sys
from collections import Counter
from pathlib import Path

import click

from livepick.cli.options import settings_options
from livepick.config.settings import GROUPS, Config
from livepick.formats.folders import printable

COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command("check")
@click.argument("folder", metavar="DIR", required=False, type=click.Path(path_type=Path))
@settings_options(*GROUPS)
def command(folder: Path | None, config: Config) -> None:
    """Say what `watch` would do with the same arguments, and whether it would go wrong.

    Writes nothing to DIR or OUT. Exits 1 if it finds a problem.
    """
    logging.basicConfig(handlers=[logging.NullHandler()])  # the findings say it all
    if folder:
        config = config.model_copy(update={"folder": folder.absolute()})
    levels = asyncio.run(_print_findings(config))
    verdict = "Not ready" if levels["problem"] else "Ready"
    click.echo(f"{verdict}: {levels['problem']} problem(s), {levels['warning']} warning(s)")
    sys.exit(bool(levels["problem"]))


async def _print_findings(config: Config) -> Counter[str]:
    from livepick.service.preflight import preflight

    levels: Counter[str] = Counter()
    async for finding in preflight(config):
        levels[finding.level] += 1
        level = click.style(f"{finding.level:8}", fg=COLOURS[finding.level])
        click.echo(f"{level} {finding.topic:9} {printable(finding.text)}")
    return levels
