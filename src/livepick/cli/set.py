from pathlib import Path

import click

from livepick.cli.remote import connect, daemon_argument


@click.command("set")
@daemon_argument
@click.option("--threshold", type=float, help="Lowest score that counts as a pick, 0 to 1.")
@click.option("--auto-threshold", is_flag=True, help="Leave the threshold to the model.")
@click.option("--diameter-px", type=float, help="Particle diameter in pixels.")
@click.option("--diameter", type=float, help="Particle diameter in Å.")
def command(
    daemon: Path,
    threshold: float | None,
    auto_threshold: bool,
    diameter_px: float | None,
    diameter: float | None,
) -> None:
    """Change a running daemon's threshold or diameter. Corrections are kept."""
    new_diameter = (diameter_px, diameter) != (None, None)
    if not (new_diameter or auto_threshold or threshold is not None):
        raise click.UsageError("nothing to set")
    with connect(daemon) as client:
        if new_diameter:
            status = client.set_diameter(diameter_px, diameter)
        if auto_threshold or threshold is not None:
            status = client.set_threshold(threshold)
    click.echo(f"Set; {status.stale} results are being brought up to date")
