"""Runs commands in a component's folder, with its packages and the tools that Fleet adds."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from shlex import quote
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fleet.domain.environment import Environment
from fleet.domain.failure import EnvironmentBlocked
from fleet.git.folder import Folder
from fleet.onboarding.variables import points_at_this_machine
from fleet.project.index_settings import IndexSettings
from fleet.project.installers import despite_network_faults
from fleet.project.python_environment import PythonEnvironment
from fleet.sandbox.executor import Executor
from fleet.sandbox.process import Command, Result
from fleet.sandbox.tcp_proxy import Dial


@dataclass
class SharedEnvironment:
    """The components of a project share one. Services fill it for as long as they run."""

    environment: Environment = field(default_factory=Environment)
    forward: dict[int, Dial] = field(default_factory=dict)
    """The running services, by their ports on a command's own loopback."""
    service_variables: dict[str, str] = field(default_factory=dict)
    programs: list[Path] = field(default_factory=list)
    """Folders for the end of PATH: the services' client programs."""

    @property
    def tools(self) -> tuple[str, ...]:
        """conda-forge packages, such as `nodejs=22`."""
        return self.environment.tools

    @property
    def install_env(self) -> tuple[str, ...]:
        """The names of the worker's variables that only installs see."""
        return self.environment.install_env

    def variables(self, *, installing: bool) -> dict[str, str]:
        """An install has the machine's network, where `localhost` is the developer's own."""
        stated = self.environment.env
        if not installing:
            return self.service_variables | stated
        if not self.environment.services:
            return dict(stated)
        return {name: value for name, value in stated.items() if not points_at_this_machine(value)}


class PackageVariables(NamedTuple):
    """What the package managers are told: in every command, in installs, and with no network."""

    always: dict[str, str]
    installing: dict[str, str]
    offline: dict[str, str]


class ComponentShell:
    """A toolchain may add to `variables`, `programs` and `readable` while it prepares."""

    def __init__(
        self,
        executor: Executor,
        folder: Folder,
        variables: PackageVariables,
        indexes: IndexSettings,
        shared: SharedEnvironment,
    ) -> None:
        self.executor, self.folder, self.variables = executor, folder, variables
        self.indexes, self.shared = indexes, shared
        self.runtimes: dict[str, Path] = {}
        """The program that each pinned runtime's package stands for."""
        self.programs: list[Path] = []
        """Folders that come before the machine's own on PATH."""
        self.readable: list[Path] = []
        self._added: set[tuple[str, Path]] = set()

    @cached_property
    def python(self) -> PythonEnvironment:
        """Components of every language have one, for checks and the verifier's tools."""
        python = PythonEnvironment(self.executor.folder("env"), self.executor.folder("added"))
        python.create()
        return python

    @cached_property
    def home(self) -> Path:
        """Every command's HOME, so that what an install puts there is there for the tests."""
        home = self.python.folder / "home"
        home.mkdir()
        self.executor.scrubber.add(*self.indexes.secrets)
        self.indexes.link_into(home, self._index_files)
        return home

    @property
    def tools(self) -> Path:
        """Where added tools are kept. The component's own code can only read it."""
        return self.python.tools

    @cached_property
    def _index_files(self) -> Path:
        return self.executor.folder("indexes")

    def command(
        self,
        argv: Sequence[str] | str,
        *,
        tools: bool = True,
        linters: bool = False,
        **options: Any,
    ) -> Command:
        """`tools=False` hides the added test runners, and only `linters=True` shows linters."""
        python, here, installing = self.python, self.folder.location, bool(options.get("network"))
        variables = {
            **self.stated_variables(installing=installing),
            "HOME": str(self.home),
            "PATH": self.search_path(tools, linters),
            "VIRTUAL_ENV": str(python.folder),
            "UV_PROJECT_ENVIRONMENT": str(python.folder),
            "UV_PYTHON": str(python.interpreter),
        }
        if tools:
            folders = (python.plugin_folder, here, here / "src", *self._shown(tools, linters))
            variables["FLEET_TOOLS"] = os.pathsep.join(map(str, folders))
        writable = [python.folder, *options.pop("writable", ())]
        clients = [folder.parent for folder in self.shared.programs]
        if "cwd" not in options:
            writable.append(self.folder.checkout.path)
        if not installing:
            options["forward"] = {**self.shared.forward, **options.get("forward", {})}
        return Command(
            argv,
            cwd=options.pop("cwd", here),
            env=variables | dict(options.pop("env", {})),
            readable=[python.tools, *self.readable, *clients, *options.pop("readable", ())],
            writable=writable,
            **options,
        )

    def stated_variables(self, *, installing: bool = False) -> dict[str, str]:
        """The toolchains' and the project's. A list of options that both set is joined."""
        own = self.variables.always | (
            self.variables.installing if installing else self.variables.offline
        )
        for name, value in self.shared.variables(installing=installing).items():
            is_joined = name in own and name.endswith(("_OPTS", "FLAGS"))
            own[name] = f"{value} {own[name]}" if is_joined else value
        return own

    def run(self, argv: Sequence[str] | str, **options: Any) -> Result:
        return self.executor.run(self.command(argv, **options))

    def fetch(self, argv: Sequence[str] | str, **options: Any) -> Result:
        """Run an install: with the network, the private indexes and their secrets."""
        secrets = {n: os.environ[n] for n in self.shared.install_env if n in os.environ}
        self.executor.scrubber.add(*secrets.values())
        command = self.command(
            argv,
            tools=options.pop("tools", False),
            network=True,
            env=self.indexes.variables | secrets | options.pop("env", {}),
            readable=[*self.indexes.named_files, *options.pop("readable", ())],
            writable=[self._index_files],
            timeout_s=self.executor.settings.limits.command_s.install,
            **options,
        )
        return despite_network_faults(self.executor, lambda: self.executor.run(command))

    def fetch_tool(self, argv: list[str], target: Path) -> None:
        """Install one of the verifier's tools into `target`, or raise `missing_tool`."""
        target.mkdir(parents=True, exist_ok=True)
        result = self.fetch(argv, cwd=target)
        if not result.ok:
            raise EnvironmentBlocked(
                "missing_tool", f"`{argv[-1]}` could not be installed:\n{result.output[-800:]}"
            )

    def declares(self, package: str) -> bool:
        """Whether the component's own install brought this Python package."""
        return canonicalize_name(package) in self.python.declared()

    def add_tools(self, *packages: str, folder: str = "python") -> Path:
        """Add Python packages that the component lacks. Its own come first on every path."""
        target = self.tools / folder
        wanted = [p for p in self._new(packages, target) if not self.declares(Requirement(p).name)]
        if wanted := [package for package in wanted if not self.python.link_own(package, target)]:
            # The folder is read-only, so each process would compile them again.
            argv = ["uv", "pip", "install", "-q", "--compile-bytecode", "--target", str(target)]
            self.fetch_tool([*argv, *wanted], target)
        return target

    def add_node_tools(self, *packages: str, folder: str = "node") -> Path:
        """Add npm packages. The component's own come first on PATH."""
        target = self.tools / folder
        if wanted := self._new(packages, target):
            flags = ["--ignore-scripts", "--legacy-peer-deps", "--prefix", str(target)]
            self.fetch_tool(["npm", "install", *flags, *wanted], target)
        return target / "node_modules"

    def add_linters(self, packages: Sequence[str], as_of: str) -> None:
        """Tests must not see these. Nobody has to meet the rules of a release after `as_of`.

        An index that gives no dates gives its latest. What it lacks is missed by the step.
        """
        wanted = self._new(packages, self.tools / "linters")
        if npm := [each.removeprefix("npm:") for each in wanted if each.startswith("npm:")]:
            target = self.tools / "linters"
            argv = ["npm", "install", "--ignore-scripts", "--legacy-peer-deps", "--prefix", target]
            self._fetch_dated([*map(str, argv), *npm], f"--before={as_of}", target)
        own = self.python.pins()
        if python := [each for each in wanted if not each.startswith("npm:") and each not in own]:
            target = self.tools / "python-linters"
            argv = ["uv", "pip", "install", "-q", "--target", target]
            self._fetch_dated([*map(str, argv), *python], f"--exclude-newer={as_of}", target)
            for script in target.glob("bin/*"):
                if any(each.lower().startswith(script.name) for each in python):
                    line = f'PYTHONPATH={quote(str(target))} exec {quote(str(script))} "$@"'
                    self.python.write_script(self.tools / "first" / script.name, line)

    def _fetch_dated(self, argv: list[str], option: str, target: Path) -> None:
        target.mkdir(parents=True, exist_ok=True)
        if not self.fetch([*argv, option], cwd=target, quiet=True).ok:
            self.fetch(argv, cwd=target)

    def add_script(self, name: str, script: str) -> None:
        """Add a shell script, which comes before the machine's program of that name."""
        self.python.write_script(self.tools / "bin" / name, script)

    def search_path(self, tools: bool = True, linters: bool = False) -> str:
        node = ["node", *(["linters"] if linters else [])]
        folders = [
            *([self.tools / "first"] if linters else []),
            self.python.folder / "bin",
            *(folder.location / "node_modules/.bin" for folder in self.folder.upwards()),
            self.tools / "bin",
            *(folder / "bin" for folder in self._shown(tools, linters)),
            *(self.tools / name / "node_modules/.bin" for name in node),
            *self.programs,
            self.executor.variables["PATH"],
            *self.shared.programs,
        ]
        return os.pathsep.join(map(str, folders))

    def _shown(self, tools: bool, linters: bool) -> list[Path]:
        shown = {"python": tools, "python-linters": linters}
        return [self.tools / name for name, is_shown in shown.items() if is_shown]

    def _new(self, packages: Sequence[str], target: Path) -> list[str]:
        new = [package for package in packages if (package, target) not in self._added]
        self._added.update((package, target) for package in new)
        return new
