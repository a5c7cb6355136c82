from pathlib import Path

import click

from livepick.cli.batch import inputs_argument, run_batch
from livepick.cli.options import settings_options
from livepick.config.cluster import ClusterSettings
from livepick.config.nuclei import NucleiSettings
from livepick.config.settings import Config


@click.command("nuclei")
@inputs_argument
@settings_options(
    "out", NucleiSettings, "model", "workers", "job_timeout", "exclude", ClusterSettings
)
def command(inputs: tuple[Path, ...], config: Config) -> None:
    """Fit and measure the nuclei of 3D stacks once, with no daemon.

    Exits 1 if any file failed; the others are still fitted.
    """
    run_batch(inputs, config, "nuclei")
