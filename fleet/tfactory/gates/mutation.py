"""Mutation testing: puts small faults into the changed lines, and sees whether tests notice.

Some mutants change nothing that a test could see, so one survivor never decides. Which are tried
depends on the change and on their outcomes, and not on how busy the machine is.
"""

import hashlib
from collections import Counter
from contextlib import suppress
from itertools import groupby
from typing import Literal

from fleet.domain.contract import Lane
from fleet.domain.evidence import Concern, Finding, LaneResult
from fleet.domain.verification import Mutation
from fleet.project.project import Project, SetupFailed
from fleet.project.testrun import TestRun
from fleet.sandbox.clock import awake
from fleet.sandbox.files import read_bytes
from fleet.source import MAX_SOURCE_BYTES, SourceFile, parse
from fleet.source.mutants import Mutant, mutants_of
from fleet.tfactory.changed_code import ChangedCode
from fleet.tfactory.context import Context
from fleet.tfactory.editing import rewritten
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.relevant_tests import RelevantTests, Selected, passed_tests, together

MAX_MUTANTS = 12
MAX_PER_LINE = 3
MAX_PER_KIND_OF_LITERAL = 3
LEAD = 3
"""Testing stops once the score would hold even if this many more mutants survived."""
MIN_CEILING_S = 120.0
"""For slow tests. The ceiling is this, or one run of the suite if that is longer."""
FEWEST_FOR_NO_KILL = 2
FEWEST_FOR_SCORE = 3
HANG_MARGIN_S = 5.0

_UNLOADABLE = b"\n)]} this line does not parse\n"

Outcome = Literal["killed", "hung", "survived", "void", "late"]
"""One that hung was noticed too. A void one did not compile, and a late one ran out of time."""


def run(context: Context) -> LaneResult | None:
    code, policy = context.code, context.change.policy
    is_wanted = policy.gates.min_mutation_score > 0 and not policy.refactor
    if not (is_wanted and code.testable_edits and context.suite.having("passed")):
        return None
    testing = MutationTesting(code, context.relevant, context.suite)
    judged, context.shown.mutation = testing.judge(context.head.pristine("the project's tests"))
    return judged


class MutationTesting:
    """`run` is the whole suite's run on the change, which passed."""

    def __init__(self, code: ChangedCode, relevant: RelevantTests, run: TestRun) -> None:
        self._relevant, self._run = relevant, run
        self._minimum = code.change.policy.gates.min_mutation_score
        self._changed = {edit.path: code.new_lines(edit) for edit in code.testable_edits}
        self._files: dict[str, SourceFile] = {}
        self._began, self._is_first = awake(), True
        self._deadline = self._began + max(MIN_CEILING_S, run.seconds)

    def judge(self, project: Project) -> tuple[LaneResult, Mutation | None]:
        self._project = project
        planned = self._plan()
        if not planned:
            return LaneResult(lane=Lane.UNIT), None
        tests = {mutant: self._relevant.reaching(mutant.path, mutant.line) for mutant in planned}
        patience_s = 3 * self._run.seconds + HANG_MARGIN_S
        self._control = self._test(together(list(tests.values())), max(patience_s, self._left_s))
        if self._control.hung or not self._control.having("passed"):
            return self._unjudged("the tests of the changed lines do not pass alone", holds=True)
        outcomes = self._outcomes(tests)
        unconfirmed = self._confirm(outcomes, tests)
        seen, (killed, survivors) = Counter(outcomes.values()), _tally(outcomes)
        timed_out = seen["late"] or seen["hung"] >= FEWEST_FOR_NO_KILL
        if timed_out and not seen["killed"] and len(survivors) < FEWEST_FOR_NO_KILL:
            return self._unjudged("its time ran out before a test failed for a mutant", holds=True)
        if not (killed or survivors):
            return self._unjudged("no mutant compiled", holds=True)
        if not killed and not self._is_loaded(survivors[0], tests[survivors[0]]):
            return self._unjudged("the tests run a built or installed copy of the changed files")
        report = Mutation(
            killed=killed,
            survivors=tuple(
                f"{each.path}:{each.line}: no {'nearby ' * (each in unconfirmed)}test notices if "
                f"{each.description}"
                for each in sorted(survivors)
            ),
            seconds=self._spent_s,
        )
        return _result(report, self._minimum), report

    def _outcomes(self, tests: dict[Mutant, Selected]) -> dict[Mutant, Outcome]:
        outcomes: dict[Mutant, Outcome] = {}
        for mutant, selected in tests.items():
            killed, survivors = _tally(outcomes)
            if killed >= self._minimum * (killed + len(survivors) + LEAD):
                break
            outcomes[mutant] = self._try(mutant, selected, self._control)
            self._is_first = False
        return outcomes

    def _confirm(
        self, outcomes: dict[Mutant, Outcome], tests: dict[Mutant, Selected]
    ) -> set[Mutant]:
        """Before survivors count against the change, they meet the whole suite. Gives the rest."""
        doubtful = [m for m in _tally(outcomes)[1] if not self._ran_all_that_reach(m, tests[m])]
        unconfirmed = set(doubtful)
        for mutant in doubtful:
            killed, survivors = _tally(outcomes)
            if not _fault(killed, killed + len(survivors), self._minimum):
                break
            outcome = self._try(mutant, (), self._run)
            if outcome in ("killed", "survived"):
                outcomes[mutant] = outcome
                unconfirmed.remove(mutant)
        return unconfirmed

    @property
    def _has_time(self) -> bool:
        """However slow the tests are, one mutant is tried."""
        return self._is_first or self._left_s > 0

    @property
    def _left_s(self) -> float:
        return self._deadline - awake()

    @property
    def _spent_s(self) -> float:
        return round(awake() - self._began, 1)

    def _plan(self) -> list[Mutant]:
        """Each line's best mutant before any line's second, in an order that spreads over files.

        A table of literals could fill the plan, and says less about the tests than logic does.
        """
        turns = []
        for path, changed in self._changed.items():
            source = read_bytes(self._project.checkout.path, path, MAX_SOURCE_BYTES + 1)
            if file := parse(path, source):
                self._files[path] = file
                mutants = mutants_of(file, self._covered(path, changed))
                for _, of_line in groupby(mutants, lambda mutant: mutant.line):
                    turns += list(enumerate(of_line))[:MAX_PER_LINE]
        turns.sort(key=lambda turn: (turn[0], _shuffled(turn[1])))
        planned, kinds = [], Counter[int]()
        for _, mutant in turns:
            kinds[mutant.rank] += 1
            if not mutant.is_literal or kinds[mutant.rank] <= MAX_PER_KIND_OF_LITERAL:
                planned.append(mutant)
        return planned[:MAX_MUTANTS]

    def _covered(self, path: str, changed: frozenset[int]) -> set[int]:
        """A line that coverage does not list continues the statement on a line above it."""
        measured = self._run.coverage.lines.get(path)
        if not measured:
            return set(changed)
        covered, ran = set(), False
        for line in range(1, max(changed, default=0) + 1):
            if (ran := measured.get(line, ran)) and line in changed:
                covered.add(line)
        return covered

    def _try(self, mutant: Mutant, tests: Selected, unmutated: TestRun) -> Outcome:
        file = self._files[mutant.path]
        outcome: Outcome = "late"
        if self._has_time:
            outcome = self._outcome(file, mutant.applied_to(file.data), tests, unmutated)
        place = f"{mutant.path}:{mutant.line}"
        self._project.executor.say(f"mutant {outcome}: {place}: {mutant.description}")
        return outcome

    def _ran_all_that_reach(self, mutant: Mutant, tests: Selected) -> bool:
        cases = passed_tests(self._run)
        reaching = cases.intersection(
            self._run.coverage.tests.get(mutant.path, {}).get(mutant.line, ())
        )
        return not tests or (reaching or cases) <= set(tests if reaching else self._control.cases)

    def _outcome(
        self, file: SourceFile, content: bytes, tests: Selected, unmutated: TestRun
    ) -> Outcome:
        patience_s = 3 * unmutated.seconds + HANG_MARGIN_S
        allowed_s = patience_s if self._is_first else min(patience_s, self._left_s)
        failing = set(unmutated.having("failed", "unfinished"))
        run = self._test_with(file, content, tests, allowed_s, stop_early=not failing)
        if run is None:
            return "void"
        failures = set(run.having("failed") if run.hung else run.having("failed", "unfinished"))
        if failures - failing:
            said = "\n".join([run.output, *(run.cases[test].detail for test in failures)])
            error = file.language.compile_error.search
            return "void" if error(said) and not error(unmutated.output) else "killed"
        if run.hung:
            return "hung" if allowed_s == patience_s else "late"
        return "survived" if passed_tests(run) or not tests else "void"

    def _is_loaded(self, mutant: Mutant, tests: Selected) -> bool:
        """Whether the tests use this very file. Coverage shows that; else, breaking it does."""
        if self._run.coverage.lines.get(mutant.path):
            return True
        file = self._files[mutant.path]
        allowed_s = 3 * self._control.seconds + HANG_MARGIN_S
        run = self._test_with(file, file.data + _UNLOADABLE, tests, allowed_s, stop_early=False)
        return run is not None and run.having("failed") != self._control.having("failed")

    def _test_with(
        self, file: SourceFile, content: bytes, tests: Selected, allowed_s: float, stop_early: bool
    ) -> TestRun | None:
        with rewritten(self._project.checkout, file.path, file.data, content) as is_written:
            if is_written and allowed_s > 0:
                with suppress(SetupFailed):
                    return self._test(tests, allowed_s, stop_early)
        return None

    def _test(self, tests: Selected, allowed_s: float, stop_early: bool = False) -> TestRun:
        return self._project.test(
            only=tests, stop_early=stop_early, timeout_s=allowed_s, quiet=True
        )

    def _unjudged(self, why: str, *, holds: bool = False) -> tuple[LaneResult, Mutation]:
        said = f"Mutation testing says nothing about this change: {why}."
        concerns = [Concern(code="mutants_not_judged", subject="", detail=said)] if holds else []
        return result(concerns, [] if holds else [said]), Mutation(seconds=self._spent_s)


def _tally(outcomes: dict[Mutant, Outcome]) -> tuple[int, list[Mutant]]:
    """How many were noticed, and the survivors."""
    killed = sum(outcome in ("killed", "hung") for outcome in outcomes.values())
    return killed, [mutant for mutant, outcome in outcomes.items() if outcome == "survived"]


def _shuffled(mutant: Mutant) -> bytes:
    return hashlib.sha256(f"{mutant.path!a}:{mutant.line}".encode()).digest()


def _result(report: Mutation, minimum: float) -> LaneResult:
    tried = report.killed + len(report.survivors)
    summary = f"The tests notice {report.killed} of {tried} faults put into the changed lines."
    notes = (summary, *report.survivors)
    passed = LaneResult(lane=Lane.UNIT, ran=("mutation testing",), notes=notes)
    if not (code := _fault(report.killed, tried, minimum)):
        return passed
    finding = Finding(
        lane=Lane.UNIT,
        code=code,
        sent="small faults in the changed lines, one at a time",
        expected=f"the tests fail for at least {minimum:.0%} of them",
        observed="\n".join(notes),
    )
    return passed.model_copy(update={"findings": (finding,)})


def _fault(killed: int, tried: int, minimum: float) -> str | None:
    """One survivor may be a mutant that changes nothing, so it never decides by itself."""
    if not killed and tried >= FEWEST_FOR_NO_KILL:
        return "tests_notice_nothing"
    is_low = killed < minimum * tried and tried - killed > 1
    return "low_mutation_score" if is_low and tried >= FEWEST_FOR_SCORE else None


GATE = Gate(
    "mutation testing",
    Phase.STRESS,
    run,
    (
        Code("tests_notice_nothing", "refuse", "the tests pass for every mutant"),
        Code(
            "low_mutation_score",
            "once",
            "they fail for less than `gates.min_mutation_score` of the mutants",
            "tests notice too few faults",
        ),
        Code("mutants_not_judged", "review", "no mutant compiled, or none was judged in time"),
    ),
)
