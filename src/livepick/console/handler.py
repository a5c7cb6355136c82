"""Answers one browser connection: the page, its files, commands and events.

The token travels in the path of everything that the page loads. A cookie would not do: browsers
send it to every port of a host, so other daemons and other users' servers would get it.
"""

import base64
import functools
import hmac
import json
import re
import socket
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote

from pydantic import ValidationError

from livepick.client import Client
from livepick.errors import LivepickError, NoAnswerError, RefusedError
from livepick.protocol.base import MAX_REQUEST_BYTES, describe_invalid
from livepick.protocol.replies import Connection
from livepick.protocol.requests import REQUESTS

STATIC = Path(__file__).with_name("static")
CONTENT_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)  # any tunnel
SAFETY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
QUICK_SECONDS = 4  # for status and events, whose silence means that the daemon is gone
SLOW_SECONDS = 120  # for commands that may wait for a worker
KEEP_ALIVE_SECONDS = 15
PASSING_REFUSALS = ("busy", "storage")  # the page keeps its correction and tries again


class ConsoleHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 60

    def __init__(self, browser: socket.socket, daemon: Connection, token: str) -> None:
        self._daemon = daemon
        self._token = token
        self._client: Client | None = None
        super().__init__(browser, browser.getpeername(), None)  # type: ignore[arg-type]

    @property
    def client(self) -> Client:
        self._client = self._client or Client(self._daemon, timeout=QUICK_SECONDS)
        return self._client

    def finish(self) -> None:
        if self._client:
            self._client.close()
        super().finish()

    def log_message(self, format: str, *args: Any) -> None:
        """Silent, because every path holds the token."""

    def do_GET(self) -> None:
        route = self._admit()
        if route == "":
            page = (STATIC / "index.html").read_text(encoding="utf-8")
            page = page.replace("$TOKEN", quote(self._token, safe=""))
            self._reply(HTTPStatus.OK, "text/html; charset=utf-8", page.encode())
        elif route is None:
            return
        elif since := re.fullmatch(r"events/([0-9]{1,18})", route):
            self._stream_events(int(since[1]))
        elif asset := _assets().get(route):
            self._reply(HTTPStatus.OK, CONTENT_TYPES[asset.suffix], asset.read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if (route := self._admit()) is None:
            return
        kind = REQUESTS.get(route.removeprefix("api/"))
        length = self.headers.get("Content-Length", "")
        if kind is None or kind.access == "owner":
            self._refuse(HTTPStatus.NOT_FOUND, "The console has no such command.")
        elif not re.fullmatch("[0-9]{1,18}", length):
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "The request does not state its length.")
        elif int(length) > MAX_REQUEST_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is too large.")
        else:
            self._relay(kind.command, self.rfile.read(int(length)))

    def _admit(self) -> str | None:
        """The path below the token; None if the request has been refused."""
        host = self.headers.get("Host", "")
        own_origin = f"http://{host}"
        path, _, query = self.path.partition("?")
        token, _, route = path.removeprefix("/").partition("/")
        token = unquote(token) or parse_qs(query).get("token", [""])[0]
        if not LOOPBACK_HOST.fullmatch(host):
            problem = "The console answers only as 127.0.0.1 or localhost. Use an SSH tunnel."
        elif self.headers.get("Origin", own_origin) != own_origin:
            problem = "The console answers only its own page."
        elif not hmac.compare_digest(token.encode(), self._token.encode()):
            problem = "Open the whole address that livepick printed, with its ?token=..."
        else:
            return route
        self._refuse(HTTPStatus.FORBIDDEN, problem)
        return None

    def _relay(self, command: str, body: bytes) -> None:
        try:
            request = REQUESTS[command].model_validate_json(body)
            result = self.client.send(request, None if command == "status" else SLOW_SECONDS)
        except ValidationError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, describe_invalid(error))
        except RefusedError as error:
            passing = error.code in PASSING_REFUSALS
            status = HTTPStatus.SERVICE_UNAVAILABLE if passing else HTTPStatus.CONFLICT
            self._refuse(status, error.message)
        except NoAnswerError as error:
            self._refuse(HTTPStatus.GATEWAY_TIMEOUT, str(error))
        else:
            if command == "preview":
                self._reply(HTTPStatus.OK, "image/jpeg", base64.b64decode(result["jpeg_base64"]))
            else:
                self._reply(HTTPStatus.OK, "application/json", json.dumps(result).encode())

    def _stream_events(self, since: int) -> None:
        """Server-sent events, until the browser or the daemon leaves. The page reconnects."""
        self.close_connection = True
        self._begin(HTTPStatus.OK, {"Content-Type": "text/event-stream"})
        try:
            while True:
                self.wfile.write(b":\n\n")  # fails once the page is closed
                for event in self.client.events(since, timeout=KEEP_ALIVE_SECONDS):
                    self.wfile.write(f"data: {event.model_dump_json()}\n\n".encode())
                    since = event.seq
        except LivepickError:
            return

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self.close_connection = True  # the request's body may be unread
        self._reply(status, "text/plain; charset=utf-8", message.encode(errors="replace"))

    def _reply(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
        self._begin(status, {"Content-Type": content_type, "Content-Length": str(len(body))})
        self.wfile.write(body)

    def _begin(self, status: HTTPStatus, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (SAFETY_HEADERS | headers).items():
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()


@functools.cache
def _assets() -> dict[str, Path]:
    files = (file for file in STATIC.rglob("*") if file.suffix in CONTENT_TYPES)
    return {file.relative_to(STATIC).as_posix(): file for file in files}
