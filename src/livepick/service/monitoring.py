"""Serves /metrics, /healthz and /readyz, and reports to systemd."""

import asyncio
import os
import socket
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from livepick.service.overview import Overview

ANSWER_SECONDS = 5
TEXT = "text/plain; version=0.0.4; charset=utf-8"


class MonitoringServer(ThreadingHTTPServer):
    """Asks the daemon's event loop for each answer, so a hung daemon shows as a bad one."""

    def __init__(self, listener: socket.socket, overview: Overview) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self._overview, self._loop = overview, asyncio.get_running_loop()
        self._loop.add_reader(listener, self._accept)

    def close(self) -> None:
        self._loop.remove_reader(self.socket)
        self.socket.close()

    def answer(self, path: str) -> tuple[HTTPStatus, bytes]:
        try:
            page = asyncio.run_coroutine_threadsafe(self._page(path), self._loop)
            return page.result(ANSWER_SECONDS)
        except TimeoutError:
            return HTTPStatus.SERVICE_UNAVAILABLE, b"the daemon does not respond\n"

    async def _page(self, path: str) -> tuple[HTTPStatus, bytes]:
        if path == "/metrics":
            return HTTPStatus.OK, self._overview.metrics_page()
        if path not in ("/healthz", "/readyz"):
            return HTTPStatus.NOT_FOUND, b"try /metrics, /healthz or /readyz\n"
        check = self._overview.problem if path == "/healthz" else self._overview.why_not_ready
        if check():  # the cause may name a file, and this port asks for no key
            return HTTPStatus.SERVICE_UNAVAILABLE, b"not ok; `livepick status` says why\n"
        return HTTPStatus.OK, b"ok\n"

    def _accept(self) -> None:
        with suppress(OSError):
            self.process_request(*self.get_request())


class _Handler(BaseHTTPRequestHandler):
    server: MonitoringServer
    timeout = 10

    def do_GET(self) -> None:
        status, body = self.server.answer(self.path.partition("?")[0])
        self.send_response(status)
        self.send_header("Content-Type", TEXT)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Scrapes are routine."""


def notify_systemd(state: str) -> None:
    """The sd_notify protocol: one datagram, if systemd asked for it."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifier:
            notifier.setblocking(False)
            notifier.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)
