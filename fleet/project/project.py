"""A checkout with a fresh environment that holds only what it declares."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fleet.domain.baseline import Baseline
from fleet.domain.brief import Commands
from fleet.domain.evidence import Finding
from fleet.git.checkout import Checkout
from fleet.project.component import Component
from fleet.project.testrun import TestRun
from fleet.sandbox.bench import Bench
from fleet.sandbox.process import Command, Result


class Project:
    """What stages and lanes use. Its one component is the repository's root."""

    def __init__(self, bench: Bench, checkout: Checkout, commands: Commands) -> None:
        self.bench, self.checkout, self.commands = bench, checkout, commands
        self.root = Component(bench, checkout, commands)
        self.toolchain = self.root.toolchain

    @property
    def environment(self) -> Path:
        """The folder outside the checkout that the project's commands may write."""
        return self.root.shell.python.folder

    def install(self, baseline: Baseline | None = None) -> Finding | None:
        """A finding if the code is at fault."""
        return self.root.install(baseline)

    def require_tools(self, *, installed: bool) -> None:
        """Raise `missing_tool` for a program that the machine lacks and no install will bring."""
        self.root.require_tools(installed=installed)

    def command(self, argv: Sequence[str] | str, **options: Any) -> Command:
        return self.root.shell.command(argv, **options)

    def run(self, argv: Sequence[str] | str, **options: Any) -> Result:
        return self.root.shell.run(argv, **options)

    def add_tools(self, *packages: str) -> None:
        """The verifier's Python packages."""
        self.root.shell.add_tools(*packages)

    def add_node_tools(self, *packages: str) -> None:
        """The verifier's npm packages."""
        self.root.shell.add_node_tools(*packages)

    def test(self, cover: Sequence[str] = (), command: str | None = None) -> TestRun:
        """Per-test results, and for the files in `cover` the lines that ran."""
        return self.root.test(cover, command)
