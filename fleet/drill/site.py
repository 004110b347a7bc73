"""The scratch fleet that a drill breaks. It shares nothing with the user's own."""

import contextlib
import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from unittest import mock

from fleet.client.fleet import Fleet
from fleet.client.run import FleetNotRunning
from fleet.client.supervisor import Supervisor, fleet_processes
from fleet.domain.attempt import ProviderHealth
from fleet.domain.health import SweepMemory
from fleet.git.checkout import Checkout
from fleet.git.pushing import land, push
from fleet.git.remote import create_repository
from fleet.ledger import facts
from fleet.sandbox.executor import Executor
from fleet.sandbox.files import remove_tree
from fleet.settings import Settings
from fleet.testing import ScriptedAgent
from fleet.testing.scripted import Script

LIMITS = {"stall_s": 6, "lease_s": 8, "sweep_s": 1, "no_worker_s": 600}
PATIENCE_S = 300
"""How long the drill waits for any one thing before it calls the fault missed."""

TIERS = {"first": 1, "second": 1, "strong": 2}
_WORKERS = {"pfactory": 2, "aifactory": 3, "tfactory": 2, "cfactory": 2}
_APART = (("aifactory", "tfactory", "cfactory"), ("pfactory",), ("beat",))

Scripts = Mapping[str, Mapping[str, Script]]
"""For each provider, its script for each item."""


class Missed(Exception):
    """The fleet did not do what it promises."""


class Site:
    def __init__(self, folder: Path, scripts: Scripts) -> None:
        self.folder = folder
        self.agents = {
            name: ScriptedAgent(
                folder / "agents" / name, name=name, tier=tier, by_key=scripts[name]
            )
            for name, tier in TIERS.items()
        }
        stated = {
            "home": folder / "home",
            "merge": "auto",
            "limits": LIMITS,
            "workers": _WORKERS,
            "providers": [agent.provider for agent in self.agents.values()],
        }
        self.fleet = Fleet(Settings.model_validate(stated))
        self._running: dict[tuple[str, ...], Supervisor] = {}

    def repository(self, name: str, files: Mapping[str, str]) -> str:
        url = str(self.folder / "repos" / f"{name}.git")
        with Executor(self.fleet.settings, self.folder / "executor") as executor:
            create_repository(executor, url, "main")
            checkout = Checkout.clone(executor, url, "main")
            empty = checkout.head
            _commit(checkout, files)
            land(checkout.repository, "main", empty, checkout.head)
        return url

    def rewrite(self, repo: str, files: Mapping[str, str]) -> None:
        """Force-push main, with a commit of these files in place of its newest one."""
        with Executor(self.fleet.settings, self.folder / "executor") as executor:
            dropped = Checkout.clone(executor, repo, "main")
            checkout = dropped.copy(dropped.repository.git("rev-parse", f"{dropped.head}~").strip())
            _commit(checkout, files)
            push(checkout.repository, "main", dropped.head, checkout.head)

    def release(self, name: str) -> None:
        """Let whichever agent is busy until `name` finish."""
        for agent in self.agents.values():
            agent.release(name)

    def on_main(self, repo: str, paths: list[str]) -> dict[str, str | None]:
        with Executor(self.fleet.settings, self.folder / "executor") as executor:
            checkout = Checkout.clone(executor, repo, "main")
            return {path: checkout.read(path) for path in paths}

    def start(self) -> None:
        """Start whichever processes are not running."""
        commands = fleet_processes(self.fleet.settings)
        for names in _APART:
            if names not in self._running:
                supervisor = Supervisor(self.fleet.settings, {n: commands[n] for n in names})
                self._running[names] = supervisor.__enter__()

    def stop(self, name: str) -> None:
        """Keep pfactory or beat down until the next `start`."""
        self._running.pop((name,)).__exit__()

    def kill(self, name: str) -> None:
        [pid] = [each.pids[name] for names, each in self._running.items() if name in names]
        os.kill(pid, signal.SIGKILL)

    def reset(self) -> None:
        """Undo what the faults so far have done to the processes and providers."""
        with self.fleet.ledger.write() as db:
            for name in TIERS:
                facts.drop(db, self.fleet.settings.health_name(name), ProviderHealth)
        self.start()

    def last_sweep(self) -> float:
        with self.fleet.ledger.read() as db:
            memory = facts.find(db, SweepMemory.NAME, SweepMemory)
        return memory.at if memory else 0

    def wait(self, what: str, has_happened: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not has_happened():
            for supervisor in self._running.values():
                if supervisor.fault:
                    raise FleetNotRunning(supervisor.fault)
            if time.monotonic() > deadline:
                raise Missed(f"waited {PATIENCE_S} s for {what}")
            time.sleep(0.1)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            stack.callback(self.fleet.ledger.close)
            for supervisor in self._running.values():
                stack.push(supervisor)


def _commit(checkout: Checkout, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        (checkout.path / path).write_text(text, encoding="utf-8")
    checkout.commit_all("Add the first files")


@contextlib.contextmanager
def scratch_site(scripts: Scripts) -> Iterator[Site]:
    """A running fleet. Afterwards its processes and its folder are gone."""
    overrides = ("FLEET_", "CELERY_", "GIT_")
    variables = {k: v for k, v in os.environ.items() if not k.upper().startswith(overrides)}
    with contextlib.ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="fleet-drill-")).resolve()
        stack.callback(remove_tree, folder)
        variables["TMPDIR"] = str(folder)  # A killed worker cannot remove its own files.
        stack.enter_context(mock.patch.dict(os.environ, variables, clear=True))
        site = stack.enter_context(contextlib.closing(Site(folder, scripts)))
        site.reset()
        yield site
