"""Carries TCP connections across a sandbox's wall."""

import contextlib
import selectors
import socket
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

Dial = Callable[[], socket.socket]
"""Makes a new connection to a server. Raises OSError if it cannot."""


class Listener(ABC):
    """Joins each connection that `listener` accepts to the one that `connect` makes for it."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._open: set[socket.socket] = set()
        self._closing, self._closer = socket.socketpair()
        listener.setblocking(False)
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    @abstractmethod
    def connect(self, near: socket.socket) -> socket.socket:
        """Raises OSError if there is nothing to join `near` to."""

    def close(self) -> None:
        self._closer.close()
        self._acceptor.join()
        self._listener.close()
        self._closing.close()
        _shut(*self._open)

    def _accept(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._closing, selectors.EVENT_READ)
            while all(key.fileobj is self._listener for key, _ in selector.select()):
                with contextlib.suppress(OSError):
                    near = self._listener.accept()[0]
                    self._open.add(near)
                    threading.Thread(target=self._join, args=(near,), daemon=True).start()

    def _join(self, near: socket.socket) -> None:
        with near, contextlib.suppress(OSError), self.connect(near) as far:
            self._open.add(far)
            try:
                for end in (near, far):
                    end.setblocking(True)
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                outward = threading.Thread(target=_copy, args=(near, far), daemon=True)
                outward.start()
                _copy(far, near)
                outward.join()
            finally:
                self._open.discard(far)
        self._open.discard(near)


class TcpProxy(Listener):
    """Leads every connection to the server that `dial` reaches."""

    def __init__(self, listener: socket.socket, dial: Dial) -> None:
        self._dial = dial
        super().__init__(listener)

    def connect(self, near: socket.socket) -> socket.socket:
        return self._dial()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.recv(65536):
            target.sendall(chunk)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _shut(*connections: socket.socket) -> None:
    for connection in connections:
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
