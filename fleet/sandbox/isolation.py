"""What a sandbox must do for the runner. Each kind of sandbox is one module."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from fleet.sandbox.network import Host, Network
from fleet.sandbox.process import Command
from fleet.sandbox.process_tree import ProcessTree


@dataclass(frozen=True)
class Mounts:
    """The files that one command may see, beyond the system's own."""

    readable: Sequence[Path]
    writable: Sequence[Path]
    tmp: Path
    private: Sequence[Path]
    """Hidden even where they lie inside a readable or writable folder."""


@dataclass(frozen=True)
class Egress:
    """The hosts that one command may reach, and who hears of those that it was refused."""

    network: Network
    refused: Callable[[Host], None]


class Sandbox(Protocol):
    name: str
    """How verdicts and reports call it."""
    own_loopback: bool
    """Whether a command's ports are its own. If not, it shares the worker's network."""

    def tmpdir(self, folder: Path) -> str:
        """Where a command finds the temporary folder that the worker keeps at `folder`."""

    def confine(self, command: Command, mounts: Mounts, egress: Egress | None) -> ProcessTree:
        """What starts `command` inside the sandbox, and ends all that it started."""
