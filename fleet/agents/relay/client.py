"""The agent's end of one connection to the relay."""

import contextlib
import json
import select
import socket
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler

REQUEST_BYTES = 64 * 1024 * 1024

_NOT_PASSED = frozenset(
    (
        *("connection", "keep-alive", "transfer-encoding", "upgrade", "te", "expect", "host"),
        *("content-length", "accept-encoding", "proxy-authorization", "set-cookie"),
    )
)


def end_to_end(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Those that are about the message, and not about one connection."""
    return {
        name.lower(): value
        for name, value in headers
        if name.lower() not in _NOT_PASSED and value.isascii() and value.isprintable()
    }


class Client(BaseHTTPRequestHandler):
    """Every answer is chunked, so that the agent can tell one that was cut from a whole one."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    begun = False

    def log_message(self, format: str, *args: object) -> None:
        pass

    @property
    def gone(self) -> bool:
        """It has sent all of its request, so there is more to read only once it has hung up."""
        poll = select.poll()
        poll.register(self.connection, select.POLLIN)
        return bool(poll.poll(0))

    def read_body(self) -> bytes:
        """Raises ValueError if it is malformed or over REQUEST_BYTES."""
        body = bytearray()

        def read(size: int) -> None:
            if not 0 <= size <= REQUEST_BYTES - len(body):
                raise ValueError(f"A request may hold {REQUEST_BYTES // 2**20} MB at most.")
            body.extend(self.rfile.read(size))

        if self.headers.get("transfer-encoding", "").lower() == "chunked":
            while size := int(self.rfile.readline(1024).partition(b";")[0], 16):
                read(size)
                self.rfile.readline(2)
            self.rfile.readline(2)
        else:
            read(int(self.headers.get("content-length", 0)))
        return bytes(body)

    def begin(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        self.begun = True
        self.send_response_only(status)
        for name, value in end_to_end(headers).items():
            if name != "content-encoding":  # The body has been decoded.
                self.send_header(name, value)
        self.send_header("transfer-encoding", "chunked")
        self.send_header("connection", "close")
        self.end_headers()

    def send(self, chunk: bytes) -> None:
        if chunk:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    def end(self) -> None:
        self.wfile.write(b"0\r\n\r\n")

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def refuse(self, status: int, message: str) -> None:
        """An error in a shape that the clients of all three vendors can read."""
        error = {"type": "fleet_relay_error", "code": status, "message": message}
        self.begin(status, [("content-type", "application/json"), ("x-should-retry", "false")])
        self.send(json.dumps({"type": "error", "error": error}).encode())
        self.end()
