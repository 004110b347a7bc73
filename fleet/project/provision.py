"""Installs programs from conda-forge into a cache that a project's commands can only read."""

import contextlib
import fcntl
import hashlib
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from fleet.domain.failure import EnvironmentBlocked
from fleet.project.installers import despite_network_faults
from fleet.project.python_environment import PLUGINS
from fleet.sandbox.executor import Executor
from fleet.sandbox.files import remove_tree
from fleet.sandbox.process import Command

_NOT_IN_CHANNEL = 3


class NotInChannel(EnvironmentBlocked):
    """conda-forge answered, and has no such package or version for this machine."""

    def __init__(self, spec: str, output: str) -> None:
        super().__init__(
            "missing_tool",
            f"`{spec}` is not on this machine, and conda-forge has no such package. Install it "
            f"where the worker's PATH finds it.\n{output[-600:]}",
        )


def channel_url() -> str:
    """conda-forge, or its mirror under conda's own `CONDA_CHANNEL_ALIAS`."""
    alias = os.environ.get("CONDA_CHANNEL_ALIAS") or "https://conda.anaconda.org"
    return f"{alias.rstrip('/')}/conda-forge"


def provide(executor: Executor, *specs: str) -> Path:
    """The `bin` folder of the first of `specs`, such as `postgresql=16`, that conda-forge has.

    Its parent must be readable for a command to use it. Raises `missing_tool`.
    """
    name = re.sub(r"[^\w.]+", "-", specs[0])[:24]
    digest = hashlib.sha256("\n".join(specs).encode()).hexdigest()[:8]
    prefix = executor.settings.home.resolve() / "tools" / f"{name}-{digest}"
    complete = prefix / ".complete"
    if not complete.exists():
        with _locked(executor, prefix.parent / f".{prefix.name}.lock"):
            if not complete.exists():
                _install(executor, prefix, specs)
                complete.touch()
    return prefix / "bin"


def _install(executor: Executor, prefix: Path, specs: tuple[str, ...]) -> None:
    """No code of a project or of a package runs in the one sandbox that can write the cache."""
    executor.say(f"Installing {specs[-1]} from conda-forge.")
    remove_tree(prefix)
    places = [channel_url(), str(prefix), str(prefix.parent / ".downloads")]
    argv = [sys.executable, "-P", str(PLUGINS / "conda_install.py"), *places, *specs]
    timeout_s = executor.settings.limits.command_s.install
    command = Command(argv, prefix.parent, network=True, quiet=True, timeout_s=timeout_s)
    result = despite_network_faults(executor, lambda: executor.run(command))
    if result.code == _NOT_IN_CHANNEL:
        raise NotInChannel(specs[-1], result.output)
    if not result.ok:
        raise EnvironmentBlocked(
            "missing_tool",
            f"`{specs[-1]}` is not on this machine, and could not be installed from conda-forge. "
            f"Install it where the worker's PATH finds it.\n{result.output[-600:]}",
        )


@contextlib.contextmanager
def _locked(executor: Executor, path: Path) -> Iterator[None]:
    """Waiting for another worker's download is no stall, and a cancel ends it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        while True:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            executor.watch.check()
            executor.watch.moved()
            time.sleep(0.5)
        yield
