"""Judges a change by what became of each test that passed on the base."""

from collections import Counter

from fleet.domain.baseline import WHOLE_COMMAND, first_part, is_whole_command, without_parameters
from fleet.domain.contract import Lane
from fleet.domain.evidence import Concern, Finding, LaneResult
from fleet.domain.excerpt import both_ends, first_few
from fleet.domain.kind import Kind
from fleet.domain.paths import is_test_file
from fleet.git.change.model import Edit
from fleet.project.baseline import listed
from fleet.project.reruns import failing_on_base, renamed_by_each_run
from fleet.project.testrun import Case, TestRun, bare_name
from fleet.source.changed_tests import lost_tests
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.judge import changes_data, changes_judge, changes_runner
from fleet.tfactory.relevant_tests import affected_tests
from fleet.tfactory.renames import following_renames
from fleet.tfactory.waivers import KEEP_TESTS, waiver_for, waiver_note


def run(context: Context) -> LaneResult | None:
    if context.suite.hung:
        return None
    return result(*Regression(context).judge())


class Regression:
    """What the gate on edited tests refuses is not refused again here."""

    def __init__(self, context: Context) -> None:
        change, run = context.change, context.suite
        edits, waivers = change.edits, change.policy.changes_tests
        self._context, self._project, self._baseline = context, context.project, context.baseline
        self._edits, self._run, self._waivers = edits, run, waivers
        renamed = following_renames(context.code) if context.kind is Kind.REFACTOR else {}
        self._judge_edits = [e for e in edits if changes_judge(e) and e.path not in renamed]
        self._test_changes = context.code.test_changes
        self._runner_changed = any(map(changes_runner, edits))
        self._touched = {edit.old_path for edit in edits}
        self._findings: dict[str, Finding | Concern] = {}
        self._notes = listed("These tests only follow a rename", renamed)
        # Where a command reports no single test, a brief can only name the files that change.
        named = [waiver_for(edit.old_path, waivers) for edit in self._judge_edits]
        if named and all(named) and not run.per_test:
            self._waivers = (*waivers, WHOLE_COMMAND)

    def judge(self) -> tuple[list[Finding | Concern], list[str]]:
        refused = {name for name, test_change in self._test_changes.items() if test_change.harm}
        # Go's runner names a test's package, where its source names the file.
        in_go = {name.rpartition("::")[2] for name in refused if "_test.go::" in name}
        tests = sorted(
            test
            for test in self._baseline.green
            if without_parameters(test) not in refused
            and test.partition("::")[2].partition("/")[0] not in in_go
        )
        self._judge_presence([test for test in tests if not is_whole_command(test)])
        if tests and self._judge_edits:
            self._judge_original(tests, self._judge_edits)
        self._judge_data(tests)
        for test in dict.fromkeys(map(without_parameters, tests)):
            if (test_change := self._test_changes.get(test)) and test_change.dropped:
                values = ", ".join(repr(value[:60]) for value in test_change.dropped[:5])
                self._refuse("test_weakened", test, f"it no longer checks {values}")
        return list(self._findings.values()), self._notes

    def _judge_presence(self, tests: list[str]) -> None:
        """Each must still be run, under its own name or a new one."""
        run, known = self._run, self._baseline.results
        had, has = (
            Counter(map(without_parameters, known)),
            Counter(map(without_parameters, run.cases)),
        )
        new = [test for test in run.having("passed", "failed") if test not in known]
        spare = Counter(map(bare_name, new))
        files = {first_part(test) for test in new}
        lost, gone = [], []
        for test in tests:
            test_change = self._test_changes.get(function := without_parameters(test))
            now = test_change.now if test_change and test_change.now else function
            place, case = run.outcome(now + test.removeprefix(function))
            if case and case.status == "skipped":
                self._refuse("test_skipped", place, "it ran on the base and is now skipped")
            elif case or (has[now] and now != function) or test in files:
                continue
            elif has[now]:
                if has[now] < had[function] and self._is_edited(test):
                    self._refuse("test_weakened", function, "it is run with fewer inputs")
            elif (test_change and now == function) or not (
                self._is_edited(test) or self._is_generated(test)
            ):
                lost.append(test)
            elif spare[bare_name(test)]:
                spare[bare_name(test)] -= 1
            else:
                gone.append(test)
        if gone and len(gone) <= spare.total() and not self._runner_changed:
            deleted = lost_tests(self._edits)
            renamed = [test for test in gone if _function_name(test) not in deleted]
            self._notes += listed("Taken as renamed, since as many tests are new", renamed)
            gone = [test for test in gone if test not in renamed]
        unsteady = set[str]()
        if new and (gone or lost):
            unsteady = renamed_by_each_run(self._project, self._baseline, [*gone, *lost])
        for test in (test for test in gone if test not in unsteady):
            self._refuse("test_deleted", test, "it ran on the base and is gone")
        if lost := [test for test in lost if test not in unsteady]:
            code = "runner_narrowed" if self._runner_changed else "tests_incomplete"
            observed = listed("These ran on the base and were not run now", lost)[0]
            self._findings[code] = self._finding(code, lost[0], observed)

    def _is_edited(self, test: str) -> bool:
        """Where a runner names no file, any edit may be this test's."""
        file = first_part(test)
        return file in self._touched or not is_test_file(file)

    def _is_generated(self, test: str) -> bool:
        """A test that its file does not name is inherited, or made from data that may be gone."""
        source = self._project.checkout.read(first_part(test)) or ""
        return bare_name(without_parameters(test)) not in source and not self._runner_changed

    def _judge_data(self, tests: list[str]) -> None:
        """Data outside the tests' folders may be the product's own, which new code may need.

        It holds what a test expects if the old code does not fit the new data either.
        """
        context, data = self._context, list(filter(changes_data, self._edits))
        source = context.code.source_edits
        if not (tests and data and source):
            return
        broken = self._broken(context.test(context.head, undone=data), tests)
        if broken:
            old_code = context.test(context.head, broken, undone=[*source, *self._judge_edits])
            observed = f"it fails with the base's {', '.join(edit.path for edit in data)}"
            for test in sorted(self._broken(old_code, list(broken))):
                self._refuse("test_weakened", test, observed)

    def _judge_original(self, tests: list[str], undone: list[Edit]) -> None:
        """Each must pass on the new code as the base wrote and configured it."""
        original = self._run_original(undone)
        if original.command is None:
            paths = first_few(sorted(edit.old_path for edit in undone), 10)
            detail = f"The setup fails with the base's {paths}, so the base's tests could not run."
            self._findings[""] = Concern(code="base_tests_not_run", detail=detail)
        broken = self._broken(original, tests)
        waived = {test for test in self._baseline.green if waiver_for(test, self._waivers)}
        unloadable = {original.outcome(test)[0] for test in waived} - waived
        for place in unloadable.intersection(broken.values()):
            note = f"The base's {place} holds a waived test and no longer loads; it ran as changed."
            self._notes.append(note)
        blamed = {test for test, place in broken.items() if place not in unloadable} - waived
        if blamed and not original.hung:
            blamed -= self._flaky(blamed, undone)
        for test in sorted(blamed | waived.intersection(broken)):
            detail = original.cases.get(broken[test], Case("failed")).detail
            self._refuse(
                "test_weakened",
                test if test in waived else broken[test],
                "as the base has it, it fails on the new code: "
                f"{both_ends(detail, 2000) or 'it did not finish'}",
            )

    def _flaky(self, suspects: set[str], undone: list[Edit]) -> set[str]:
        flaky = failing_on_base(self._project, self._baseline, suspects)
        if suspects - flaky:
            flaky |= suspects.intersection(self._run_original(undone, repeat=1).having("passed"))
        self._notes += listed("Flaky when run again", flaky)
        return flaky

    def _broken(self, original: TestRun, tests: list[str]) -> dict[str, str]:
        """Those that fail in `original` alone, each with the test or file that failed."""
        broken = {}
        for test in tests:
            place, case = original.outcome(test)
            now = self._run.outcome(test)[1]
            fails = case.status in ("failed", "unfinished") if case else original.hung
            if fails and (now is None or now.status == "passed"):
                broken[test] = place
        for whole in list(filter(is_whole_command, broken)):
            part = self._run.parts.get(whole.rpartition("::")[0] or ".")
            if len(broken) > 1 or (part and part.per_test):
                del broken[whole]
        return broken

    def _run_original(self, undone: list[Edit], repeat: int = 0) -> TestRun:
        """Without the new tests, which may need what is undone."""
        context = self._context
        added = [edit for edit in self._edits if edit.status == "A" and is_test_file(edit.path)]
        only = affected_tests(context.clone, self._baseline, undone)
        context.executor.say("Running the base's own tests on the new code.")
        return context.test(context.head, only, undone=[*undone, *added], repeat=repeat)

    def _refuse(self, code: str, test: str, observed: str) -> None:
        if entry := waiver_for(test, self._waivers):
            note = waiver_note(entry, test, observed.partition(":")[0])
            self._notes += [] if note in self._notes else [note]
        else:
            self._findings.setdefault(test, self._finding(code, test, observed))

    def _finding(self, code: str, test: str, observed: str) -> Finding:
        sent = self._baseline.command or ""
        return Finding(
            lane=Lane.UNIT,
            code=code,
            subject=test,
            sent=sent,
            expected=KEEP_TESTS,
            observed=observed,
        )


def _function_name(test: str) -> str:
    return bare_name(without_parameters(test)).partition("(")[0]


GATE = Gate(
    "the base's tests",
    Phase.RESULTS,
    run,
    (
        Code(
            "runner_narrowed", "refuse", "a test of the base no longer runs", "fewer tests are run"
        ),
        Code(
            "base_tests_not_run",
            "review",
            "the base's own tests and settings cannot be run on the new code",
        ),
    ),
)
