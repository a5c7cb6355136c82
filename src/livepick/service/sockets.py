"""The two ZeroMQ sockets: events out, requests in. Both admit invited keys only."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import zmq
import zmq.asyncio
from zmq.auth.asyncio import AsyncioAuthenticator

from livepick.errors import LivepickError, RefusedError
from livepick.protocol import envelope
from livepick.protocol.base import DROP_REQUEST_BYTES, Message
from livepick.protocol.events import Event
from livepick.protocol.requests import Request
from livepick.service.access import Caller, GuestList, Keys
from livepick.service.ledger.database import STORAGE_ERRORS
from livepick.service.ports import Ports

log = logging.getLogger(__name__)

Handler = Callable[[Request, Caller], Awaitable[Message]]
DOMAIN = "livepick"
MAX_UNANSWERED = 1000  # per connection
AT_A_TIME = 8  # of those; the rest wait, so that one busy client cannot crowd out the others
REBIND_ATTEMPTS = 100


class Sockets:
    def __init__(self, keys: Keys, guests: GuestList, ports: Ports) -> None:
        self._keys, self._guests = keys, guests
        self._context = zmq.asyncio.Context()
        self._authenticator = AsyncioAuthenticator(self._context)
        self._authenticator.start()
        self._authenticator.configure_curve_callback(DOMAIN, guests)
        self._events, self._control = self._socket(zmq.PUB), self._socket(zmq.ROUTER)
        self._control.rcvhwm = 16  # of messages that may each be large
        self._unanswered: Counter[bytes] = Counter()
        self._turns: dict[bytes, asyncio.Semaphore] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        try:
            ports.bind_zmq("events", self._events)
            ports.bind_zmq("control", self._control)
        except LivepickError:
            self.close()
            raise
        self._events_endpoint = self._events.getsockopt_string(zmq.LAST_ENDPOINT)

    def publish(self, event: Event, text: str) -> None:
        self._events.send(text.encode(), zmq.DONTWAIT)

    async def drop_subscribers(self) -> None:
        """Keys are checked only at the handshake. Invited ones return, and replay the gap."""
        self._events.close()
        self._events = socket = self._socket(zmq.PUB)
        for _ in range(REBIND_ATTEMPTS):
            await asyncio.sleep(0.02)  # the old socket lets go of its port in the background
            with suppress(zmq.ZMQError):
                if socket.closed or socket.bind(self._events_endpoint):
                    return
        raise RefusedError("failed", f"cannot listen on {self._events_endpoint} again; restart")

    async def serve(self, handle: Handler) -> None:
        while True:
            frames = await self._control.recv_multipart(copy=False)
            peer = frames[0].bytes
            self._unanswered[peer] += 1
            task = asyncio.create_task(self._answer(peer, frames[1:], handle))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            await asyncio.sleep(0)  # a flood never leaves `recv` waiting, so yield here

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._authenticator.stop()
        self._context.destroy(linger=200)

    async def _answer(self, peer: bytes, frames: list[zmq.Frame], handle: Handler) -> None:
        delimiter = [b""] if len(frames) > 1 and not len(frames[0]) else []  # as REQ sockets send
        key, request_id = str(frames[-1].get("User-Id")), None
        try:
            if len(frames) > len(delimiter) + 1:
                raise RefusedError("invalid", "a request is one frame")
            request_id, fields = envelope.open_envelope(frames[-1].buffer)
            if self._unanswered[peer] > MAX_UNANSWERED:
                raise RefusedError("busy", f"more than {MAX_UNANSWERED} requests are unanswered")
            request = envelope.parse_request(fields)
            async with self._turns.setdefault(peer, asyncio.Semaphore(AT_A_TIME)):
                result = await handle(request, self._admitted(key, request))
            self._admitted(key, request)  # it may have been revoked while it waited
            reply = envelope.success(request_id, result)
        except Exception as error:
            reply = envelope.refusal(request_id, _as_refusal(error))
        self._unanswered[peer] -= 1
        if not self._unanswered[peer]:
            del self._unanswered[peer]
            self._turns.pop(peer, None)
        await self._control.send_multipart([peer, *delimiter, reply])

    def _admitted(self, key: str, request: Request) -> Caller:
        caller = self._guests.caller(key)
        if caller is None:
            raise RefusedError("forbidden", "this key was revoked")
        if not caller.may(request.access):
            who = "OUT/connection.json" if request.access == "owner" else "a key that may write"
            raise RefusedError("forbidden", f"`{request.command}` needs {who}")
        return caller

    def _socket(self, kind: int) -> Any:
        socket = self._context.socket(kind)
        socket.linger = 0
        socket.curve_secretkey = self._keys.server_secret.encode()
        socket.curve_server = True
        socket.zap_domain = DOMAIN.encode()
        socket.maxmsgsize = DROP_REQUEST_BYTES if kind == zmq.ROUTER else 4096
        socket.tcp_keepalive = 1  # frees the queues of peers that vanished
        return socket


def _as_refusal(error: Exception) -> RefusedError:
    if isinstance(error, RefusedError):
        return error
    if isinstance(error, LivepickError):
        return RefusedError("failed", str(error))
    if isinstance(error, STORAGE_ERRORS):
        return RefusedError("storage", f"nothing was stored: {error}")
    log.error("A request failed", exc_info=error)
    return RefusedError("failed", f"unexpected {type(error).__name__}: {error}")
