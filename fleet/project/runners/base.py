"""What a package manager and its test runners need of Fleet, beyond running their commands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from fleet.domain.baseline import WHOLE_COMMAND
from fleet.domain.paths import is_code
from fleet.domain.shell.commands import steps
from fleet.git.folder import Folder
from fleet.onboarding.toolchains import Toolchain
from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.index_settings import IndexSettings
from fleet.project.results import Fact, Results
from fleet.project.testrun import Coverage
from fleet.sandbox.process import Result


class SyntaxCheck(NamedTuple):
    """A program that reads a JSON list of files, and prints `[file, error]` for each bad one."""

    language: str
    suffixes: tuple[str, ...]
    argv: tuple[str, ...]
    can_judge: Callable[[Folder], bool] = lambda _: True


@dataclass(frozen=True)
class Selection:
    """Whole test files, and single tests by their ids. With neither, it is the whole suite."""

    files: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        """Only the whole suite can give the result of the whole command."""
        wanted = sorted(set(names))
        if WHOLE_COMMAND in wanted:
            return cls()
        files = tuple(name for name in wanted if "::" not in name and is_code(name))
        return cls(files, tuple(sorted(set(wanted).difference(files))))

    def __bool__(self) -> bool:
        return bool(self.files or self.tests)

    @property
    def all_files(self) -> list[str] | None:
        """The files, and those that hold the tests. None if some id does not tell its file."""
        holders = {test.partition("::")[0] for test in self.tests}
        return sorted(holders.union(self.files)) if all(map(is_code, holders)) else None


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
    """What the plugins reported, once the command has ended."""
    junit_files: list[Path] = field(default_factory=list)
    """Those that it wrote in the checkout. Only where no plugin reported."""
    printed: Results = field(default_factory=Results)
    """The results in its output, for runners that leave no report."""
    crashed: dict[str, str] = field(default_factory=dict)
    """The test programs that began and never ended, each with what it last printed."""
    readers: list[Callable[[str], None]] = field(default_factory=list)
    """Each gets every line of that output."""
    undeclared: list[str] = field(default_factory=list)
    """The packages that the tests needed, and that only Fleet had brought."""
    notes: list[str] = field(default_factory=list)
    output: str = ""
    must_repeat: bool = False
    """It failed only because of what `observe` added."""

    def extend(self, name: str, *values: str, separator: str = " ") -> None:
        """Add to a variable that the project may have set too."""
        known = self.shell.stated_variables().get(name, "")
        self.variables[name] = separator.join(filter(None, (known, *values)))

    @property
    def runners(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(fact.runner for fact in self.facts if fact.runner))


class Runner:
    """Every component has one of each kind, since a Makefile can start any program.

    This class itself serves a toolchain that has no runner: its commands run as they are.
    """

    serves: ClassVar[tuple[str, ...]] = ()
    """The names of its own toolchains."""
    public_hosts: ClassVar[tuple[str, ...]] = ()
    """Where its packages come from when nobody has named an index."""
    without_scripts: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Variables with which an install runs none of the packages' own scripts."""
    syntax: ClassVar[SyntaxCheck | None] = None
    sharing_cache: ClassVar[tuple[str, ...]] = ()
    """Those of its toolchains whose package cache two sandboxes can use at once."""

    def __init__(self, shell: ComponentShell, toolchain: Toolchain) -> None:
        self.shell, self.toolchain = shell, toolchain
        self.is_own = toolchain.name in self.serves

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        return PackageVariables({}, {}, {})

    @classmethod
    def index_settings(cls) -> IndexSettings:
        """What its package managers would find in the worker's own account."""
        return IndexSettings()

    def prepare(self) -> Result | None:
        """Work before the install. Returns the result of a command that failed."""
        return None

    def after_install(self) -> Result | None:
        """Bring what the tests need besides. Returns the result of a command that failed."""
        return None

    def observe(self, run: SuiteRun, line: str) -> str:
        """Have its test runners report. Returns the shell line that really runs for `line`."""
        return line

    def read_reports(self, run: SuiteRun, results: Results) -> None:
        """Add what its runners wrote. The plugins' facts and JUnit files are read for it."""

    # Only a component's own runner is asked the rest.

    def install_command(self) -> str | None:
        """What really runs for `install`. It must fetch all that the tests will need."""
        return self.toolchain.install

    def locked(self, text: str) -> object:
        """What a lock file says, less what differs between machines and versions of the tool."""
        return text.split()

    def coverage(self, run: SuiteRun) -> Coverage:
        """The lines of `run.cover` that ran. What it leaves out is reported as not measured."""
        return Coverage()

    def _starts(self, program: str) -> bool:
        """Whether one of the component's commands names the program."""
        own = self.toolchain
        lines = "\n".join(filter(None, (own.name, own.install, own.test, own.stated.serve)))
        return any(words[0] == program for words in steps(lines))
