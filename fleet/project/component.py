"""One folder of a checkout, with its toolchain, its install and its test run."""

from collections.abc import Sequence
from typing import Any

from fleet.domain.baseline import Baseline
from fleet.domain.brief import Commands
from fleet.domain.contract import Lane
from fleet.domain.evidence import Finding
from fleet.domain.failure import EnvironmentBlocked
from fleet.git.checkout import Checkout
from fleet.project.component_shell import ComponentShell
from fleet.project.folder import Folder
from fleet.project.installers import with_uv
from fleet.project.suite import run_suite
from fleet.project.testrun import TestRun
from fleet.project.toolchains import detect_toolchain, known_toolchains, package_variables
from fleet.sandbox.bench import Bench, require_tools
from fleet.sandbox.process import Result
from fleet.shell.commands import steps


class Component:
    """Commands run in the folder `path`. File paths and test ids start at the repository's root."""

    def __init__(
        self,
        bench: Bench,
        checkout: Checkout,
        commands: Commands,
        path: str = ".",
        language: str | None = None,
    ) -> None:
        self.bench, self.folder = bench, Folder(checkout, path)
        self.toolchain = detect_toolchain(checkout, commands, path, language)
        self.shell = ComponentShell(bench, self.folder, package_variables(bench.cache_dir))

    @property
    def path(self) -> str:
        return self.folder.path

    def install(self, baseline: Baseline | None = None) -> Finding | None:
        """A finding if the code is at fault. A hang is, only if the base installed without one."""
        toolchain, shell = self.toolchain, self.shell
        self.require_tools(installed=False)
        if failed := toolchain.prepare(shell):
            return self._install_fault(failed, f"{toolchain.language}_unavailable")
        command = with_uv(toolchain.install_command(shell) or "")
        lines = (command, toolchain.test or "", toolchain.stated.serve or "")
        named = {toolchain.name, *(words[0] for line in lines for words in steps(line))}
        for kind in known_toolchains():
            kind.lend(shell, toolchain, named)
        if command:
            result = shell.fetch(command)
            if result.hung and (baseline is None or baseline.toolchain == "none"):
                raise _hung_install(command, result)
            if not result.ok:
                return self._install_fault(result)
        for kind in known_toolchains():
            kind.after_install(shell, toolchain)
        self.require_tools(installed=True)
        return None

    def require_tools(self, *, installed: bool) -> None:
        """Raise `missing_tool` for a program that the machine lacks and no install will bring."""
        toolchain = self.toolchain
        brought = {program for kind in known_toolchains() for program in kind.brought}
        needed = [toolchain.install, *toolchain.programs]
        if installed or not toolchain.install:
            needed.append(toolchain.test)
        for command in filter(None, needed):
            if not any(words[0] in brought for words in steps(command)):
                require_tools(self.bench, command, self.shell.search_path())

    def measures(self, path: str) -> bool:
        """Whether a test run can tell which lines of this file ran."""
        return self.folder.holds(path) and path.endswith(self.toolchain.measures)

    def test(
        self, cover: Sequence[str] = (), command: str | None = None, **options: Any
    ) -> TestRun:
        """Per-test results, and for the files in `cover` the lines that ran.

        `options` are those of a `Command`, such as `env` and `reach`.
        """
        command = command or self.toolchain.test
        if not command:
            return TestRun(None)
        return run_suite(self.shell, self.toolchain, command, cover, **options)

    def _install_fault(self, result: Result, code: str = "install_failed") -> Finding:
        root = f"{self.folder.checkout.path}/"
        return Finding(
            lane=Lane.UNIT,
            code="install_hung" if result.hung else code,
            sent=self.toolchain.install or "",
            expected="the project installs in a fresh environment",
            observed=result.output[-3000:].replace(root, "") or result.ending,
        )


def _hung_install(command: str, result: Result) -> EnvironmentBlocked:
    return EnvironmentBlocked(
        "command_hung",
        f"The install command `{command}` hung. Make it end by itself, or raise limits.stall_s "
        f"or limits.command_s.install. Its last output:\n{result.output[-600:]}",
    )
