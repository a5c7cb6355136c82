"""`livepick export`: our picks on the sums of another program's motion correction."""

from itertools import islice
from pathlib import Path

import click
from tqdm import tqdm

from livepick.errors import InputError

DIRECTIONS = {"auto": None, "same": False, "flipped": True}
SHOWN_CAUSES = 5


@click.command()
@click.argument("source", metavar="OUT", type=click.Path(path_type=Path))
@click.option(
    "--onto",
    required=True,
    type=click.Path(path_type=Path),
    metavar="STAR",
    help="Their list of micrographs, such as corrected_micrographs.star.",
)
@click.option(
    "--out",
    "target",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the coordinates go [default: OUT/export].",
)
@click.option(
    "--y-direction",
    type=click.Choice(list(DIRECTIONS)),
    default="auto",
    show_default=True,
    help="How their rows run against ours; auto compares each pair of images.",
)
def command(source: Path, onto: Path, target: Path | None, y_direction: str) -> None:
    """Put the picks of OUT, or of a snapshot, onto your own motion-corrected micrographs."""
    from livepick.formats.relion_star import AUTOPICK_STAR
    from livepick.jobs.export import UNMATCHED, export_picks

    target = target or source / "export"
    export = export_picks(
        source,
        onto,
        target,
        DIRECTIONS[y_direction],
        lambda names: tqdm(names, unit="micrograph", disable=None, leave=False),
    )
    for name, cause in islice(export.unmatched.items(), SHOWN_CAUSES):
        click.echo(f"Unmatched: {name}: {cause}", err=True)
    if export.unmatched or export.unused:
        click.echo(
            f"{len(export.unmatched)} of their micrographs and {len(export.unused)} of ours "
            f"are unmatched; all are listed in {target / UNMATCHED}",
            err=True,
        )
    if not export.placements:
        raise InputError(f"{onto}: none of its micrographs could be given picks")
    for (binning, flipped), count in export.placements.most_common():
        direction = "y flipped" if flipped else "same y direction"
        click.echo(f"{count} micrographs: pixels {binning:g}× the size of ours, {direction}")
    click.echo(f"Wrote {export.picks} picks, listed in {target / AUTOPICK_STAR}")
