from pathlib import Path

import click

from livepick.cli.remote import connect, daemon_argument
from livepick.protocol.base import Box, Disc, Point
from livepick.protocol.nuclei import NucleiResult, Voxel
from livepick.protocol.picks import PicksResult

existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("correct")
@click.argument("name")
@daemon_argument
@click.option("--add", type=(float, float), multiple=True, metavar="X Y", help="A missed particle.")
@click.option("--remove", type=(float, float), multiple=True, metavar="X Y", help="A wrong pick.")
@click.option("--add-from", type=existing_file, help="A coordinate file of missed particles.")
@click.option("--remove-from", type=existing_file, help="A coordinate file of wrong picks.")
@click.option(
    "--coords", type=existing_file, help="A coordinate file of all the particles there are."
)
@click.option(
    "--reviewed", type=float, nargs=4, metavar="X0 Y0 X1 Y1", help="Mark this box as reviewed."
)
@click.option("--reviewed-all", is_flag=True, help="Mark the whole image as reviewed.")
@click.option(
    "--junk", type=float, nargs=3, multiple=True, metavar="X Y RADIUS", help="Paint out a disc."
)
@click.option(
    "--add-nucleus", type=float, nargs=3, multiple=True, metavar="Z Y X", help="A missed nucleus."
)
@click.option(
    "--remove-nucleus", type=float, nargs=3, multiple=True, metavar="Z Y X", help="A false one."
)
@click.option(
    "--resize-nucleus",
    type=float,
    nargs=4,
    multiple=True,
    metavar="Z Y X FACTOR",
    help="Grow or shrink one.",
)
@click.option("--volume", type=int, default=0, help="Time point or series of a stack, from 0.")
@click.option("--author", help="Who corrected [default: the key's name].")
@click.option("--undo", is_flag=True, help="Instead, undo the file's latest correction.")
def command(
    name: str,
    daemon: Path,
    add: tuple[Point, ...],
    remove: tuple[Point, ...],
    add_from: Path | None,
    remove_from: Path | None,
    coords: Path | None,
    reviewed: Box | None,
    reviewed_all: bool,
    junk: tuple[Disc, ...],
    add_nucleus: tuple[Voxel, ...],
    remove_nucleus: tuple[Voxel, ...],
    resize_nucleus: tuple[tuple[float, ...], ...],
    volume: int,
    author: str | None,
    undo: bool,
) -> None:
    """Correct the result of the file NAME, such as a/b/x.mrc. Most options may be repeated."""
    with connect(daemon) as client:
        shown = client.result(name)
        if undo:
            latest = next((c for c in client.corrections(name, 5000) if not c.undone), None)
            if latest is None:
                raise click.ClickException(f"{name} has no correction to undo")
            click.echo(f"Undid correction {client.undo(latest.correction_id).correction_id}")
            return
        on_nuclei = add_nucleus, remove_nucleus, resize_nucleus
        on_picks = add, remove, add_from, remove_from, coords, reviewed, reviewed_all, junk
        if any(on_picks if isinstance(shown, NucleiResult) else on_nuclei):
            raise click.ClickException(
                f"{name} has {shown.kind}; some options do not apply to those"
            )
        if isinstance(shown, NucleiResult):
            receipt = client.correct_nuclei(shown, *on_nuclei, volume, author)
        else:
            missed, wrong = _differences(shown, _points(coords, name)) if coords else ([], [])
            receipt = client.correct(
                shown,
                add=[*add, *_points(add_from, name), *missed],
                remove=[*remove, *_points(remove_from, name), *wrong],
                reviewed=reviewed_all or reviewed or bool(coords),
                junk=junk,
                author=author,
            )
    click.echo(
        f"Stored correction {receipt.correction_id}; {name} is at revision {receipt.revision}"
    )


def _points(path: Path | None, name: str) -> list[Point]:
    if path is None:
        return []
    from livepick.formats.coordinates import read_coordinates

    return [(x, y) for x, y in read_coordinates(path, Path(name).stem).xy.tolist()]


def _differences(shown: PicksResult, particles: list[Point]) -> tuple[list[Point], list[Point]]:
    """The particles that no pick is well centred on, and the picks that are on none."""
    from livepick.picking.marks import rows
    from livepick.picking.scoring import match

    picks = [(pick.x, pick.y) for pick in shown.picks]
    right, found = match(rows(picks), rows(particles), shown.diameter_px / 4)
    missed = [point for point, is_found in zip(particles, found, strict=True) if not is_found]
    return missed, [point for point, is_right in zip(picks, right, strict=True) if not is_right]
