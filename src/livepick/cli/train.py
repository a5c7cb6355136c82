from pathlib import Path

import click
from tqdm import tqdm

from livepick.cli.batch import inputs_argument
from livepick.cli.options import settings_options
from livepick.config.exposures import ExposureSettings
from livepick.config.settings import Config
from livepick.errors import LivepickError, SetupError


@click.command("train")
@inputs_argument
@click.option(
    "--coords",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    help="Folder with a coordinate file per micrograph, or one table for all.",
)
@click.option(
    "--out",
    "target",
    required=True,
    metavar="MODEL",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The model file to write.",
)
@settings_options(
    "diameter_px", "diameter", "method", "drop_unlike", "include", "exclude", ExposureSettings
)
def command(inputs: tuple[Path, ...], coords: Path, target: Path, config: Config) -> None:
    """Learn from micrographs in which every particle is labelled."""
    from livepick.formats.coordinates import CoordinateSource
    from livepick.formats.folders import NameRules
    from livepick.jobs.training import train_model
    from livepick.service.inputs import find_inputs

    if not (config.diameter or config.diameter_px):
        raise SetupError("give the particle size (--diameter-px or --diameter)")
    sources = [i.source for i in find_inputs(inputs, NameRules(config, ["picks"])) if not i.skipped]
    if not sources:
        raise LivepickError("found no micrograph to learn from")
    labels = CoordinateSource(coords)
    labelled = [(source, labels.find(source.with_suffix("")).xy) for source in sources]
    info = train_model(tqdm(labelled, "Reading", unit="file", disable=None), config, target)
    click.echo(
        f"Wrote {target}: {info.method}, from {info.labels} particles in {len(sources)} files"
    )
    if info.precision is not None and info.recall is not None:
        click.echo(f"Cross-validated precision {info.precision:.2f}, recall {info.recall:.2f}")
