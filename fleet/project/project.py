"""A checkout with a fresh environment that holds only what it declares."""

import os
import re
import shutil
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fleet.domain.baseline import Baseline
from fleet.domain.brief import Commands
from fleet.domain.contract import Lane
from fleet.domain.evidence import Finding
from fleet.domain.failure import EnvironmentBlocked, NetworkUnavailable
from fleet.git.checkout import Checkout
from fleet.project.installers import install_command, is_network_fault, node_manager_package
from fleet.project.python_environment import PythonEnvironment, own_python_meets
from fleet.project.python_manifest import required_python, table
from fleet.project.results import read_json
from fleet.project.suite import run_suite
from fleet.project.testrun import TestRun
from fleet.project.toolchain import detect_toolchain
from fleet.sandbox.bench import Bench, require_tools
from fleet.sandbox.process import Command, Result
from fleet.shell.commands import steps

BACKOFF_S = (1.0, 3.0, 9.0)

# An install brings these or the fleet lends them, so the machine need not have them.
_FROM_PACKAGES = frozenset(
    (
        *("pip", "pip3", "poetry", "pnpm", "yarn", "pytest", "coverage", "tox", "nox"),
        *("jest", "vitest", "mocha", "ava", "tsx", "tsc", "c8", "nyc"),
    )
)
_OFFLINE = {
    "UV_NO_SYNC": "1",
    "UV_OFFLINE": "1",
    "npm_config_offline": "true",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "MAVEN_ARGS": "--offline",
}
_INSTALLING = {
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_prefer_offline": "true",
    "npm_config_fetch_retries": "0",
    "PIP_COMPILE": "false",
    "POETRY_NO_INTERACTION": "1",
    "POETRY_KEYRING_ENABLED": "false",
}


class Project:
    def __init__(self, bench: Bench, checkout: Checkout, commands: Commands) -> None:
        self.bench, self.checkout, self.commands = bench, checkout, commands
        self.toolchain = detect_toolchain(checkout, commands)
        self._added: set[str] = set()
        self._has_own_python = True

    @cached_property
    def python(self) -> PythonEnvironment:
        """Projects of every language have one, for checks and the verifier's tools."""
        python = PythonEnvironment(self.bench.folder("env"), self.bench.folder("lent"))
        python.create()
        return python

    @property
    def environment(self) -> Path:
        """The folder outside the checkout that the project's commands may write."""
        return self.python.folder

    def install(self, baseline: Baseline | None = None) -> Finding | None:
        """A finding if the code is at fault. A hang is, only if the base installed without one."""
        self.require_tools(installed=False)
        if fault := self._choose_python():
            return fault
        command = install_command(self.toolchain, bool(self.commands.install), self.python.tools)
        self._lend_installers(command or "")
        if command:
            result = self._fetch(command)
            if result.hung and (baseline is None or baseline.toolchain == "none"):
                raise self._hung_install(command, result)
            if not result.ok:
                return self._install_fault(result)
        if self.toolchain.language in ("python", None):
            self.add_tools("pytest")
        self.require_tools(installed=True)
        return None

    def require_tools(self, *, installed: bool) -> None:
        """Raise `missing_tool` for a program that the machine lacks and no install will bring."""
        toolchain = self.toolchain
        needed = [toolchain.install, "node" if toolchain.language == "node" else None]
        if installed or not toolchain.install:
            needed.append(toolchain.test)
        for command in filter(None, needed):
            if not any(words[0] in _FROM_PACKAGES for words in steps(command)):
                require_tools(self.bench, command, self._path(tools=True))

    def command(self, argv: Sequence[str] | str, *, tools: bool = True, **options: Any) -> Command:
        """`tools=False` hides the lent packages, so that none stands in for an undeclared one."""
        python, root = self.python, self.checkout.path
        variables = {
            "PATH": self._path(tools),
            "VIRTUAL_ENV": str(python.folder),
            "UV_PROJECT_ENVIRONMENT": str(python.folder),
            "UV_PYTHON": str(python.interpreter),
            **({} if options.get("network") else _OFFLINE),
        }
        if tools:
            folders = (python.plugin_folder, *self._tool_folders(), root, root / "src")
            variables["FLEET_TOOLS"] = os.pathsep.join(map(str, folders))
        return Command(
            argv,
            cwd=options.pop("cwd", root),
            env=variables | dict(options.pop("env", {})),
            readable=[python.tools, *options.pop("readable", ())],
            writable=[python.folder, *options.pop("writable", ())],
            **options,
        )

    def run(self, argv: Sequence[str] | str, **options: Any) -> Result:
        return self.bench.run(self.command(argv, **options))

    def declares(self, package: str) -> bool:
        """Whether the project's own install brought this Python package."""
        return canonicalize_name(package) in self.python.declared()

    def add_tools(self, *packages: str) -> None:
        """The verifier's Python packages. They come after the project's own on every path."""
        wanted = [
            package
            for package in packages
            if package not in self._added and not self.declares(Requirement(package).name)
        ]
        self._added.update(wanted)
        if "pytest" in wanted and self._has_own_python:
            wanted.remove("pytest")
            self.python.lend_pytest()
        if wanted:
            target = self.python.tools / "python"
            self._fetch_tool(
                ["uv", "pip", "install", "-q", "--target", str(target), *wanted], target
            )

    def add_node_tools(self, *packages: str) -> None:
        """The verifier's npm packages, whose programs come after the project's own on PATH."""
        if wanted := [package for package in packages if package not in self._added]:
            self._added.update(wanted)
            self._fetch_from_npm(wanted, self.python.tools / "node")

    def test(self, cover: Sequence[str] = (), command: str | None = None) -> TestRun:
        """Per-test results, and for the files in `cover` the lines that ran."""
        command = command or self.toolchain.test
        return run_suite(self, command, cover) if command else TestRun(None)

    @cached_property
    def vitest_coverage(self) -> Path | None:
        """The coverage provider for the installed vitest, which ships without one."""
        vitest = (self.checkout.path / "node_modules/vitest").resolve()
        if not vitest.is_relative_to(self.checkout.path):
            return None
        version = str(table(read_json(vitest / "package.json")).get("version"))
        if not re.fullmatch(r"[1-9]\d*\.\d+\.\d+", version):
            return None
        if (own := self.checkout.path / "node_modules/@vitest/coverage-v8").is_dir():
            return own
        modules = self.python.tools / "vitest/node_modules"
        self._fetch_from_npm([f"@vitest/coverage-v8@{version}"], modules.parent)
        (modules / "vitest").symlink_to(vitest)
        return modules / "@vitest/coverage-v8"

    def _fetch_from_npm(self, packages: list[str], target: Path) -> None:
        flags = ["--ignore-scripts", "--legacy-peer-deps", "--prefix", str(target)]
        self._fetch_tool(["npm", "install", *flags, *packages], target)

    def _tool_folders(self) -> list[Path]:
        return [self.python.lent, self.python.tools / "python"]

    def _path(self, tools: bool) -> str:
        own = [self.python.folder / "bin", self.checkout.path / "node_modules/.bin"]
        lent = (
            [folder / "bin" for folder in self._tool_folders()]
            if tools
            else [self.python.lent / "bin"]
        )
        node = self.python.tools / "node/node_modules/.bin"
        return os.pathsep.join([*map(str, (*own, *lent, node)), self.bench.variables["PATH"]])

    def _choose_python(self) -> Finding | None:
        wanted = required_python(self.checkout) if self.toolchain.language == "python" else ""
        if own_python_meets(wanted):
            return None
        for part in ("bin", "lib"):
            shutil.rmtree(self.environment / part)
        argv = ["uv", "venv", "-q", "--no-project", "--allow-existing", "--python", wanted]
        result = self.run([*argv, str(self.environment)], network=True, cwd=self.environment)
        if not result.ok:
            return self._install_fault(result, "python_unavailable")
        self._has_own_python = False
        self.python.connect()
        return None

    def _lend_installers(self, install: str) -> None:
        stated = (install, self.toolchain.test or "", self.commands.serve or "")
        named = {words[0] for command in stated for words in steps(command)}
        if self.toolchain.name == "poetry" or "poetry" in named:
            self.python.lend_script("poetry")
        for manager in {"pnpm", "yarn"} & {*named, self.toolchain.name}:
            if not shutil.which(manager, path=self.bench.variables["PATH"]):
                self.add_node_tools(node_manager_package(manager, self.checkout))
        does_something = any(words[0] not in ("true", ":", "echo") for words in steps(install))
        may_use_pip = does_something and (self.toolchain.language == "python" or "pip" in install)
        if install == self.commands.install and may_use_pip:
            self._fetch_tool(["uv", "pip", "install", "-q", "pip"], self.environment)

    def _fetch(self, command: Sequence[str] | str, **options: Any) -> Result:
        """Run with the network, and again after a pause while it is the network that fails."""
        timeout_s = self.bench.settings.limits.command_s.install
        variables = _INSTALLING | {"npm_config_store_dir": str(self.bench.cache_dir / "pnpm")}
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

    def _fetch_tool(self, argv: list[str], target: Path) -> None:
        target.mkdir(exist_ok=True)
        result = self._fetch(argv, cwd=target)
        if not result.ok:
            raise EnvironmentBlocked(
                "missing_tool", f"`{argv[-1]}` could not be installed:\n{result.output[-800:]}"
            )

    def _hung_install(self, command: str, result: Result) -> EnvironmentBlocked:
        return EnvironmentBlocked(
            "command_hung",
            f"The install command `{command}` hung. Make it end by itself, or raise limits.stall_s "
            f"or limits.command_s.install. Its last output:\n{result.output[-600:]}",
        )

    def _install_fault(self, result: Result, code: str = "install_failed") -> Finding:
        return Finding(
            lane=Lane.UNIT,
            code="install_hung" if result.hung else code,
            sent=self.toolchain.install or "",
            expected="the project installs in a fresh environment",
            observed=result.output[-3000:].replace(f"{self.checkout.path}/", "") or result.ending,
        )
