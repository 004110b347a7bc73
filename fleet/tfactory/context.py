"""What gates ask: the base, the change, and runs of either or of a mix. Each run is made once."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fleet.domain.acceptance import Acceptance
from fleet.domain.baseline import Baseline
from fleet.domain.contract import Contract
from fleet.domain.evidence import Finding, LaneResult
from fleet.domain.kind import Kind
from fleet.domain.policy import is_policy
from fleet.domain.review import Fault
from fleet.domain.verification import ChangedTests, Mutation, Trace
from fleet.git.change.model import Change, Edit, Policy
from fleet.git.checkout import Checkout
from fleet.ledger.artifacts import Artifacts
from fleet.project.other_settings import Setting
from fleet.project.project import Project, SetupFailed
from fleet.project.testrun import TestRun
from fleet.sandbox.executor import Executor
from fleet.tfactory.changed_code import ChangedCode
from fleet.tfactory.editing import files_from
from fleet.tfactory.installation import TESTS, Installation
from fleet.tfactory.judge import as_on_base
from fleet.tfactory.kinds import kind_of
from fleet.tfactory.lane_log import LaneLog
from fleet.tfactory.relevant_tests import RelevantTests
from fleet.tfactory.triage import Repairs

MIN_PATIENCE_S = 30
# Folders whose files are data or somebody else's, and often do not parse on purpose.
_NOT_OWN = re.compile(r"_*(fixtures?|test_?data|data|templates?|vendor|node_modules)_*|.*\{\{.*")


@dataclass
class Shown:
    """What gates learned for the verdict, beside their objections."""

    on_base: dict[str, Trace] = field(default_factory=dict)
    """How each criterion's proof ended on the base, by the criterion's id."""
    tests: ChangedTests | None = None
    mutation: Mutation | None = None
    faults: tuple[Fault, ...] = ()
    reviewed_by: str | None = None


@dataclass
class Context:
    """Nothing is installed or run until a gate asks. Without `base_commit`, only `head` exists."""

    clone: Checkout
    """The judged commit. Nothing runs here."""
    contract: Contract
    acceptance: Acceptance
    artifacts: Artifacts
    log: LaneLog
    base_commit: str | None = None
    known_baseline: Baseline | None = None
    repairs: Repairs = field(default_factory=Repairs)
    reviewer: Callable[["Context"], LaneResult] | None = None
    shown: Shown = field(default_factory=Shown)
    _runs: dict[object, TestRun] = field(default_factory=dict)

    @property
    def executor(self) -> Executor:
        return self.clone.executor

    @property
    def has_base(self) -> bool:
        return bool(self.base_commit)

    @property
    def notes(self) -> list[str]:
        """What runs altered in the change's installation, if there is one."""
        return self.head.notes if "head" in vars(self) else []

    @cached_property
    def head(self) -> Installation:
        """`head.pristine("who asks")` is the installed change, to run anything in."""
        environment = self.contract.project_environment
        baseline = (self.known_baseline or self.base.start_measuring()) if self.has_base else None
        return Installation(self.executor, self.clone, self.clone.head, environment, baseline)

    @cached_property
    def base(self) -> Installation:
        environment = self.contract.project_environment
        return Installation(self.executor, self.clone, self.change.base, environment)

    @cached_property
    def change(self) -> Change:
        assert self.base_commit, "A gate that reads the change must declare `needs_base`."
        policy = Policy.of(self.contract, self.executor.settings.gates)
        return Change(self.clone, self.base_commit, self.clone.head, policy)

    @cached_property
    def kind(self) -> Kind:
        """The declared kind, if the diff fits it. No gate may trust the contract's own."""
        return kind_of(self.contract.kind, self.change) if self.has_base else Kind.FEATURE

    @cached_property
    def code(self) -> ChangedCode:
        return ChangedCode(self.change)

    @cached_property
    def own_files(self) -> dict[str, str | None]:
        """The files to judge, each with its path on the base. With no base, that is all files."""
        files: dict[str, str | None] = dict.fromkeys(self.clone.files())
        if self.has_base:
            files = {e.path: e.old_path if e.old else None for e in self.change.edits if e.new}
        return {
            path: old_path
            for path, old_path in files.items()
            if not any(map(_NOT_OWN.fullmatch, path.split("/")[:-1]))
        }

    @cached_property
    def baseline(self) -> Baseline:
        """The base's tests on the base."""
        return self.known_baseline or self.base.measured()

    @cached_property
    def project(self) -> Project:
        """The installed change, to ask about its components. Run nothing in it."""
        return self.head.pristine(TESTS)

    @cached_property
    def suite(self) -> TestRun:
        """All the change's tests on the change, with the coverage of the lines that it changes."""
        cover = self.code.to_cover(self.project.measures) if self.has_base else ()
        return self.head.pristine(TESTS).test(cover=[edit.path for edit in cover])

    @cached_property
    def relevant(self) -> RelevantTests:
        return RelevantTests(self.code, self.baseline, self.suite)

    @cached_property
    def own_tests_on_base(self) -> TestRun:
        """The tests that the change adds or edits, with the base's source put back."""
        paths = self.code.paths_beside_tests
        if not (self.relevant.own and paths):
            return TestRun(None)
        self.executor.say("Running the change's new tests on the base's code.")
        return self.test(self.head, self.relevant.own, mixed=paths)

    @property
    def findings(self) -> list[Finding]:
        """What the gates before this one have sent to the fixer."""
        return [finding for each in self.log.observations for finding in each.result.findings]

    @property
    def is_broken(self) -> bool:
        return not all(is_policy(finding.code) for finding in self.findings)

    def test(
        self,
        side: Installation,
        only: Collection[str] = (),
        *,
        mixed: Collection[str] = (),
        cover: Collection[str] = (),
        undone: Sequence[Edit] = (),
        setting: Setting | None = None,
        repeat: int = 0,
    ) -> TestRun:
        """The tests of `side`, which is `head` or `base`, with the other side's files `mixed` in.

        `only` names test ids and files. With edits `undone`, the base's test commands run. The
        same question gets the same run, unless `repeat` differs. A run that takes far longer than
        the change's whole suite counts as hung.
        """
        sets = (only, mixed, cover, [edit.path for edit in undone])
        key = (side.commit, *map(frozenset, sets), setting, repeat)
        if key not in self._runs:
            other = self.change.base if side is self.head else self.change.head
            project, setting = side.pristine(TESTS), setting or Setting()
            checkout = project.checkout
            try:
                with files_from(checkout, other, sorted(mixed)), as_on_base(checkout, undone):
                    self._runs[key] = project.test(
                        sorted(cover),
                        self.baseline.commands if undone else None,
                        only=only,
                        env=dict(setting.variables),
                        timeout_s=max(MIN_PATIENCE_S, 3 * self.suite.seconds),
                        quiet=True,
                    )
            except SetupFailed:
                self._runs[key] = TestRun(None)
        return self._runs[key]
