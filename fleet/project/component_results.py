"""The counts of a test run, component by component."""

import re
from collections import Counter

from fleet.domain.baseline import ComponentResult, is_whole_command
from fleet.domain.excerpt import both_ends
from fleet.project.project import Project
from fleet.project.testrun import TestRun

_SHOWN_CHARS = 1500


def component_results(project: Project, run: TestRun) -> tuple[ComponentResult, ...]:
    """A command that reports no single test counts as one."""
    results = []
    for name, component in project.components.items():
        part = run.parts.get(name, TestRun(None))
        counts = _counts(part)
        results.append(
            ComponentResult(
                name=name,
                path=component.path,
                toolchain=component.toolchain.name,
                command=part.command,
                passed=counts["passed"],
                failed=counts["failed"] + counts["unfinished"],
                skipped=counts["skipped"],
            )
        )
    return tuple(results)


def why_none_passed(run: TestRun) -> str | None:
    """Of one component's run: a line with its first error, then that error in full."""
    counts = _counts(run)
    if counts["passed"] or not counts:
        return None
    details = (run.cases[test].detail for test in run.having("failed"))
    detail = both_ends(next(filter(None, details), run.output).strip(), _SHOWN_CHARS)
    errors = re.findall(r"^(?:E +|.+?:\d+: )?(\S*(?:Error|Exception)\b.*)", detail, re.MULTILINE)
    cause = "".join(errors[-1:]) if run.failing else "All were skipped."
    return f"no test passed under `{run.command}`. {cause}\n{detail}"


def _counts(run: TestRun) -> Counter[str]:
    counts_exit = not run.per_test and not (run.runners and run.having("passed"))
    return Counter(
        case.status for test, case in run.cases.items() if counts_exit or not is_whole_command(test)
    )
