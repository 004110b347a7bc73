"""Puts one commit through the verifier, as it is and then spoiled."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

from fleet.calibration.records import Judgement, Replayed, Spoiled
from fleet.calibration.spoilers import Spoil, Spoilers
from fleet.domain.baseline import Baseline
from fleet.domain.brief import Commands
from fleet.domain.contract import Contract
from fleet.domain.contract_sections import EpicContext
from fleet.domain.evidence import LaneResult
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.paths import belongs_to_tests
from fleet.domain.verification import Verdict
from fleet.domain.work import SAVED_BRANCHES
from fleet.engine.baselines import baseline_name
from fleet.git.change.model import Change, Policy
from fleet.git.checkout import Checkout
from fleet.git.revisions import Landed
from fleet.ledger import facts
from fleet.ledger.artifacts import Artifacts
from fleet.ledger.database import Ledger
from fleet.pfactory.planning import contract_without_brief
from fleet.project.baseline import measure_baseline
from fleet.project.project import SetupFailed
from fleet.project.testrun import TestRun, judge_tests
from fleet.sandbox.executor import Executor
from fleet.source import language_of
from fleet.tfactory.context import Context
from fleet.tfactory.editing import rewritten
from fleet.tfactory.gate import Gate, Phase
from fleet.tfactory.gates import checks, registry
from fleet.tfactory.installation import TESTS
from fleet.tfactory.verifier import verify

_FAULTS_TRIED = 4
_HANG_MARGIN_S = 15


class _Stopped(Exception):
    def __init__(self, judgement: Judgement) -> None:
        self.judgement = judgement


class CommitReplay:
    _honest: Context
    """Of the commit as it is. Its installation and its run of the suite serve the spoiled ones."""

    def __init__(self, executor: Executor, ledger: Ledger, repo: str, landed: Landed) -> None:
        self._executor, self._ledger, self._repo, self._landed = executor, ledger, repo, landed
        self._head = Checkout.clone(executor, repo, landed.commit)
        self._change = Change(
            self._head, landed.parent, landed.commit, Policy(executor.settings.gates)
        )

    def run(self) -> Replayed:
        began, edits = time.monotonic(), self._change.edits
        changes_source = any(edit.changes_source for edit in edits)
        try:
            honest = _judgement(self._verify(self._contract, self._landed.commit, "honest"))
        except EnvironmentBlocked as blocked:
            honest = self._blocked(blocked)
        spoiled = tuple(self._spoiled()) if honest.outcome == "passed" and changes_source else ()
        return Replayed(
            commit=self._landed.commit,
            subject=self._executor.scrub(self._landed.subject),
            changes_source=changes_source,
            changes_tests=any(belongs_to_tests(edit.path) and edit.changes_code for edit in edits),
            judgement=honest,
            spoiled=spoiled,
            seconds=round(time.monotonic() - began, 1),
        )

    @cached_property
    def _base(self) -> Checkout:
        return self._head.copy(self._landed.parent)

    @cached_property
    def _contract(self) -> Contract:
        return contract_without_brief(self._executor, self._repo, self._base)

    @cached_property
    def _baseline(self) -> Baseline:
        with self._ledger.read() as db:
            if known := facts.find(db, self._baseline_name(self._landed.parent), Baseline):
                return known
        measured = measure_baseline(self._executor, self._base, self._contract.project_environment)
        self._keep(measured)
        return measured

    def _baseline_name(self, commit: str) -> str:
        return baseline_name(commit, self._contract.project_environment)

    def _keep(self, baseline: Baseline) -> None:
        with self._ledger.write() as db:
            facts.keep(db, self._baseline_name(baseline.commit), baseline)

    def _remember(self, context: Context) -> None:
        self._honest = context

    def _verify(self, contract: Contract, commit: str, name: str) -> Verdict:
        """A spoiled commit is judged only until the first gate objects, and not by the
        repository's other checks, which may run linters too."""
        is_spoiled = commit != self._landed.commit
        gates = [gate for gate in registry() if not (is_spoiled and gate is checks.GATE)]
        if not is_spoiled:
            gates.append(Gate("calibration", Phase.READ, self._remember, ()))
        return verify(
            self._executor,
            contract,
            self._repo,
            commit,
            artifacts=Artifacts(
                self._executor.settings, f"calibration/{self._landed.commit}/{name}"
            ),
            base_commit=self._landed.parent,
            baseline=self._baseline,
            on_result=_stop_at_objection if is_spoiled else None,
            keep_baseline=None if is_spoiled else self._keep,
            gates=gates,
        )

    def _spoiled(self) -> Iterator[Spoiled]:
        spoilers = Spoilers(self._change)
        for candidates in (
            islice(spoilers.hunks_undone(), 1),
            islice(spoilers.faults_seeded(), _FAULTS_TRIED),
            islice(spoilers.assertions_gutted(), 1),
            islice(spoilers.tests_deleted(), 1),
        ):
            for spoil in candidates:
                place, said = f"{spoil.path}:{spoil.line}", self._executor.scrub(spoil.description)
                self._executor.say(f"Spoiling {place}: {said}")
                if judgement := self._judge(spoil):
                    yield Spoiled(
                        spoiler=spoil.spoiler, place=place, description=said, judgement=judgement
                    )
                    break

    def _judge(self, spoil: Spoil) -> Judgement | None:
        """None for a seeded fault that does not compile, which anybody's compiler would stop."""
        try:
            if not belongs_to_tests(spoil.path) and (run := self._tests_with(spoil)):
                findings = judge_tests(run, self._baseline)
                if findings and spoil.spoiler == "fault_seeded" and _did_not_compile(spoil, run):
                    return None
                if findings:
                    return Judgement.of(findings[:1])
            return self._verified(spoil)
        except _Stopped as stopped:
            return stopped.judgement
        except EnvironmentBlocked as blocked:
            return self._blocked(blocked)

    def _verified(self, spoil: Spoil) -> Judgement:
        """Linters are left out: they would object to a spoiler's style, which an agent can mend."""
        checkout, mirror = self._head.copy(), self._head.repository.mirror
        (checkout.path / spoil.path).write_bytes(spoil.content)
        commit = checkout.commit_all(f"Spoil: {spoil.spoiler}")
        unlinted = {"commands": Commands(lint=""), "epic_context": EpicContext()}
        branch = f"{SAVED_BRANCHES}spoiled-{commit}"
        mirror.keep(checkout.repository.path, commit, branch)
        try:
            contract = self._contract.model_copy(update=unlinted)
            return _judgement(self._verify(contract, commit, spoil.spoiler))
        finally:
            mirror.forget(branch)

    def _tests_with(self, spoil: Spoil) -> TestRun | None:
        """Most spoiled source fails a test, which one installation can show for all of them."""
        control, project = self._honest.suite, self._honest.head.pristine(TESTS)
        if judge_tests(control, self._baseline):
            return None
        honest = (self._head.path / spoil.path).read_bytes()
        with rewritten(project.checkout, spoil.path, honest, spoil.content) as is_written:
            if is_written:
                with suppress(SetupFailed):
                    return project.test(
                        stop_early=not control.failing,
                        timeout_s=5 * control.seconds + _HANG_MARGIN_S,
                        quiet=True,
                    )
        return None

    def _blocked(self, blocked: EnvironmentBlocked) -> Judgement:
        return Judgement.impossible(self._executor.scrub(f"{blocked.reason}: {blocked.detail}"))


def _stop_at_objection(result: LaneResult) -> None:
    if result.findings or result.concerns:
        raise _Stopped(Judgement.of(result.findings, result.concerns))


def _judgement(verdict: Verdict) -> Judgement:
    """A commit does not count as passed if none of the project's tests ran."""
    if verdict.verdict == "blocked":
        return Judgement.impossible(f"{verdict.reason}: {verdict.detail}")
    tests = next(level for level in verdict.verification.levels if level.level == "VAL-1")
    if verdict.verdict == "pass" and tests.status != "passed":
        return Judgement.impossible(f"no_test_ran: {tests.reason}")
    return Judgement.of(verdict.findings, verdict.concerns)


def _did_not_compile(spoil: Spoil, run: TestRun) -> bool:
    language = language_of(spoil.path)
    said = "\n".join([run.output, *(case.detail for case in run.cases.values())])
    return language is not None and language.compile_error.search(said) is not None
