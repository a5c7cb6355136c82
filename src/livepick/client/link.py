"""The client's end of the two sockets: encryption, retries and time-outs."""

import json
import math
import time
import uuid
from pathlib import Path
from typing import Any

import zmq
from pydantic import ValidationError

from livepick.errors import InputError, NoAnswerError, RefusedError
from livepick.protocol.base import VERSION
from livepick.protocol.replies import Connection
from livepick.protocol.requests import Request

# A lost connection takes unanswered requests with it; a refused key will never be answered.
WATCHED = zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_AUTH


def read_connection(path: Path) -> Connection:
    """From a connection file, or from the OUT that holds one."""
    file = path / "connection.json" if path.is_dir() else path
    try:
        return Connection.model_validate_json(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"{file}: no such file; `livepick watch` writes it on start") from None
    except (ValidationError, UnicodeDecodeError):
        raise InputError(f"{file}: is not a livepick connection file") from None


class Link:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._control: tuple[zmq.Socket[bytes], zmq.Socket[bytes]] | None = None

    def close(self) -> None:
        self._context.destroy(linger=0)

    def subscribe(self) -> "zmq.Socket[bytes]":
        socket = self._socket(zmq.SUB)
        socket.subscribe(b"")
        socket.connect(self.connection.events)
        return socket

    def ask(self, request: Request, timeout: float | None) -> dict[str, Any]:
        """Send a request, again after each lost connection, until its reply comes."""
        request_id = uuid.uuid4().hex
        envelope = {"v": VERSION, "id": request_id, "command": request.command}
        payload = json.dumps(envelope | request.model_dump(exclude_unset=True)).encode()
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while (reply := self._exchange(payload, request_id, deadline)) is None:
            self._disconnect()
            if time.monotonic() >= deadline:
                raise NoAnswerError(
                    f"no answer from {self.connection.control} within {timeout:g} s; "
                    "is the daemon running?"
                )
            time.sleep(0.05)
        if not reply["ok"]:
            raise RefusedError(reply["error"]["code"], reply["error"]["message"])
        result: dict[str, Any] = reply["result"]
        return result

    def _exchange(self, payload: bytes, request_id: str, deadline: float) -> dict[str, Any] | None:
        """The reply, or None if the connection was lost or time ran out."""
        socket, monitor = self._control = self._control or self._connect()
        poller = zmq.Poller()
        poller.register(socket, zmq.POLLIN)
        poller.register(monitor, zmq.POLLIN)
        if not monitor.poll(0):
            socket.send(payload)
        while (left := deadline - time.monotonic()) > 0:
            ready = dict(poller.poll(math.ceil(min(left, 60) * 1000)))
            if socket in ready:
                reply: dict[str, Any] = json.loads(socket.recv())
                if reply["id"] in (request_id, None):  # None: too large to have been read
                    return reply
            elif monitor in ready:
                event = int.from_bytes(monitor.recv_multipart()[0][:2], "little")
                if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                    self._disconnect()
                    raise RefusedError("forbidden", "this key is not invited, or was revoked")
                break
        return None

    def _connect(self) -> "tuple[zmq.Socket[bytes], zmq.Socket[bytes]]":
        socket = self._socket(zmq.DEALER)
        monitor = socket.get_monitor_socket(WATCHED, f"inproc://{uuid.uuid4().hex}")
        socket.connect(self.connection.control)
        return socket, monitor

    def _disconnect(self) -> None:
        if self._control:
            socket, monitor = self._control
            socket.disable_monitor()
            socket.close()
            monitor.close(linger=0)
            self._control = None

    def _socket(self, kind: int) -> "zmq.Socket[bytes]":
        socket = self._context.socket(kind)
        socket.linger = 0
        socket.curve_serverkey = self.connection.server_key.encode()
        socket.curve_publickey = self.connection.public_key.encode()
        socket.curve_secretkey = self.connection.secret_key.encode()
        socket.heartbeat_ivl = 2_000  # reveals a cut link, which TCP alone would not for hours
        socket.heartbeat_timeout = 8_000
        socket.connect_timeout = 2_000
        socket.handshake_ivl = 5_000
        return socket
