import asyncio
import itertools
import tempfile
import webbrowser
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click

from livepick.cli.serving import serve
from livepick.client import Client
from livepick.config.loading import load_config
from livepick.errors import LivepickError
from livepick.protocol.replies import Connection

SECONDS_PER_EXPOSURE = 5
FIRST_BURST = 3
MAX_EXPOSURES = 200


@click.command("demo")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where results go [default: a temporary folder].",
)
@click.option("--count", type=click.IntRange(1), help="Exit once this many micrographs are picked.")
@click.option("--no-browser", is_flag=True, help="Do not open the console.")
def command(out: Path | None, count: int | None, no_browser: bool) -> None:
    """Run a real daemon beside a simulated microscope."""
    from livepick.simulate.microscope import DIAMETER_PX

    with ExitStack() as stack:
        out = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="livepick-demo-")))
        folder = out / "microscope"
        if (out / "ledger.sqlite").exists() and not folder.is_dir():
            raise LivepickError(f"{out}: holds a real sample; choose another --out")
        folder.mkdir(parents=True, exist_ok=True)
        config = load_config(flags={"folder": folder, "out": out, "diameter_px": DIAMETER_PX})
        serve(config, partial(_collect, folder, count, not no_browser))


async def _collect(folder: Path, count: int | None, browser: bool, connection: Connection) -> None:
    from livepick.simulate.microscope import expose

    click.echo(f"Open {connection.console_url}" + ("" if count else "  (Ctrl-C stops the demo)"))
    if not count:
        click.echo("The hollow rings are an impurity. Press T there and teach it to leave them.")
    if browser and connection.console_url:
        await asyncio.to_thread(webbrowser.open, connection.console_url)
    earlier = len(list(folder.glob("*.mrc")))
    for number in itertools.islice(itertools.count(1), earlier, count or MAX_EXPOSURES):
        await asyncio.to_thread(expose, folder, number)
        if not count and number >= FIRST_BURST:
            await asyncio.sleep(SECONDS_PER_EXPOSURE)
    if not count:
        await asyncio.Event().wait()
    with Client(connection) as client:
        while (status := await asyncio.to_thread(client.status)).done < (count or 0):
            if status.failed:
                raise LivepickError("a simulated micrograph failed; see the log above")
            await asyncio.sleep(0.05)
