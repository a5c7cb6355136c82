"""Runs the console's web server in background threads."""

import contextlib
import socket
import threading

from livepick.console.handler import ConsoleHandler
from livepick.protocol.replies import Connection


class ConsoleServer:
    """Serves the page on `listener` to browsers that know `token`, as a client of one daemon."""

    def __init__(self, connection: Connection, listener: socket.socket, token: str) -> None:
        self.connection = connection
        self.token = token
        self._listener = listener
        self._browsers: set[socket.socket] = set()
        self._stopping = threading.Event()
        self._acceptor = threading.Thread(target=self._accept, name="console", daemon=True)

    def start(self) -> None:
        self._listener.setblocking(True)
        self._acceptor.start()

    def stop(self) -> None:
        """Hang up on every browser and close the listener."""
        self._stopping.set()
        if self._acceptor.is_alive():
            # Closing a socket does not wake `accept` on every system; a visitor does.
            with contextlib.suppress(OSError):
                socket.create_connection(self._listener.getsockname()[:2], timeout=1).close()
            self._acceptor.join(timeout=2)
        self._listener.close()
        for browser in self._browsers.copy():
            with contextlib.suppress(OSError):
                browser.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while not self._stopping.is_set():
            try:
                browser, _ = self._listener.accept()
            except OSError:  # out of descriptors, or a visitor that left at once
                self._stopping.wait(0.1)
                continue
            self._browsers.add(browser)
            threading.Thread(target=self._serve, args=(browser,), daemon=True).start()

    def _serve(self, browser: socket.socket) -> None:
        with browser, contextlib.suppress(OSError):  # browsers hang up whenever they like
            ConsoleHandler(browser, self.connection, self.token)
        self._browsers.discard(browser)
