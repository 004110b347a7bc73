"""Runs commands in a component's folder, with its packages and the tools that Fleet lends it."""

import os
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fleet.domain.failure import EnvironmentBlocked, NetworkUnavailable
from fleet.project.folder import Folder
from fleet.project.installers import is_network_fault
from fleet.project.python_environment import PythonEnvironment
from fleet.sandbox.bench import Bench
from fleet.sandbox.process import Command, Result

BACKOFF_S = (1.0, 3.0, 9.0)


class PackageVariables(NamedTuple):
    """What the package managers are told: in every command, in installs, and with no network."""

    always: dict[str, str]
    installing: dict[str, str]
    offline: dict[str, str]


class ComponentShell:
    def __init__(self, bench: Bench, folder: Folder, variables: PackageVariables) -> None:
        self.bench, self.folder, self._variables = bench, folder, variables
        self._added: set[str] = set()

    @cached_property
    def python(self) -> PythonEnvironment:
        """Components of every language have one, for checks and the verifier's tools."""
        python = PythonEnvironment(self.bench.folder("env"), self.bench.folder("lent"))
        python.create()
        return python

    @property
    def tools(self) -> Path:
        """Where lent tools are kept. The component's own code can only read it."""
        return self.python.tools

    def command(self, argv: Sequence[str] | str, *, tools: bool = True, **options: Any) -> Command:
        """`tools=False` hides the lent packages, so that none stands in for an undeclared one."""
        python, here = self.python, self.folder.location
        variables = {
            **self._variables.always,
            **({} if options.get("network") else self._variables.offline),
            "PATH": self.search_path(tools),
            "VIRTUAL_ENV": str(python.folder),
            "UV_PROJECT_ENVIRONMENT": str(python.folder),
            "UV_PYTHON": str(python.interpreter),
        }
        if tools:
            folders = (python.plugin_folder, *self._tool_folders(), here, here / "src")
            variables["FLEET_TOOLS"] = os.pathsep.join(map(str, folders))
        writable = [python.folder, *options.pop("writable", ())]
        if "cwd" not in options:
            writable.append(self.folder.checkout.path)
        return Command(
            argv,
            cwd=options.pop("cwd", here),
            env=variables | dict(options.pop("env", {})),
            readable=[python.tools, *options.pop("readable", ())],
            writable=writable,
            **options,
        )

    def run(self, argv: Sequence[str] | str, **options: Any) -> Result:
        return self.bench.run(self.command(argv, **options))

    def fetch(self, command: Sequence[str] | str, **options: Any) -> Result:
        """Run with the network, and again after a pause while it is the network that fails."""
        timeout_s = self.bench.settings.limits.command_s.install
        variables = self._variables.installing | options.pop("env", {})
        for pause_s in (*BACKOFF_S, None):
            result = self.run(
                command, tools=False, network=True, env=variables, timeout_s=timeout_s, **options
            )
            if result.ok or result.hung or not is_network_fault(result.output):
                return result
            if pause_s is not None:
                self.bench.say(f"The network failed; trying again in {pause_s:g} s.")
                time.sleep(pause_s)
        raise NetworkUnavailable(
            f"Packages could not be fetched in {len(BACKOFF_S) + 1} tries. Check the worker's "
            f"network, proxy and package index.\n{result.output[-800:]}"
        )

    def fetch_tool(self, argv: list[str], target: Path) -> None:
        """Install one of the verifier's tools into `target`, or raise `missing_tool`."""
        target.mkdir(exist_ok=True)
        result = self.fetch(argv, cwd=target)
        if not result.ok:
            raise EnvironmentBlocked(
                "missing_tool", f"`{argv[-1]}` could not be installed:\n{result.output[-800:]}"
            )

    def declares(self, package: str) -> bool:
        """Whether the component's own install brought this Python package."""
        return canonicalize_name(package) in self.python.declared()

    def add_tools(self, *packages: str) -> None:
        """The verifier's Python packages. They come after the component's own on every path."""
        wanted = [
            package
            for package in packages
            if package not in self._added and not self.declares(Requirement(package).name)
        ]
        self._added.update(wanted)
        if "pytest" in wanted and self.python.is_fleets_version:
            wanted.remove("pytest")
            self.python.lend_pytest()
        if wanted:
            target = self.tools / "python"
            self.fetch_tool(
                ["uv", "pip", "install", "-q", "--target", str(target), *wanted], target
            )

    def add_node_tools(self, *packages: str, folder: str = "node") -> Path:
        """The verifier's npm packages. Those in the usual folder come last on PATH."""
        target = self.tools / folder
        if wanted := [package for package in packages if package not in self._added]:
            self._added.update(wanted)
            flags = ["--ignore-scripts", "--legacy-peer-deps", "--prefix", str(target)]
            self.fetch_tool(["npm", "install", *flags, *wanted], target)
        return target / "node_modules"

    def search_path(self, tools: bool = True) -> str:
        own = [self.python.folder / "bin", self.folder.location / "node_modules/.bin"]
        lent = self._tool_folders() if tools else [self.python.lent]
        folders = (*own, *(each / "bin" for each in lent), self.tools / "node/node_modules/.bin")
        return os.pathsep.join([*map(str, folders), self.bench.variables["PATH"]])

    def _tool_folders(self) -> list[Path]:
        return [self.python.lent, self.tools / "python"]
