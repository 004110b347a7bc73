"""What Fleet asks of a toolchain. Each answer has a default, so a module states only its own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from fleet.domain.brief import Commands
from fleet.domain.paths import is_test_file
from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.folder import Folder
from fleet.project.index_settings import IndexSettings
from fleet.project.results import Fact, Results
from fleet.project.runtimes import Pin, Runtime
from fleet.project.selection import Selection
from fleet.project.testrun import Coverage
from fleet.sandbox.process import Result


class SyntaxCheck(NamedTuple):
    """A program that reads a JSON list of files, and prints `[file, error]` for each bad one."""

    language: str
    suffixes: tuple[str, ...]
    argv: tuple[str, ...]


@dataclass
class SuiteRun:
    """One run of a test command, while it is prepared and while its reports are read."""

    shell: ComponentShell
    command: str
    reports: Path
    """A new folder that the tests may write."""
    cover: Sequence[str] = ()
    """The files whose lines are to be measured, from the repository's root."""
    only: Selection = field(default_factory=Selection)
    stop_early: bool = False
    variables: dict[str, str] = field(default_factory=dict)
    failed_before: str = ""
    """The output of the run that this one repeats."""
    facts: list[Fact] = field(default_factory=list)
    """What the probes reported, once the command has ended."""

    def extend(self, name: str, *values: str, separator: str = " ") -> None:
        """Add to a variable that the project may have set too."""
        known = self.shell.stated_variables().get(name, "")
        self.variables[name] = separator.join(filter(None, (known, *values)))

    @property
    def runners(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(fact.runner for fact in self.facts if fact.runner))


@dataclass(frozen=True)
class Toolchain:
    """How one folder is installed and tested.

    Commands are as a user would type them in that folder; None where there is nothing to do.
    """

    name: str
    language: str | None = None
    install: str | None = None
    lint: str | None = None
    test: str | None = None
    stated: Commands = field(default_factory=Commands)
    """The commands that a person gave, and that detection therefore left alone."""

    rank: ClassVar[int] = 50
    """Of several toolchains in one folder, the lowest that has tests is the main one."""
    manifests: ClassVar[tuple[str, ...]] = ()
    """The files that list its dependencies."""
    programs: ClassVar[tuple[str, ...]] = ()
    """What the machine must have, whatever the commands are."""
    runtimes: ClassVar[tuple[Runtime, ...]] = ()
    """The interpreters and compilers that it may pin."""
    lock_files: ClassVar[tuple[str, ...]] = ()
    public_hosts: ClassVar[tuple[str, ...]] = ()
    """Where its packages come from when nobody has named an index."""
    brought: ClassVar[tuple[str, ...]] = ()
    """Programs that an install brings or Fleet lends, so that the machine need not have them."""
    measures: ClassVar[tuple[str, ...]] = ()
    """The suffixes of the files whose line coverage it can measure."""
    without_scripts: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Variables with which an install runs none of the packages' own scripts."""
    syntax: ClassVar[SyntaxCheck | None] = None

    # Detection

    @classmethod
    def detect(cls, folder: Folder) -> Self | None:
        """The toolchain that a manifest in `folder` declares."""
        return None

    @classmethod
    def guess(cls, folder: Folder) -> Self | None:
        """The toolchain of source files that have no manifest."""
        return None

    @property
    def rules_out_guesses(self) -> bool:
        """Whether its manifest shows what the folder is written in."""
        return True

    def has_tests(self, folder: Folder) -> bool:
        """Whether `test` has anything to run."""
        sources = (path for path in folder.files if path.endswith(self.measures or ""))
        return self.test is not None and any(map(is_test_file, sources))

    def is_member(self, folder: Folder, below: Folder) -> bool:
        """Whether `folder` is the root of a workspace that `below` belongs to."""
        return False

    def covers(self, folder: Folder, below: Folder) -> bool:
        """Whether its install and test commands take care of a manifest in a folder below."""
        return self.is_member(folder, below)

    @classmethod
    def checks_syntax(cls, folder: Folder) -> bool:
        """Whether `syntax` can judge the sources in `folder`."""
        return True

    # Installing

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        """Every command gets those of every toolchain, since a Makefile can start any program."""
        return PackageVariables({}, {}, {})

    @classmethod
    def index_settings(cls) -> IndexSettings:
        """What its package managers would find in the worker's own account."""
        return IndexSettings()

    def declared_indexes(self, folder: Folder) -> str:
        """Text that holds the addresses of the indexes that the folder's files name."""
        return ""

    def pins(self, folder: Folder) -> list[Pin]:
        """The runtimes that it needs, and the versions that the repository asks for."""
        return [Pin(runtime) for runtime in self.runtimes]

    def prepare(self, shell: ComponentShell) -> Result | None:
        """Work before the install. Returns the result of a command that failed."""
        return None

    @classmethod
    def lend(cls, shell: ComponentShell, toolchain: "Toolchain", named: Collection[str]) -> None:
        """Bring those of its programs that any toolchain's commands have `named`."""

    def install_command(self, shell: ComponentShell) -> str | None:
        """What really runs for `install`. It must fetch all that the tests will need."""
        return self.install

    def lock_file(self, folder: Folder) -> str | None:
        """Its path from the repository's root. A workspace's member has it in a folder above."""
        places = ((each, name) for each in folder.upwards() for name in self.lock_files)
        return next((each.from_root(name) for each, name in places if name in each.files), None)

    def install_updating_lock(self, folder: Folder) -> str | None:
        """Stands in for an `install` that refuses a stale lock file."""
        return None

    def locked(self, text: str) -> object:
        """What a lock file says, less what differs between machines and versions of the tool."""
        return text.split()

    @classmethod
    def after_install(cls, shell: ComponentShell, toolchain: "Toolchain") -> Result | None:
        """Bring what any toolchain's tests need of it. Returns the result of a failed command."""
        return None

    def start_steps(self, start: str) -> list[str]:
        """What a person types in a fresh clone before the start command."""
        return [self.install] if self.install else []

    # Testing

    @classmethod
    def observe(cls, run: SuiteRun, toolchain: "Toolchain") -> None:
        """Have its test runners report. Any toolchain's test command may start them."""

    def test_command(self, run: SuiteRun) -> str:
        """What really runs for `run.command`, where variables cannot select or measure."""
        return run.command

    @classmethod
    def asks_again(cls, result: Result) -> bool:
        """Whether the run failed only because of what `observe` added."""
        return False

    @classmethod
    def output_reader(cls, run: SuiteRun, results: Results) -> Callable[[str], None] | None:
        """Gets each line that the tests print, where its runner leaves no report."""
        return None

    @classmethod
    def read_reports(cls, run: SuiteRun, results: Results) -> None:
        """Add what its runners wrote. Probes' facts and JUnit files are read for it."""

    @classmethod
    def undeclared(cls, run: SuiteRun, toolchain: "Toolchain", tests: Collection[str]) -> list[str]:
        """The packages that the tests needed, and that only Fleet had brought."""
        return []

    def coverage(self, run: SuiteRun) -> Coverage:
        """The lines of `run.cover` that ran. What it leaves out is reported as not measured."""
        return Coverage()
