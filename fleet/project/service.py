"""Starts a project's service in the sandbox, and gives the worker a port to reach it by."""

import contextlib
import http.client
import re
import socket
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any
from urllib.parse import quote

from fleet.domain.contract import BuiltIn, Contract, Lane
from fleet.domain.evidence import Finding
from fleet.domain.excerpt import both_ends
from fleet.onboarding.starts import Start, plan_starts
from fleet.project.missing import missing_dependency
from fleet.project.project import Project
from fleet.project.services.group import require_sandbox
from fleet.project.services.server import Server, ServiceFailed, running
from fleet.sandbox.clock import awake
from fleet.sandbox.process import Process
from fleet.sandbox.tcp_proxy import TcpProxy

HEALTH_PATHS = ("/healthz", "/health", "/api/health", "/api/healthz", "/livez", "/readyz", "/ping")

_SHOWN_CHARS = 2500
_WARM_UP_S = 15
_STOP_GRACE_S = 5
_RAISED = re.compile(r"^(?:\w+\.)*(\w+(?:Error|Exception))\b", re.MULTILINE)


class BootFailed(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.summary)
        self.finding = finding


class RunningService:
    """`port` is on the worker's loopback, and stays the same over a restart."""

    _process: Process

    def __init__(self, project: Project, start: Start, port: int, health_path: str | None) -> None:
        self.command, self.port, self.base_url = start.command, port, f"http://127.0.0.1:{port}"
        self.health_path: str | None = None
        self._project, self._executor = project, project.executor
        self._shell = project.components[start.component].shell
        self.health_paths = (health_path,) if health_path else HEALTH_PATHS
        self._scratch = self._executor.folder("service")
        self._running = contextlib.ExitStack()
        # Its HOME starts as the install left it, and what it writes there goes with it.
        copy = ["cp", "-a", f"{self._shell.home}/.", str(self._scratch / "home")]
        self._shell.run(copy, scratch=self._scratch, quiet=True)

    @property
    def output(self) -> str:
        return self._process.output

    def alive(self) -> bool:
        return self._process.poll() is None

    def dial(self) -> socket.socket:
        return self._process.dial()

    def start(self) -> None:
        # Without a sandbox the service shares the worker's ports, so it gets one of its own.
        with socket.create_server(("127.0.0.1", 0)) as spare:
            inner = self.port if self._executor.sandbox.own_loopback else spare.getsockname()[1]
        self._executor.say(f"$ {self.command}")
        options: dict[str, Any] = {
            "env": {"PORT": str(inner), "HOME": str(self._scratch / "home")},
            "serves": inner,
            "scratch": self._scratch,
        }
        command = self._shell.command(self.command, tools=False, quiet=True, **options)
        self._process = self._running.enter_context(self._executor.start(command))
        self._await_health()

    def stop(self) -> None:
        self._running.close()

    def restart(self) -> None:
        """Stop it as a platform would, and start it on the same data."""
        self._process.stop(_STOP_GRACE_S)
        self.stop()
        self.start()

    def status_of(self, path: str) -> int | None:
        """None if a GET of `path` gets no answer."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        with (
            contextlib.suppress(OSError, http.client.HTTPException),
            contextlib.closing(connection),
        ):
            connection.sock = self.dial()
            connection.sock.settimeout(10)
            connection.request("GET", quote(path, safe="/?=&%"))
            return connection.getresponse().status
        return None

    def _await_health(self) -> None:
        """Return once a health path answers, or once it is plain that none will."""
        boot_s = self._executor.settings.limits.boot_s
        deadline, answered = awake() + boot_s, False
        while self.alive() and awake() < deadline:
            self._executor.watch.check()
            self._executor.watch.moved()
            statuses = []
            for path in self.health_paths:
                if (status := self.status_of(path)) is None:
                    break
                if 200 <= status < 300:
                    self.health_path = path
                    return
                statuses.append(status)
            if len(statuses) == len(self.health_paths) and max(statuses) < 500:
                return
            if statuses and not answered:
                deadline, answered = min(deadline, awake() + _WARM_UP_S), True
            time.sleep(0.03)
        if not (answered and self.alive()):
            ending = f"it exited with status {self._process.poll()}"
            raise BootFailed(self._fault(f"no answer in {boot_s:g} s" if self.alive() else ending))

    def _fault(self, what: str) -> Finding:
        code, subject = "boot_failed", "".join(_RAISED.findall(self.output[-_SHOWN_CHARS:])[-1:])
        if name := missing_dependency(self.output):
            own = {
                part.partition(".")[0]
                for f in self._project.checkout.files()
                for part in f.split("/")
            }
            if name not in own and not re.search(rf"(?<![\w.-]){name}(\.\w+)*:", self.command):
                code, subject = "missing_dependency", name
        return Finding(
            lane=Lane.API,
            code=code,
            subject=subject,
            sent=self.command,
            expected="the service starts and answers on $PORT",
            observed=f"{what}\n{both_ends(self.output, _SHOWN_CHARS)}".strip(),
        )


def serve(project: Project, contract: Contract) -> AbstractContextManager[RunningService]:
    """The service, on fresh data and with a HOME of its own. Raises BootFailed."""
    return serve_on(project, 0, contract.service.health_path if contract.service else None)


@contextlib.contextmanager
def serve_on(project: Project, port: int, health_path: str | None) -> Iterator[RunningService]:
    """`port` is on the worker's loopback; 0 takes a free one."""
    starts = plan_starts(project.checkout, project.environment)
    if not starts:
        raise BootFailed(
            Finding(
                lane=Lane.API,
                code="no_entrypoint",
                expected="a start command: a Procfile's `web:` line or a Dockerfile's CMD",
                observed="nothing says how the service starts",
            )
        )
    *others, main = starts
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", port), backlog=512))
        stack.enter_context(project.services())
        for start in others:
            stack.enter_context(_supporting(project, start))
        service = RunningService(project, main, listener.getsockname()[1], health_path)
        stack.enter_context(contextlib.closing(TcpProxy(listener, service.dial)))
        stack.callback(service.stop)
        service.start()
        yield service


@contextlib.contextmanager
def _supporting(project: Project, start: Start) -> Iterator[None]:
    """Another component's server, which the main one and the checks find on a fixed port."""
    executor, port, forward = project.executor, start.port, project.shared.forward
    require_sandbox(executor, f"The component {start.component} serves on port {port}.")
    executor.say(f"$ {start.command}")
    options: dict[str, Any] = {
        "env": {"PORT": str(port)},
        "serves": port,
        "tools": False,
        "quiet": True,
    }
    command = project.components[start.component].shell.command(start.command, **options)
    with contextlib.ExitStack() as stack:
        try:
            process = stack.enter_context(running(executor, start.component, Server(command)))
        except ServiceFailed as failed:
            finding = Finding(
                lane=Lane.API,
                code="boot_failed",
                subject=start.component,
                sent=start.command,
                expected=f"it starts and answers on port {port}",
                observed=failed.detail,
            )
            raise BootFailed(finding) from None
        forward[port] = process.dial
        stack.callback(forward.pop, port)
        yield


def health_findings(contract: Contract, service: RunningService) -> list[Finding]:
    if service.health_path or all(c.probe is not BuiltIn.HEALTH for c in contract.criteria):
        return []
    path = service.health_paths[0]
    observed = f"status {service.status_of(path)}"
    return [
        Finding(
            lane=Lane.API, code="unhealthy", sent=f"GET {path}", expected="200", observed=observed
        )
    ]
