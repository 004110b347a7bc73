"""Starts a project's service in the sandbox, and gives the worker a port to reach it by."""

import contextlib
import http.client
import re
import socket
import time
from collections.abc import Iterator
from urllib.parse import quote

from fleet.domain.contract import Contract, Lane, Probe
from fleet.domain.evidence import Finding
from fleet.machine.clock import awake
from fleet.project.entrypoint import start_command
from fleet.project.missing import missing_dependency
from fleet.project.project import Project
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

    def __init__(self, project: Project, contract: Contract, command: str, port: int) -> None:
        self.command, self.port, self.base_url = command, port, f"http://127.0.0.1:{port}"
        self.health_path: str | None = None
        self._project, self._bench = project, project.bench
        named = contract.service and contract.service.health_path
        self.health_paths = (named,) if named else HEALTH_PATHS
        self._scratch = self._bench.folder("service")
        self._running = contextlib.ExitStack()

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
            inner = self.port if self._bench.sandbox.own_loopback else spare.getsockname()[1]
        self._bench.say(f"$ {self.command}")
        options = {"env": {"PORT": str(inner)}, "serves": inner, "scratch": self._scratch}
        command = self._project.command(self.command, tools=False, quiet=True, **options)
        self._process = self._running.enter_context(self._bench.start(command))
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
        boot_s = self._bench.settings.limits.boot_s
        deadline, answered = awake() + boot_s, False
        while self.alive() and awake() < deadline:
            self._bench.watch.check()
            self._bench.watch.moved()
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
            observed=f"{what}\n{self.output[-_SHOWN_CHARS:]}".strip(),
        )


@contextlib.contextmanager
def serve(project: Project, contract: Contract) -> Iterator[RunningService]:
    """The service, with a HOME and temporary folder of its own. Raises BootFailed."""
    command = start_command(project.checkout, contract.commands)
    if command is None:
        raise BootFailed(
            Finding(
                lane=Lane.API,
                code="no_entrypoint",
                expected="a start command: a Procfile's `web:` line or a Dockerfile's CMD",
                observed="nothing says how the service starts",
            )
        )
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    service = RunningService(project, contract, command, listener.getsockname()[1])
    with contextlib.closing(TcpProxy(listener, service.dial)):
        try:
            service.start()
            yield service
        finally:
            service.stop()


def health_findings(contract: Contract, service: RunningService) -> list[Finding]:
    if service.health_path or all(c.probe is not Probe.HEALTH for c in contract.criteria):
        return []
    path = service.health_paths[0]
    observed = f"status {service.status_of(path)}"
    return [
        Finding(
            lane=Lane.API, code="unhealthy", sent=f"GET {path}", expected="200", observed=observed
        )
    ]
