from pathlib import Path

import click


@click.command("report")
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--to",
    "target",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write [default: OUT/report.html].",
)
def command(out: Path, target: Path | None) -> None:
    """Sum up the OUT of `watch` in one HTML file, with plots and sample overlays.

    Works whether or not the daemon runs.
    """
    from livepick.service.report import write_report

    target = target or out / "report.html"
    write_report(out.absolute(), target)
    click.echo(target)
