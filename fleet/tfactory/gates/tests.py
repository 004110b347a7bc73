"""The project's own tests, and which of their failures are the change's."""

from functools import partial

from fleet.domain.baseline import is_whole_command
from fleet.domain.contract import BuiltIn, Lane
from fleet.domain.evidence import Finding, LaneResult, Proof
from fleet.project.project import Project
from fleet.project.reruns import settle_tests
from fleet.project.testrun import TestRun, undeclared_tools
from fleet.project.unrun_tests import why_none_ran
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase


def run(context: Context) -> LaneResult:
    project, suite = context.project, context.suite
    baseline = context.baseline if context.has_base else None
    findings, notes, flaky = settle_tests(project, suite, baseline)
    must_declare = [
        each for each in context.contract.criteria if each.probe == BuiltIn.DEPENDENCIES
    ]
    if must_declare:
        findings += undeclared_tools(suite)
    notes += [
        f"`{part.command}` gave no per-test results, so its exit status was judged."
        for part in suite.parts.values()
        if part.cases and not part.per_test
    ]
    reason = "" if findings else _why_nothing_ran(project, suite)
    return LaneResult(
        lane=Lane.UNIT,
        ran=(suite.description,) if suite.command and not reason else (),
        reason=reason,
        findings=tuple(findings),
        proofs=tuple(_proof(project, suite, each.id, findings) for each in must_declare),
        concerns=tuple(flaky),
        notes=(*(baseline.notes if baseline else ()), *notes),
    )


def _why_nothing_ran(project: Project, run: TestRun) -> str:
    if run.command is None:
        if any(why_none_ran(project, plan, None) for plan in project.plans.values()):
            return "No command is known that runs the project's tests."
        return "The project has no tests, and the brief states no test command."
    if any(map(_something_passed, run.parts.values())):
        return ""
    if run.having("failed", "unfinished"):
        return f"No test passed under `{run.command}`; those that fail also fail on the base."
    return f"`{run.command}` found no test to run."


def _something_passed(run: TestRun) -> bool:
    """An exit status counts only where no runner reported."""
    passed = run.having("passed")
    return not all(map(is_whole_command, passed)) or bool(
        passed and not run.per_test and not run.runners
    )


def _proof(project: Project, run: TestRun, criterion_id: str, findings: list[Finding]) -> Proof:
    """A fresh install of what is declared was enough for the tests to load and run."""
    test = " && ".join(filter(None, (project.toolchain.install, run.command))) or "fresh install"
    missing = [finding.subject for finding in findings if finding.code == "missing_dependency"]
    proof = partial(Proof, criterion_id=criterion_id, test=test)
    if missing:
        return proof(status="failed", detail=f"Not declared: {', '.join(missing)}.")
    return proof(status="not_run", detail="The tests hung.") if run.hung else proof(status="passed")


GATE = Gate(
    "tests",
    Phase.TEST,
    run,
    (
        Code.firm("test_failed", "a test fails that did not fail on the base"),
        Code.firm("test_command_failed", "the test command does, and names no test"),
        Code.firm("tests_hung", "the tests hang, and the base's do not"),
        Code.firm("tests_incomplete", "the runner ended before every test had a result"),
        Code.firm("missing_dependency", "the code or its tests need what no manifest declares"),
        Code("newly_flaky", "review", "a test passes only some of the time, unlike on the base"),
    ),
    needs_base=False,
)
