"""The three ways to hold a process so that nothing outlives it, or the worker."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from fleet.domain.failure import EnvironmentBlocked
from fleet.sandbox.activity import descendants
from fleet.sandbox.tcp_proxy import Listener

_PATIENCE_S = 10

Serve = Callable[[socket.socket], Listener]
"""Starts to answer on a socket that listens inside a sandbox."""


def _script(name: str) -> list[str]:
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name(name))]


class ProcessTree:
    """Holds a process by a pipe, whose closing tells a small guard to end it."""

    variables: Mapping[str, str] = {}
    """What the process must find in its environment, whatever its command says."""

    def __init__(self) -> None:
        theirs, self._ours = os.pipe()
        self.prefix: list[str] = []
        self.passed = [theirs]

    def started(self) -> None:
        while self.passed:
            os.close(self.passed.pop())

    def abandon(self) -> None:
        self.started()
        os.close(self._ours)

    def end(self, process: subprocess.Popen[bytes]) -> None:
        """Return once the process and all that it started are gone."""
        self.abandon()
        try:
            process.wait(_PATIENCE_S)
        except subprocess.TimeoutExpired:
            for survivor in descendants(process.pid):
                with contextlib.suppress(psutil.Error):
                    survivor.kill()
            process.kill()
            process.wait()

    def exit_code(self, code: int, output: str) -> int:
        return code

    def dial(self, pid: int, port: int) -> socket.socket:
        """Connect to what the process serves: at `port`, or wherever it chose to listen."""
        listeners = []
        for process in descendants(pid):
            with contextlib.suppress(psutil.Error):
                sockets = process.net_connections("tcp")
                listeners += [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]
        if not listeners:
            raise ConnectionRefusedError("nothing listens")
        host, chosen = min(listeners, key=lambda address: (address[1] != port, address[1]))
        return socket.create_connection(
            ("::1" if ":" in host else "127.0.0.1", chosen), _PATIENCE_S
        )


class ProcessGroup(ProcessTree):
    """For trusted programs. SIGTERM, because git removes its lock files when it gets one."""

    def __init__(self) -> None:
        super().__init__()
        guard = f"{{ read _ </dev/fd/{self.passed[0]}; kill -TERM 0; }} >/dev/null 2>&1"
        self.prefix = ["/bin/sh", "-c", f'( {guard} & ); "$@"; exit', "sh"]


class Subreaper(ProcessTree):
    """For untrusted programs where there is no sandbox."""

    def __init__(self) -> None:
        super().__init__()
        self.prefix = [*_script("subreaper.py"), str(self.passed[0])]


class PidNamespace(ProcessTree):
    """A PID namespace, which ends with its first process, which ends with the spawning thread."""

    def __init__(
        self, argv: Sequence[str], forward: Mapping[int, Serve], served: int | None
    ) -> None:
        self._ours, theirs = os.pipe()
        self.prefix = [*argv, "--json-status-fd", str(theirs), "--"]
        self.passed = [theirs]
        self._status = b""
        self._forward = dict(forward)
        self._proxies: list[Listener] = []
        self._channel: socket.socket | None = None
        self._turn = threading.Lock()
        if forward or served:
            self._channel, inner = socket.socketpair()
            self._channel.settimeout(6 * _PATIENCE_S)
            self.passed.append(inner.detach())
            ports = ",".join(map(str, forward))
            self.prefix += [
                *_script("port_forwarder.py"),
                str(self.passed[1]),
                str(served or 0),
                ports,
            ]

    def started(self) -> None:
        super().started()
        with contextlib.suppress(OSError):
            for port in list(self._forward):
                serve = self._forward.pop(port)
                self._proxies += map(serve, self._receive())

    def abandon(self) -> None:
        super().abandon()
        for proxy in self._proxies:
            proxy.close()
        if self._channel:
            self._channel.close()

    def end(self, process: subprocess.Popen[bytes]) -> None:
        # The first line comes as soon as there is a namespace. A bwrap killed before the namespace
        # is set up does not take it along, so it is ended by its own id.
        self._status = os.read(self._ours, 4096)
        first = re.search(rb'"child-pid": (\d+)', self._status)
        with contextlib.suppress(psutil.Error, ProcessLookupError):
            if first:
                init = psutil.Process(int(first[1]))
                if process.poll() is None:
                    os.kill(init.pid, signal.SIGKILL)
                deadline = time.monotonic() + _PATIENCE_S
                while init.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.001)
        process.kill()
        super().end(process)

    def exit_code(self, code: int, output: str) -> int:
        if code != 1 or b'"exit-code"' in self._status:
            return code
        if "bwrap: execvp" in output:
            return 127
        raise EnvironmentBlocked("sandbox_failed", f"The sandbox did not start: {output.strip()}")

    def dial(self, pid: int, port: int) -> socket.socket:
        if self._channel is None:
            return super().dial(pid, port)
        with self._turn:
            self._channel.send(b"?")
            return self._receive()[0]

    def _receive(self) -> list[socket.socket]:
        assert self._channel
        _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 2)
        if not descriptors:
            raise ConnectionRefusedError("nothing listens")
        return [socket.socket(fileno=descriptor) for descriptor in descriptors]
