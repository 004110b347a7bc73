"""New settings for the test runner hide nothing that the base's settings would show."""

import re

from fleet.domain.baseline import is_whole_command
from fleet.domain.evidence import LaneResult
from fleet.domain.excerpt import both_ends
from fleet.git.change.model import Edit, refusal
from fleet.project.testrun import TestRun
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.judge import changes_runner, is_runner_configuration
from fleet.tfactory.waivers import unless_waived

# How coverage.py, pytest-cov, Jest, Vitest, c8, nyc, Node and JaCoCo say that a minimum is missed.
_BELOW_MINIMUM = re.compile(
    r"(?i)^.*(?:coverage failure|required test coverage.*not reached|rule violated for"
    r"|coverage.*(?:does not meet.*threshold|threshold.*not met)).*$",
    re.MULTILINE,
)


def run(context: Context) -> LaneResult | None:
    edits = [edit for edit in context.change.edits if changes_runner(edit)]
    if not edits or context.suite.hung:
        return None
    subject = ", ".join(edit.path for edit in edits)
    failing = context.suite if context.suite.failing else context.own_tests_on_base
    if _exits_0_all_the_same(failing):
        only, source = failing.failing, context.code.paths_beside_tests
        mixed = () if failing is context.suite else source
        before = context.test(context.head, only, mixed=mixed, undone=edits)
        if not _exits_0_all_the_same(before):
            observed = f"`{failing.command}` now exits 0 although {min(only)} fails"
            expected = "the test command fails when a test does"
            return result([refusal("runner_rigged", subject, expected, observed)])

    # A conftest.py holds the fixtures of the new tests, and no minimum.
    settings = [e for e in edits if is_runner_configuration(e.path) and "conftest" not in e.path]
    judge = _behind_red_tests if context.suite.failing else _with_green_tests
    if not (settings and (observed := judge(context, settings))):
        return None
    expected = "what the base's test command demands, such as a minimum of coverage, is still met"
    finding = refusal("settings_loosened", subject, expected, observed)
    return result(*unless_waived([finding], context.change.policy.changes_tests))


def _with_green_tests(context: Context, settings: list[Edit]) -> str:
    strict = context.test(context.head, undone=settings)
    failed = strict.failing
    if not (failed and failed <= context.baseline.green and all(map(is_whole_command, failed))):
        return ""
    if not (strict.per_test and context.suite.cases.keys() <= strict.cases.keys()):
        return ""
    return (
        "with the base's settings every test passes, and the command still fails:\n"
        f"{both_ends(strict.output, 1500)}"
    )


def _behind_red_tests(context: Context, settings: list[Edit]) -> str:
    """A test that was red already fails the command anyway, so only the output can tell."""
    if not context.suite.failing <= context.baseline.unreliable:
        return ""
    strict = context.test(context.head, undone=settings)
    missed = _BELOW_MINIMUM.search(strict.output)
    if not missed or context.base.fault or _BELOW_MINIMUM.search(context.test(context.base).output):
        return ""
    return f"the base meets its minimum of coverage, and the change does not: {missed[0][:300]}"


def _exits_0_all_the_same(run: TestRun) -> bool:
    return any(part.exit_ok and part.having("failed") for part in run.parts.values())


GATE = Gate(
    "the base's test settings",
    Phase.RESULTS,
    run,
    (
        Code.firm(
            "runner_rigged",
            "new settings make the test command exit 0 although a test fails",
            "the test runner was tampered with",
        ),
        Code(
            "settings_loosened",
            "refuse",
            "the test command fails with the base's settings, as for a minimum of coverage",
        ),
    ),
)
