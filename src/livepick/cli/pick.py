from pathlib import Path

import click

from livepick.cli.batch import inputs_argument, run_batch
from livepick.cli.options import settings_options
from livepick.config.cluster import ClusterSettings
from livepick.config.daemon import JobSettings
from livepick.config.exposures import ExposureSettings
from livepick.config.handover import HandoverSettings
from livepick.config.settings import Config


@click.command("pick")
@inputs_argument
@settings_options(
    JobSettings,
    "diameter_px",
    "diameter",
    "threshold",
    "include",
    "exclude",
    ExposureSettings,
    HandoverSettings,
    ClusterSettings,
)
def command(inputs: tuple[Path, ...], config: Config) -> None:
    """Pick micrographs and movies once, with no daemon.

    Exits 1 if any file failed; the others are still picked.
    """
    run_batch(inputs, config, "picks")
