"""One run of a project's tests, and which of its failures are new."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fleet.domain.baseline import WHOLE_COMMAND, Baseline, TestStatus
from fleet.domain.contract import Lane
from fleet.domain.evidence import Finding
from fleet.domain.failure import EnvironmentBlocked
from fleet.project.missing import missing_dependency

MAX_FINDINGS = 25
_OBSERVED_CHARS = 3000


@dataclass(frozen=True)
class Case:
    status: TestStatus
    detail: str = ""


@dataclass(frozen=True)
class Coverage:
    """Per file, whether each line that holds code was run.

    `partial`: a process was killed before it could say what it had run.
    """

    lines: Mapping[str, Mapping[int, bool]] = field(default_factory=dict)
    partial: bool = False


@dataclass(frozen=True)
class TestRun:
    """`command` is None when the project has no tests to run."""

    __test__ = False

    command: str | None
    cases: Mapping[str, Case] = field(default_factory=dict)
    runners: tuple[str, ...] = ()
    output: str = ""
    hung: bool = False
    seconds: float = 0
    undeclared: tuple[str, ...] = ()
    own_modules: frozenset[str] = frozenset()
    coverage: Coverage = Coverage()

    @property
    def per_test(self) -> bool:
        return any(test != WHOLE_COMMAND for test in self.cases)

    @property
    def description(self) -> str:
        """The command, with each runner that reported results and that it does not name."""
        command = self.command or ""
        unnamed = [runner for runner in self.runners if runner not in command]
        return " ".join([command, *(f"({runner})" for runner in unnamed)])

    def having(self, *statuses: TestStatus) -> list[str]:
        return [test for test, case in self.cases.items() if case.status in statuses]


def bare_name(test: str) -> str:
    """Without its file and suites."""
    head, bracket, parameters = test.partition("[")
    return head.rpartition("::")[2] + bracket + parameters


def new_failures(run: TestRun, baseline: Baseline | None) -> list[str]:
    """A test that was red or flaky on the base is not new under another file's name either."""
    excused = baseline.unreliable if baseline else frozenset()
    known = baseline.results if baseline else {}
    moved = {bare_name(test) for test in excused if test not in run.cases}
    return [
        test
        for test in run.having("failed", "unfinished")
        if test not in excused and (test in known or bare_name(test) not in moved)
    ]


def judge_tests(run: TestRun, baseline: Baseline | None) -> list[Finding]:
    """Findings for new failures only. With no base to compare with, a hang is nobody's fault."""
    if run.hung:
        if baseline is None:
            raise hung_tests(run)
        return [_hang(run)]
    return failure_findings(run, new_failures(run, baseline))


def hung_tests(run: TestRun) -> EnvironmentBlocked:
    return EnvironmentBlocked(
        "command_hung",
        f"The test command `{run.command}` hung. Make it end by itself without a network, or "
        f"raise limits.stall_s or limits.command_s.test. Its last output:\n{run.output[-600:]}",
    )


def failure_findings(run: TestRun, tests: list[str]) -> list[Finding]:
    """One finding for each cause, so that a missing package is named once."""
    failed = [test for test in tests if run.cases[test].status == "failed"]
    unfinished = [test for test in tests if run.cases[test].status == "unfinished"]
    findings = {found.signature: found for found in (_failure(run, test) for test in failed)}
    listed = list(findings.values())[:MAX_FINDINGS]
    if unfinished:
        listed.append(
            _finding(
                run,
                "tests_incomplete",
                unfinished[0],
                "every collected test runs to its end",
                f"the runner ended with {len(unfinished)} unfinished:\n{run.output[-1000:]}",
            )
        )
    return listed


def undeclared_tools(run: TestRun) -> list[Finding]:
    """For a project that must declare all that it needs, what the fleet had to lend it."""
    return [
        _missing(run, tool, f"the tests need {tool}, and no manifest declares it")
        for tool in run.undeclared
    ]


def _failure(run: TestRun, test: str) -> Finding:
    detail = run.cases[test].detail[-_OBSERVED_CHARS:]
    if (name := missing_dependency(detail)) and name not in run.own_modules:
        return _missing(run, name, detail)
    if test == WHOLE_COMMAND:
        return _finding(run, "test_command_failed", "", "the test command exits 0", detail)
    return _finding(run, "test_failed", test, f"{test} passes", detail or "it failed")


def _missing(run: TestRun, name: str, observed: str) -> Finding:
    expected = "everything that the code and its tests need is a declared dependency"
    return _finding(run, "missing_dependency", name, expected, observed)


def _hang(run: TestRun) -> Finding:
    stuck = next(iter(run.having("unfinished")), "")
    observed = f"they hung{f' in {stuck}' if stuck else ''}:\n{run.output[-1000:]}"
    return _finding(run, "tests_hung", stuck, "the tests end by themselves", observed)


def _finding(run: TestRun, code: str, subject: str, expected: str, observed: str) -> Finding:
    return Finding(
        lane=Lane.UNIT,
        code=code,
        subject=subject,
        sent=run.command or "",
        expected=expected,
        observed=observed,
    )
