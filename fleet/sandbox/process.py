"""One supervised process: its output, its time limits and its end."""

import json
import os
import selectors
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

import psutil

from fleet.sandbox.activity import Activity, Usage, descendants
from fleet.sandbox.clock import awake
from fleet.sandbox.network import Network
from fleet.sandbox.output import Lines, Output
from fleet.sandbox.process_tree import ProcessTree
from fleet.sandbox.tcp_proxy import Dial

EndReason = Literal["exited", "timeout", "stalled", "stopped"]

_TICK_S = 0.1
_CHUNK_BYTES = 1024 * 1024
_KILLED = 128 + 9
_WAITERS = ("bwrap", "sh", "bash", "dash")


class Watch(Protocol):
    """The stage's overseer. Cheap to call, from any thread."""

    def log(self, text: str) -> None:
        """Whole lines, each with its newline, already scrubbed."""

    def moved(self) -> None:
        """Output, a file change or real CPU use was seen."""

    def check(self) -> None:
        """Raises `Interrupted` when the stage must end."""


@dataclass(frozen=True)
class Command:
    argv: Sequence[str] | str
    """A string is run by a shell."""
    cwd: Path
    """Writable, at the same path inside the sandbox."""
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: str | None = None
    stdio: socket.socket | None = None
    """Its stdin and its stdout, for a conversation. The result's output is then its stderr."""
    network: bool | Network = False
    """False: only its own loopback. True: the network that the executor gives to installs."""
    reach: Sequence[int] = ()
    """Ports on the worker's loopback that it can reach, whatever its `network`."""
    forward: Mapping[int, Dial] = field(default_factory=dict)
    """Ports on its own loopback, each joined to a server such as another process's `dial`.

    A sandbox without `own_loopback` has no such ports: there the server must listen at the worker.
    """
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    timeout_s: float | None = None
    """None: the limit for the command's kind. A background process has no limits."""
    stall_s: float | None = None
    on_line: Callable[[str], bool | None] | None = None
    """Gets each line of stdout, unscrubbed and without its newline. True ends the process."""
    quiet: bool = False
    """Keeps the output out of the item's log."""
    serves: int | None = None
    """The port that it was told to listen on, for `Process.dial`."""
    scratch: Path | None = None
    """Holds its HOME and temporary folder, where these should outlast the command."""
    unprivileged: bool = False
    """In a sandbox, it sees itself as an ordinary user even when the worker is root."""
    verbatim: bool = False
    """Leaves the result's output unscrubbed. Only for a `quiet` command."""
    busy: Callable[[], bool] = lambda: False
    """Whether something is being done for it elsewhere, so that its silence is no stall."""
    until: Callable[[], bool] = lambda: False
    """True ends the process."""
    before_end: Callable[[], None] = lambda: None
    """Called when its supervision is over, for whatever reason, and it is about to be killed."""


@dataclass(frozen=True)
class Result:
    ending: EndReason
    code: int | None
    output: str
    """Stdout and stderr, scrubbed. Of a long output, the start and the end."""
    seconds: float
    limit: str | None = None
    """Names the limit on memory or processes that ended it, as the end of `output` does."""

    @property
    def ok(self) -> bool:
        return self.ending == "exited" and self.code == 0

    @property
    def hung(self) -> bool:
        return self.ending in ("timeout", "stalled")


class Process:
    def __init__(
        self,
        name: str,
        command: Command,
        child: subprocess.Popen[bytes],
        tree: ProcessTree,
        output: Output,
        usage: Usage | None,
    ) -> None:
        self._usage = usage
        self._measure_at = awake() + _TICK_S
        self._limit: str | None = None
        self._name, self._command, self._child = name, command, child
        self._tree, self._output = tree, output
        self._began, self._began_at = awake(), time.time()
        self._selector = selectors.DefaultSelector()
        for pipe in filter(None, (child.stdout, child.stderr)):
            self._selector.register(pipe, selectors.EVENT_READ, Lines())
        self._reader = command.on_line
        self._stopping = False
        self._turn = threading.RLock()
        self._seconds: float | None = None

    @property
    def output(self) -> str:
        return self._output.text

    def poll(self) -> int | None:
        """The exit status, once the process has ended and its output has been read."""
        if self._seconds is None:
            return None
        return _KILLED if self._limit else self._child.returncode

    def dial(self) -> socket.socket:
        """A connection to the server that the process runs. Raises OSError while there is none."""
        return self._tree.dial(self._child.pid, self._command.serves or 0)

    def stop(self, grace_s: float = 0) -> None:
        """End it and all that it started. With `grace_s`, SIGTERM comes that long before."""
        if grace_s and self._child.poll() is None:
            for process in descendants(self._child.pid):
                with suppress(psutil.Error):
                    if process.name() not in _WAITERS:
                        process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(grace_s)
        self._stopping = True
        with self._turn:
            if self._seconds is None:
                self._finish()

    def follow(self) -> None:
        """Read a background process's output until it ends."""
        with self._turn:
            try:
                while not (self._stopping or self._over_limit()) and self._child.poll() is None:
                    self._read(_TICK_S)
            finally:
                self.stop()

    def supervise(
        self, watch: Watch, timeout_s: float, stall_s: float, look_s: float, folders: Sequence[Path]
    ) -> Result:
        """Wait for the end. After `look_s` of silence, CPU use and `folders` are looked at."""
        with self._turn:
            try:
                ending = self._wait(watch, timeout_s, stall_s, look_s, folders)
            finally:
                try:
                    if self._child.poll() is None and not self._limit:
                        self._command.before_end()
                finally:
                    self.stop()
        output = self.output
        if self._limit:
            return Result("exited", _KILLED, output, self._seconds or 0, self._limit)
        exited = ending == "exited"
        code = self._tree.exit_code(self._child.returncode, output) if exited else None
        return Result(ending, code, output, self._seconds or 0)

    def _wait(
        self, watch: Watch, timeout_s: float, stall_s: float, look_s: float, folders: Sequence[Path]
    ) -> EndReason:
        activity = Activity(self._child.pid, folders)
        active = looked = checked = told = self._began
        while True:
            heard = self._read(_TICK_S)
            now = awake()
            if self._stopping or self._command.until() or self._over_limit():
                return "stopped"
            if self._child.poll() is not None:
                while self._read(0) and not self._stopping and awake() < now + 5:
                    pass
                return "stopped" if self._stopping else "exited"
            if heard or self._command.busy():
                active = looked = now
            elif now - looked >= look_s:
                looked = now
                if activity.seen():
                    active = now
                elif now - active >= stall_s:
                    return "stalled"
            if now - checked >= _TICK_S:
                checked = now
                if active > told:
                    told = active
                    watch.moved()
                watch.check()
            if now - self._began >= timeout_s:
                return "timeout"

    def _over_limit(self) -> bool:
        """Measuring takes at most a twentieth of a core, however many processes there are."""
        if self._usage and awake() >= self._measure_at:
            began = time.thread_time()
            self._limit = self._usage.excess(self._child.pid)
            self._measure_at = awake() + max(_TICK_S / 2, 20 * (time.thread_time() - began))
        return self._limit is not None

    def _read(self, seconds: float) -> bool:
        """Take in what output comes within `seconds`, and say whether any did."""
        if not self._selector.get_map():
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(seconds)
            return False
        ready = self._selector.select(seconds)
        for key, _ in ready:
            chunk = os.read(key.fd, _CHUNK_BYTES)
            if not chunk:
                self._selector.unregister(key.fileobj)
            self._output.keep(chunk)
            reader = self._reader if key.fileobj is self._child.stdout else None
            if reader or self._output.logging:
                lines = key.data.take(chunk)
                self._output.log(lines)
                if reader and any(reader(line) is True for line in lines):
                    self._reader, self._stopping = None, True
        return bool(ready)

    def _finish(self) -> None:
        self._reader = None
        try:
            self._tree.end(self._child)
            deadline = awake() + 1
            while self._read(0) and awake() < deadline:
                pass
            if self._limit:
                self._output.keep(f"\n{self._limit}\n".encode())
                self._output.log([self._limit])
            self._output.close()
        finally:
            self._seconds = awake() - self._began
            self._selector.close()
            for pipe in filter(None, (self._child.stdout, self._child.stderr)):
                pipe.close()
        if timings := os.environ.get("FLEET_TIMINGS"):
            entry = {"argv0": self._name, "start": self._began_at, "seconds": self._seconds}
            with Path(timings).open("a") as file:
                file.write(json.dumps(entry) + "\n")
