"""One run of a vendor's CLI, which prints a JSON event on each line."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.agents import credentials, launch
from fleet.agents.meter import Meter
from fleet.agents.provider import Assignment, Reply, Spend
from fleet.domain.attempt import Outcome
from fleet.domain.document import Json
from fleet.sandbox.bench import Bench
from fleet.sandbox.files import open_regular
from fleet.sandbox.output import LINE_BYTES
from fleet.sandbox.process import Command, Result
from fleet.settings import ProviderSettings


class Session(ABC):
    """What one vendor does differently. `assignment` is None for a probe."""

    def __init__(
        self, bench: Bench, settings: ProviderSettings, assignment: Assignment | None, meter: Meter
    ) -> None:
        self.bench, self.settings, self.assignment, self.meter = bench, settings, assignment, meter
        self.scratch = bench.folder(settings.kind)
        self.home = self.scratch / "home"
        self.home.mkdir()
        self.said = ""
        self.used_tools = False
        self._read_to: dict[Path, int] = {}

    @abstractmethod
    def arguments(self) -> list[str]: ...

    @abstractmethod
    def prepare(self) -> dict[str, str]:
        """Write any settings into `home`, and return the variables to set."""

    @abstractmethod
    def take(self, event: Json) -> Reply | None:
        """A reply ends the run, whether or not the program would exit."""

    def without_result(self, result: Result) -> Reply:
        return launch.hung(result) if result.hung else launch.crashed(result)

    def note_tool(self, what: object) -> None:
        self.used_tools = True
        self.bench.say(f"> {self.bench.scrub(str(what))[:300]}")

    def folders(self) -> list[str]:
        """Those outside the checkout that the agent's own file tools must accept."""
        if self.assignment is None:
            return []
        handed = [self.assignment.outbox, self.assignment.handback, *self.assignment.readable]
        paths = [path for path in (*handed, *self.settings.mounts) if path and path.exists()]
        return list(dict.fromkeys(str(path if path.is_dir() else path.parent) for path in paths))

    def recorded(self, pattern: str) -> Iterator[Json]:
        """What is new in the program's own session files, which say more than its events."""
        for path in self.home.glob(pattern):
            file = open_regular(self.home, path.relative_to(self.home))
            if file is None:
                continue
            with file:
                file.seek(self._read_to.get(path, 0))
                while (line := file.readline(LINE_BYTES)).endswith(b"\n"):
                    self._read_to[path] = file.tell()
                    yield _parsed(line)


class Vendor:
    session: type[Session]

    def __init__(self, settings: ProviderSettings) -> None:
        self.settings = settings

    def probe(self, bench: Bench) -> Reply:
        session = self.session(bench, self.settings, None, Meter(self.settings))
        return _run(session, launch.probe_command(bench, self.settings, self._argv(session)))

    def work(self, bench: Bench, assignment: Assignment, spend: Spend) -> Reply:
        session = self.session(bench, self.settings, assignment, Meter(self.settings, spend))
        argv = self._argv(session)
        return _run(session, launch.work_command(bench, self.settings, assignment, argv))

    def _argv(self, session: Session) -> list[str]:
        return [*(self.settings.command or [self.settings.kind]), *session.arguments()]


def part(node: Any, *names: str) -> Json:
    """The object under `names`, or an empty one."""
    for name in names:
        node = node.get(name) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def count(node: Json, *names: str) -> int:
    return sum(n for name in names if isinstance(n := node.get(name), int) and 0 < n < 2**40)


def _parsed(line: str | bytes) -> Json:
    try:
        return part(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def _run(session: Session, command: Command) -> Reply:
    ready = launch.with_program(command)
    if ready is None:
        return launch.not_installed(command)
    if missing := credentials.missing_key(session.settings):
        return Reply(Outcome.UNAUTHENTICATED, missing)
    reply: Reply | None = None

    def read(line: str) -> bool:
        nonlocal reply
        reply = session.take(_parsed(line))
        if reply is None and session.meter.over_budget:
            reply = Reply(Outcome.OVER_BUDGET)
        return reply is not None

    variables = {**ready.env, **session.prepare()}
    result = session.bench.run(
        replace(ready, env=variables, scratch=session.scratch, on_line=read, quiet=True)
    )
    reply = reply or session.without_result(result)
    if session.assignment and reply.outcome is Outcome.DONE:
        session.bench.say(reply.detail)
    return replace(reply, usage=session.meter.total)
