"""Runs the gates on the strength of the evidence, once the change's tests and proofs pass."""

from functools import partial

from fleet.domain.acceptance import Acceptance
from fleet.domain.assurance import Observation, Strength, build_verification
from fleet.domain.baseline import Baseline
from fleet.domain.contract import Contract, Lane, Probe
from fleet.domain.evidence import Concern, LaneResult
from fleet.domain.verification import ChangedTests
from fleet.project.baseline import listed
from fleet.project.testrun import TestRun
from fleet.tfactory.installation import Installation
from fleet.tfactory.lane_log import LaneLog
from fleet.tfactory.strength.assertion_free import assertion_free, refused_ids
from fleet.tfactory.strength.changed_code import ChangedCode
from fleet.tfactory.strength.flakiness import flaky_by_chance
from fleet.tfactory.strength.mutation import MutationTesting
from fleet.tfactory.strength.on_base import (
    TestsOnBase,
    criteria_on_base,
    suite_on_base,
    tests_on_old_code,
)
from fleet.tfactory.strength.red_tests import masked_functions
from fleet.tfactory.strength.relevant_tests import RelevantTests

MAX_TESTS_NAMED = 200
# Every service must meet these, so they say nothing about what a brief asked for.
_UPKEEP = (Probe.DEPENDENCIES, Probe.DEPLOYABLE)


class StrengthGates:
    """`run` is the whole suite's run on the change. The contract may have no criteria."""

    def __init__(
        self,
        code: ChangedCode,
        head: Installation,
        base: Installation,
        baseline: Baseline,
        run: TestRun,
        lane_log: LaneLog,
    ) -> None:
        self._code, self._head, self._base = code, head, base
        self._baseline, self._run, self._log = baseline, run, lane_log
        self._relevant = RelevantTests(code, baseline, run)
        self._project = partial(head.pristine, "some of the project's tests")

    def run(self, contract: Contract, acceptance: Acceptance) -> Strength:
        code, baseline, run = self._code, self._baseline, self._run
        policy = code.change.policy
        on_base = criteria_on_base(code, self._base, contract, acceptance, baseline)
        block = build_verification(contract, self._log.observations, acceptance, on_base)
        asked = {each.id for each in contract.criteria if each.probe not in _UPKEEP}
        proofs = [t for t in block.traceability if t.ac_id in asked and t.status == "passed"]

        tests = self._tests_on_base()
        must_show = not policy.refactor and bool(
            proofs or (run.cases and not code.changes_only_types)
        )
        must_show &= bool(proofs or code.test_edits)  # Else `untested_change` has said it all.
        is_shown = bool(tests.new) or any(trace.shows == "new" for trace in proofs)
        if must_show and not is_shown:
            whole = suite_on_base(code, self._base, baseline, run)
            preserved = tuple(test for test in tests.preserved if test not in whole.new)
            tests = TestsOnBase(whole.new, preserved, {**tests.cases, **whole.cases})
            is_shown = bool(tests.new)

        findings, notes = assertion_free(code, tests.cases)
        unshown = (
            [_nothing_new([t.ac_id for t in proofs], tests)] if must_show and not is_shown else []
        )
        concerns = [
            *unshown,
            *masked_functions(code, baseline, run, self._project),
            *flaky_by_chance(code, self._relevant, baseline, run, self._project),
        ]
        tests = tests.without(refused_ids(code, findings, (*tests.new, *tests.preserved)))
        marked = [(t.ac_id, t.shows) for t in block.traceability]
        new = [*(name for name, shows in marked if shows == "new"), *tests.new]
        kept = [*(name for name, shows in marked if shows == "preserved"), *tests.preserved]
        notes += listed("Proof of new behaviour, which fails on the base", new)
        notes += listed("Proof of preserved behaviour, which passes on the base too", kept)
        unrun = {test.label for test in code.tests_missing_from(run.having("passed", "failed"))}
        notes += listed("These new or edited tests were skipped, or reported no result", unrun)
        self._record(
            "on the base",
            LaneResult(lane=Lane.UNIT, findings=findings, concerns=concerns, notes=notes),
        )

        mutation = None
        is_rejected = any(each.result.findings for each in self._log.observations)
        wants_mutants = policy.gates.min_mutation_score > 0 and not policy.refactor
        if wants_mutants and code.source_edits and run.having("passed") and not is_rejected:
            result, mutation = MutationTesting(code, self._relevant, run).judge(self._project())
            self._record("mutation testing", result)
        named = ChangedTests(
            new=tests.new[:MAX_TESTS_NAMED], preserved=tests.preserved[:MAX_TESTS_NAMED]
        )
        return Strength(on_base, named, mutation)

    def _tests_on_base(self) -> TestsOnBase:
        """The change's own tests, and those that were red on the base and that it fixed."""
        run, own = self._run, self._relevant.own_tests
        tests = TestsOnBase()
        if own or self._code.test_edits:
            tests = tests_on_old_code(self._code, self._project(), run, own)
        fixed = {*self._baseline.red}.intersection(run.having("passed"))
        preserved = tuple(test for test in tests.preserved if test not in fixed)
        return TestsOnBase(tuple(sorted(fixed.union(tests.new))), preserved, tests.cases)

    def _record(self, name: str, result: LaneResult) -> None:
        self._log.record(name, Observation("VAL-1", result))


def _nothing_new(criteria: list[str], tests: TestsOnBase) -> Concern:
    detail = [
        "No check or test fails without the change and passes with it, so nothing shows that the "
        "change does what it is meant to.",
        *listed("These criteria hold on the base too", criteria),
        *listed("These new tests pass on the base too", tests.preserved),
        "If behaviour is not meant to change, a brief can say `refactor: true`.",
    ]
    return Concern(code="nothing_proven_new", detail=" ".join(detail))
