"""What Fleet asks of a toolchain. Each answer has a default, so a module states only its own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from fleet.domain.brief import Commands
from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.folder import Folder
from fleet.project.results import Fact, Results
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
    variables: dict[str, str] = field(default_factory=dict)
    failed_before: str = ""
    """The output of the run that this one repeats."""
    facts: list[Fact] = field(default_factory=list)
    """What the probes reported, once the command has ended."""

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
    brought: ClassVar[tuple[str, ...]] = ()
    """Programs that an install brings or Fleet lends, so that the machine need not have them."""
    measures: ClassVar[tuple[str, ...]] = ()
    """The suffixes of the files whose line coverage it can measure."""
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

    @classmethod
    def checks_syntax(cls, folder: Folder) -> bool:
        """Whether `syntax` can judge the sources in `folder`."""
        return True

    # Installing

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        """Every command gets those of every toolchain, since a Makefile can start any program."""
        return PackageVariables({}, {}, {})

    def prepare(self, shell: ComponentShell) -> Result | None:
        """Work before the install. Returns the result of a command that failed."""
        return None

    @classmethod
    def lend(cls, shell: ComponentShell, toolchain: "Toolchain", named: Collection[str]) -> None:
        """Bring those of its programs that any toolchain's commands have `named`."""

    def install_command(self, shell: ComponentShell) -> str | None:
        """What really runs for `install`. It must fetch all that the tests will need."""
        return self.install

    @classmethod
    def after_install(cls, shell: ComponentShell, toolchain: "Toolchain") -> None:
        """Bring what any toolchain's tests need of it, and their install did not."""

    def start_steps(self, start: str) -> list[str]:
        """What a person types in a fresh clone before the start command."""
        return [self.install] if self.install else []

    # Testing

    @classmethod
    def observe(cls, run: SuiteRun, toolchain: "Toolchain") -> None:
        """Have its test runners report. Any toolchain's test command may start them."""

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
        """The lines of `run.cover` that ran."""
        return Coverage()
