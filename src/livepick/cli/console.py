"""`livepick console`: the web console for a daemon on another machine."""

import contextlib
import hmac
import os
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
DEFAULT_PORT = 8562


@click.command()
@click.argument("connection_file", type=click.Path(path_type=Path))
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    metavar="N",
    help=f"Port on 127.0.0.1 [default: {DEFAULT_PORT}, or a free one].",
)
@click.option("--no-browser", is_flag=True, help="Print the address without opening it.")
def command(connection_file: Path, port: int | None, no_browser: bool) -> None:
    """Watch and teach a daemon from this machine's browser."""
    with Client(connection_file, timeout=ANSWER_SECONDS) as client:
        client.status()  # a wrong address or a revoked key is best said here
    listener = _listen(port)
    # The same address on every run lets an open page reconnect and send what it still holds.
    token = hmac.digest(client.connection.secret_key.encode(), b"console", "sha256")[:20].hex()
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


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port or DEFAULT_PORT))
    except OSError as error:
        if port:
            raise SetupError(f"cannot use port {port}: {os.strerror(error.errno or 0)}") from None
        return socket.create_server(("127.0.0.1", 0))
