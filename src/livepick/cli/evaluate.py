import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from livepick.cli.options import settings_options
from livepick.config.exposures import ExposureSettings
from livepick.config.picking import Method
from livepick.config.settings import Config
from livepick.errors import LivepickError, SetupError
from livepick.picking.diameter import Diameter

if TYPE_CHECKING:
    from livepick.jobs.evaluation import Evaluation

EXISTING = click.Path(exists=True, path_type=Path)
PLOT_SUFFIXES = (".png", ".pdf", ".svg")
HEADINGS = {
    "f1": "F1",
    "average_precision": "AP",
    "tpr": "TPR",
    "fpr": "FPR",
    "best_f1": "best F1",
    "name": "",
}


@click.command("evaluate")
@click.argument("inputs", metavar="[FILE_OR_DIR]...", nargs=-1, type=EXISTING)
@click.option(
    "--coords",
    required=True,
    type=EXISTING,
    help="The reference: a folder with a coordinate file per micrograph, or one table for all.",
)
@click.option(
    "--picks", multiple=True, type=EXISTING, help="Picks to score, likewise. May be repeated."
)
@click.option(
    "--min-score",
    type=float,
    default=-math.inf,
    help="Of --picks, count only those scoring this or more.",
)
@click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw to a .png, .pdf or .svg."
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@settings_options(
    "diameter_px", "diameter", "method", "drop_unlike", "include", "exclude", ExposureSettings
)
def command(
    inputs: tuple[Path, ...],
    coords: Path,
    picks: tuple[Path, ...],
    min_score: float,
    plot: Path | None,
    as_json: bool,
    config: Config,
) -> None:
    """Score picks against reference coordinates.

    Given micrographs in place of --picks, trains on ever more of them and scores each model on the
    last third: a learning curve, for both methods unless --method names one.
    """
    if bool(inputs) == bool(picks):
        raise click.UsageError("give either --picks to score, or micrographs for a learning curve")
    if inputs and min_score != -math.inf:
        raise click.UsageError("--min-score needs --picks; each model of a curve sets its own cut")
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise click.UsageError(f"--plot must end in {', '.join(PLOT_SUFFIXES)}")
    if not (config.diameter or config.diameter_px):
        raise SetupError("give the particle size (--diameter-px or --diameter)")
    results = _score(picks, coords, min_score, config) if picks else _learn(inputs, coords, config)
    rows = [result.figures() for result in results]
    click.echo(json.dumps(rows, indent=2) if as_json else _table(rows))
    if plot:
        from livepick.jobs.evaluation_plots import plot_learning_curves, plot_precision_recall

        (plot_precision_recall if picks else plot_learning_curves)(results, plot)


def _score(
    picks: Sequence[Path], coords: Path, min_score: float, config: Config
) -> list["Evaluation"]:
    from livepick.jobs.evaluation import evaluate_files

    if not (config.diameter_px or config.pixel_size):
        raise SetupError("coordinates carry no pixel size; give --pixel-size or --diameter-px")
    diameter = Diameter(config.diameter_px, config.diameter)
    diameter_px = diameter.in_pixels(config.pixel_size, (sys.maxsize, sys.maxsize), coords)
    results, left_out = evaluate_files(picks, coords, diameter_px, min_score)
    if left_out:
        click.echo(f"Left out {len(left_out)} without picks, such as {left_out[0]}", err=True)
    return results


def _learn(inputs: Sequence[Path], coords: Path, config: Config) -> list["Evaluation"]:
    from tqdm import tqdm

    from livepick.formats.coordinates import CoordinateSource
    from livepick.formats.folders import NameRules
    from livepick.jobs.evaluation import learning_curve, plan_learning_curve
    from livepick.jobs.training import labelled_lesson
    from livepick.picking.methods import make_learner
    from livepick.service.inputs import find_inputs

    sources = [i.source for i in find_inputs(inputs, NameRules(config, ["picks"])) if not i.skipped]
    if len(sources) < 2:
        raise LivepickError(f"a learning curve needs at least 2 micrographs; found {len(sources)}")
    labels = CoordinateSource(coords)
    labelled = [(source, labels.find(source.with_suffix("")).xy) for source in sources]
    methods = [config.method] if config.method else get_args(Method)
    variants = [config.model_copy(update={"method": method}) for method in methods]
    finest = max(make_learner(variant).pixels_per_particle for variant in variants)
    lessons = [
        labelled_lesson(source, xy, config, finest)
        for source, xy in tqdm(labelled, "Reading", unit="file", disable=None)
    ]
    points = (point for variant in variants for point in learning_curve(lessons, variant))
    total = len(variants) * len(plan_learning_curve(len(lessons)))
    return list(tqdm(points, "Training", total, unit="model", disable=None))


def _table(rows: Sequence[dict[str, str | float | None]]) -> str:
    columns = [
        [HEADINGS.get(key, key.replace("_", " ")), *(_cell(row[key]) for row in rows)]
        for key in rows[0]
    ]
    padded = [
        [(cell.rjust if n else cell.ljust)(max(map(len, column))) for cell in column]
        for n, column in enumerate(columns)
    ]
    return "\n".join(map("  ".join, zip(*padded, strict=True)))


def _cell(value: str | float | None) -> str:
    return f"{value:.3f}" if isinstance(value, float) else "-" if value is None else str(value)
