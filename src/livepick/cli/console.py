"""`livepick console`: the web console for a daemon on another machine."""

import contextlib
import secrets
import signal
import socket
import threading
import webbrowser
from pathlib import Path

import click

from livepick.client import Client
from livepick.console.server import ConsoleServer
from livepick.errors import SetupError

ANSWER_SECONDS = 10


@click.command()
@click.argument("connection_file", type=click.Path(path_type=Path))
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    metavar="N",
    help="Port on 127.0.0.1 [default: a free one].",
)
@click.option("--no-browser", is_flag=True, help="Print the address without opening it.")
def command(connection_file: Path, port: int | None, no_browser: bool) -> None:
    """Watch and teach a daemon from this machine's browser."""
    with Client(connection_file, timeout=ANSWER_SECONDS) as client:
        client.status()  # a wrong address or a revoked key is best said here
    try:
        listener = socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        raise SetupError(f"cannot use port {port} ({error.strerror}); try another") from None
    token = secrets.token_urlsafe(24)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
    server = ConsoleServer(client.connection, listener, token)
    server.start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        click.echo(f"Console: {url}\nCtrl-C ends it; the daemon carries on.")
        if not no_browser:
            webbrowser.open(url)
        threading.Event().wait()
    server.stop()
