"""One commit, installed once, and handed to each lane as the install left it."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path

from fleet.domain.baseline import Baseline
from fleet.domain.environment import Environment
from fleet.domain.evidence import Finding
from fleet.domain.excerpt import first_few
from fleet.domain.failure import EnvironmentBlocked
from fleet.git.checkout import Checkout
from fleet.project.baseline import base_install_failed, baseline_of, has_more_than_documents
from fleet.project.project import Project
from fleet.sandbox.executor import Executor
from fleet.sandbox.files import read_text
from fleet.tfactory.build_output import BuildOutput
from fleet.tfactory.editing import restore
from fleet.tfactory.write_detector import WriteDetector

TESTS = "the project's tests"


class Installation:
    """Nothing is copied or installed until it is needed, and nothing ever runs in `source`."""

    _writes: WriteDetector
    _built: BuildOutput

    def __init__(
        self,
        executor: Executor,
        source: Checkout,
        commit: str,
        environment: Environment,
        baseline: Baseline | None = None,
    ) -> None:
        self.executor, self.source, self.commit = executor, source, commit
        self._environment, self._baseline = environment, baseline
        self._user = ""
        self._rewritten: set[Path] = set()
        self._is_installed = False
        self._fault: Finding | None = None
        self._measuring: Future[Baseline] | None = None
        self.notes: list[str] = []

    @property
    def fault(self) -> Finding | None:
        """Why the commit does not install."""
        if self._measuring:
            self._measuring.result()
        if not self._is_installed:
            self._install_first()
        return self._fault

    def start_measuring(self) -> Baseline:
        """Install and test the commit, beside other work where that is safe.

        Returns what is known of it before anything has run.
        """
        project = self._project
        if not has_more_than_documents(project.checkout):
            project.require_tools(installed=False)
            return Baseline(commit=self.commit)
        if not self._measuring:
            self._measuring = self.executor.meanwhile(self._measure)
        if not project.runs_beside_others:
            self._measuring.result()
        return Baseline(commit=self.commit, toolchain=project.toolchain.name)

    def measured(self) -> Baseline:
        """The commit's own tests. Raises if it does not install."""
        known = self.start_measuring()
        return self._measuring.result() if self._measuring else known

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.source.files(self.commit))

    def pristine(self, user: str) -> Project:
        """The project, less whatever its last user wrote. `user` is named if it writes.

        A user that comes twice in a row keeps the bytecode that it wrote.
        """
        _ = self.fault
        return self._handed_to(user)

    def keep_bytecode(self) -> None:
        """Compile the packages that were imported so far, once for all later users.

        A user's own bytecode could hold anything, so this is made where no project code runs.
        """
        shells = (component.shell for component in self._project.components.values())
        imported = {shell: files for shell in shells if (files := shell.python.imported())}
        if imported:
            components = self.pristine("Python's compiler").components.values()
            for shell in imported.keys() & {component.shell for component in components}:
                argv = ["python", "-I", "-S", "-m", "compileall", "-qq", "-i", "-"]
                shell.run(argv, stdin="\n".join(map(str, imported[shell])), quiet=True)
            self._writes = self._watch_writes()

    def _handed_to(self, user: str) -> Project:
        if self._user:
            altered = self._writes.undo_additions(
                lambda path: user == self._user and self._is_current_bytecode(path)
            )
            committed = self._committed(altered)
            if not self._built.put_back(sorted({*altered} - {*committed})):
                self._note(self._user, "the installation, which was made afresh", altered)
                del self._project
                if (fault := self._install()) and not self._fault:
                    detail = f"The commit installed once, but not again. {fault.summary}"
                    raise EnvironmentBlocked("install_failed", detail)
            elif altered:
                self._restore(self._user, committed)
                self._writes.accept_changes()
                self._rewritten.update(path.parent for path in committed if path.suffix == ".py")
        self._user = user
        return self._project

    def _is_current_bytecode(self, path: str) -> bool:
        """Python would not notice a user that rewrites a module in the second of its last date."""
        folder, is_bytecode, _ = path.partition("/__pycache__")
        return bool(is_bytecode) and Path(folder) not in self._rewritten

    @cached_property
    def _project(self) -> Project:
        return Project(self.executor, self.source.copy(self.commit), self._environment)

    def _measure(self) -> Baseline:
        if not self._is_installed:
            self._install_first()
        if self._fault:
            raise base_install_failed(self._fault)
        return baseline_of(self._handed_to(TESTS))

    def _install_first(self) -> None:
        self._fault = self._install()
        self._is_installed = True

    def _install(self) -> Finding | None:
        as_committed = WriteDetector([self._project.checkout.path])
        fault = self._project.install(self._baseline)
        self._restore("the install", self._committed(as_committed.altered()))
        self._built = BuildOutput(as_committed.added(), self.executor.folder("built"))
        self._writes = self._watch_writes()
        return fault

    def _watch_writes(self) -> WriteDetector:
        return WriteDetector([self._project.checkout.path, *self._project.installed_folders])

    def _committed(self, paths: Sequence[Path]) -> list[Path]:
        root = self._project.checkout.path
        inside = (path for path in paths if path.is_relative_to(root))
        return [path for path in inside if str(path.relative_to(root)) in self.files]

    def _restore(self, user: str, paths: Sequence[Path]) -> None:
        if not paths:
            return
        checkout = self._project.checkout
        names = [str(path.relative_to(checkout.path)) for path in paths]
        checkout.preload(names)
        edited = [name for name in names if read_text(checkout.path, name) != checkout.read(name)]
        restore(checkout, self.commit, names)
        if edited:
            paths = [checkout.path / name for name in edited]
            self._note(user, "committed files, which were put back", paths)

    def _note(self, user: str, what: str, paths: Sequence[Path]) -> None:
        root = self._project.checkout.path
        names = [str(p.relative_to(root)) if p.is_relative_to(root) else p.name for p in paths]
        self.notes.append(f"Running {user} altered {what}: {first_few(names, 5)}.")
        self.executor.say(self.notes[-1])
