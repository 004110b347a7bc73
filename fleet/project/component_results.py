"""The counts of a test run, component by component."""

from collections import Counter

from fleet.domain.baseline import ComponentResult, is_whole_command
from fleet.project.project import Project
from fleet.project.testrun import TestRun


def component_results(project: Project, run: TestRun) -> tuple[ComponentResult, ...]:
    """A command that reports no single test counts as one."""
    results = []
    for name, component in project.components.items():
        part = run.parts.get(name, TestRun(None))
        counts_exit = not part.per_test and not (part.runners and part.having("passed"))
        counts = Counter(
            case.status
            for test, case in part.cases.items()
            if counts_exit or not is_whole_command(test)
        )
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
