"""Choosing ports: the configured one or none; else the one of last time, the default, or any."""

import logging
import socket
from collections.abc import Callable

import zmq

from livepick.config.daemon import DaemonSettings
from livepick.errors import LivepickError

log = logging.getLogger(__name__)

DEFAULT_PORTS = {"events": 5561, "control": 5562, "metrics": 9561, "console": 8561}
EVERYWHERE = ("0.0.0.0", "*")


class Ports:
    def __init__(self, settings: DaemonSettings, earlier: dict[str, int]) -> None:
        self._settings, self._earlier = settings, earlier
        self.chosen: dict[str, int] = {}

    def bind_zmq(self, role: str, listener: "zmq.Socket[bytes]") -> None:
        def bind(port: int) -> int:
            listener.bind(f"tcp://{address}:{port or '*'}")
            return int(listener.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])

        address = _resolved(self._settings.bind)
        self._choose(role, address, bind)

    def listen(self, role: str, host: str) -> socket.socket:
        listeners: list[socket.socket] = []

        def bind(port: int) -> int:
            listeners.append(socket.create_server((address, port)))
            return int(listeners[0].getsockname()[1])

        address = _resolved(host)
        self._choose(role, address, bind)
        return listeners[0]

    def _choose(self, role: str, address: str, bind: Callable[[int], int]) -> None:
        configured, earlier = getattr(self._settings, f"{role}_port"), self._earlier.get(role)
        for port in [configured] if configured else [earlier or DEFAULT_PORTS[role], 0]:
            try:
                self.chosen[role] = bind(port)
            except (OSError, zmq.ZMQError) as error:
                if configured or not port:
                    cause = (error.strerror or "").partition(" (")[0]
                    raise LivepickError(f"{role}_port {address}:{port}: {cause}") from None
            else:
                break
        if earlier not in (None, self.chosen[role]):
            log.warning("The %s port moved from %d to %d", role, earlier, self.chosen[role])


def local_host(bound: str) -> str:
    """How this machine reaches a socket that is bound to that address."""
    return "127.0.0.1" if bound in EVERYWHERE else bound


def remote_host(bound: str) -> str:
    return socket.gethostname() if bound in EVERYWHERE else bound


def _resolved(host: str) -> str:
    try:
        return EVERYWHERE[0] if host in EVERYWHERE else socket.gethostbyname(host)
    except (OSError, UnicodeError):
        raise LivepickError(f"cannot listen on {host}: not an IPv4 address or known name") from None
