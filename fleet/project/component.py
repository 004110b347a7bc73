"""One folder of a checkout, with its toolchain, its install and its test run."""

import contextlib
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fleet.domain.baseline import Baseline
from fleet.domain.brief import Commands
from fleet.domain.contract import Lane
from fleet.domain.environment import POSTGRES_EXTENSIONS
from fleet.domain.evidence import Finding
from fleet.domain.excerpt import both_ends
from fleet.domain.failure import EnvironmentBlocked, NetworkUnavailable
from fleet.domain.shell.commands import steps
from fleet.git.checkout import Checkout
from fleet.git.folder import Folder
from fleet.onboarding.pins import Pin
from fleet.onboarding.toolchains import detect_toolchain, known_toolchains
from fleet.project.component_shell import ComponentShell, SharedEnvironment
from fleet.project.indexes import index_settings
from fleet.project.installers import with_uv
from fleet.project.runners import RUNNERS, package_variables
from fleet.project.runners.base import Runner, Selection, SuiteRun
from fleet.project.runtimes import PinUnmet, demanded_pin, locate, tool_pin
from fleet.project.suite import run_suite
from fleet.project.testrun import TestRun
from fleet.sandbox.executor import Executor, require_tools
from fleet.sandbox.files import read_bytes
from fleet.sandbox.process import Result

MAX_LOCK_BYTES = 64 * 2**20


class Component:
    """Commands run in the folder `path`. File paths and test ids start at the repository's root."""

    def __init__(
        self,
        executor: Executor,
        checkout: Checkout,
        commands: Commands,
        path: str = ".",
        language: str | None = None,
        shared: SharedEnvironment | None = None,
    ) -> None:
        self.executor, self.folder = executor, Folder(checkout, path)
        self.toolchain = detect_toolchain(checkout, commands, path, language)
        variables, around = package_variables(executor.cache_dir), shared or SharedEnvironment()
        self.shell = ComponentShell(executor, self.folder, variables, index_settings(), around)
        every = [kind(self.shell, self.toolchain) for kind in RUNNERS]
        own = (runner for runner in every if runner.is_own)
        self._runner = next(own, Runner(self.shell, self.toolchain))
        self._runners = list(dict.fromkeys([self._runner, *every]))
        self._has_runtimes = False
        self._settled: set[str] = set()
        """The runtimes whose version no install may ask to change."""

    @property
    def path(self) -> str:
        return self.folder.path

    @property
    def shares_cache(self) -> bool:
        return self.toolchain.name in self._runner.sharing_cache

    def install(self, baseline: Baseline | None = None) -> Finding | None:
        """A finding if the code is at fault.

        A hang or a version that cannot be had is its fault only if the base installed.
        """
        toolchain = self.toolchain
        base_installed = baseline is not None and baseline.toolchain != "none"
        try:
            self.require_tools(installed=False)
        except PinUnmet as unmet:
            if baseline is None:
                raise
            return self._fault(f"{toolchain.language}_unavailable", unmet.detail)
        if failed := self._prepare():
            return self._install_fault(failed, f"{toolchain.language}_unavailable")
        result = self._run_install()
        while result and not result.ok and self._meets_demand(result.output):
            result = self._prepare() or self._run_install()
        if result and result.hung and not base_installed:
            raise _hung_install(toolchain.install or "", result)
        if result and not result.ok:
            return self._install_fault(result)
        if baseline and (stale := self._lock_left_stale(baseline.commit)):
            return stale
        for runner in self._runners:
            if failed := runner.after_install():
                return self._install_fault(failed)
        self.require_tools(installed=True)
        return None

    def require_tools(self, *, installed: bool) -> None:
        """Raise `missing_tool` for a program that the machine lacks and no install will bring."""
        self._find_runtimes()
        toolchain = self.toolchain
        brought = {program for kind in known_toolchains() for program in kind.brought}
        needed = [toolchain.install, *toolchain.programs]
        if installed or not toolchain.install:
            needed.append(toolchain.test)
        for command in filter(None, needed):
            if not any(words[0] in brought for words in steps(command)):
                require_tools(self.executor, command, self.shell.search_path())

    def measures(self, path: str) -> bool:
        """Whether a test run can tell which lines of this file ran."""
        return self.folder.holds(path) and path.endswith(self.toolchain.suffixes)

    def test(
        self,
        cover: Sequence[str] = (),
        command: str | None = None,
        *,
        only: Iterable[str] = (),
        stop_early: bool = False,
        **options: Any,
    ) -> TestRun:
        """Per-test results, and for the files in `cover` the lines that ran.

        `only` names test files and test ids. A runner that cannot pick them runs their files, or
        everything. `stop_early` ends the run at the first failure, where the runner can.
        `options` are those of a `Command`, such as `env` and `timeout_s`.
        """
        command = command or self.toolchain.test
        if not command:
            return TestRun(None)
        reports = self.executor.folder("report")
        run = SuiteRun(self.shell, command, reports, cover, Selection.of(only), stop_early)
        return run_suite(run, self._runners, options)

    def _find_runtimes(self) -> None:
        """The project file's `tools` outrank the pins in the repository's other files."""
        if self._has_runtimes:
            return
        shell, known = self.shell, [each for kind in known_toolchains() for each in kind.runtimes]
        stated = [tool_pin(spec, known) for spec in shell.shared.tools]
        pins = {pin.runtime.package: pin for pin in (*self.toolchain.pins(self.folder), *stated)}
        self._settled = {pin.runtime.package for pin in stated}
        for package, pin in pins.items():
            if package not in POSTGRES_EXTENSIONS:  # Those come with the service.
                self._use(pin)
        self._has_runtimes = True

    def _use(self, pin: Pin) -> None:
        shell, runtime = self.shell, pin.runtime
        if program := locate(self.executor, pin):
            shell.readable.append(program.parent.parent)
            shell.programs += [program.parent] if program.name == runtime.program else []
        own = shutil.which(runtime.program, path=self.executor.variables["PATH"])
        shell.runtimes[runtime.package] = program or Path(own or runtime.program)

    def _meets_demand(self, output: str) -> bool:
        """Change to the newer program that a failed install asks for, unless a file pins it."""
        pinned = {pin.runtime for pin in self.toolchain.pins(self.folder) if pin.is_one_series}
        for runtime in set(self.toolchain.runtimes) - pinned:
            if runtime.package not in self._settled and (pin := demanded_pin(runtime, output)):
                self._settled.add(runtime.package)
                before = self.shell.programs
                self.shell.programs = []
                with contextlib.suppress(PinUnmet):
                    self._use(pin)
                is_changed = bool(self.shell.programs)
                self.shell.programs += before
                if is_changed:
                    wanted = f"{runtime.program} {pin.versions.for_conda}"
                    self.executor.note(f"The install asked for {wanted}, which was then used.")
                    return True
        return False

    def _prepare(self) -> Result | None:
        return next(filter(None, (runner.prepare() for runner in self._runners)), None)

    def _run_install(self) -> Result | None:
        """An installer that refuses a stale lock file is asked again, and may then update it."""
        toolchain, command = self.toolchain, with_uv(self._runner.install_command() or "")
        result = self._fetch(command) if command else None
        if result and not (result.ok or result.hung or toolchain.stated.install):
            relaxed = toolchain.install_updating_lock(self.folder)
            return self._fetch(relaxed) if relaxed else result
        return result

    def _fetch(self, command: str) -> Result:
        """A package's script may want a download, such as a browser, from a host out of reach."""
        try:
            return self.shell.fetch(command)
        except NetworkUnavailable:
            variables = dict(self._runner.without_scripts)
            if self.toolchain.stated.install or not variables:
                raise
        result = self.shell.fetch(command, env=variables)
        self.executor.note(
            f"`{command}` could not download what an install script asked for, so it ran "
            "without those scripts."
        )
        return result

    def _stale_lock(self) -> str | None:
        """The committed lock file that the install had to change."""
        lock, checkout = self.toolchain.lock_file(self.folder), self.folder.checkout
        written = lock and read_bytes(checkout.path, lock, MAX_LOCK_BYTES)
        if not (lock and written):
            return None
        texts = (written.decode("utf-8-sig", errors="replace"), checkout.read(lock) or "")
        now, committed = map(self._runner.locked, texts)
        return lock if now != committed else None

    def _lock_left_stale(self, base: str) -> Finding | None:
        """A change does not answer for a lock file that was stale before it."""
        lock, checkout = self._stale_lock(), self.folder.checkout
        if not lock:
            return None
        names = {*self.toolchain.manifests, Path(lock).name}
        if not any(Path(change.path).name in names for change in checkout.changes(base)):
            return None
        if lock in checkout.files(base):
            place = (self.path, self.toolchain.language, self.shell.shared)
            before = Component(self.executor, checkout.copy(base), self.toolchain.stated, *place)
            if before.install() is None and before._stale_lock():
                self.executor.note(f"{lock} is out of date, as it already was on the base.")
                return None
        return Finding(
            lane=Lane.UNIT,
            code="stale_lock_file",
            subject=lock,
            sent=self.toolchain.install or "",
            expected="the lock file agrees with the manifests",
            observed=f"Installing had to change {lock}. Update it with its tool, and commit it.",
        )

    def _install_fault(self, result: Result, code: str = "install_failed") -> Finding:
        output = both_ends(result.output.replace(f"{self.folder.checkout.path}/", ""), 3000)
        return self._fault("install_hung" if result.hung else code, output or result.ending)

    def _fault(self, code: str, observed: str) -> Finding:
        return Finding(
            lane=Lane.UNIT,
            code=code,
            sent=self.toolchain.install or "",
            expected="the project installs in a fresh environment",
            observed=observed,
        )


def _hung_install(command: str, result: Result) -> EnvironmentBlocked:
    return EnvironmentBlocked(
        "command_hung",
        f"The install command `{command}` hung. Make it end by itself, or raise limits.stall_s "
        f"or limits.command_s.install. Its last output:\n{result.output[-600:]}",
    )
