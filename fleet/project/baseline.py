"""Measures a base commit's tests, and re-runs both sides before a failure is blamed on a change."""

import re
from collections.abc import Collection
from typing import NamedTuple

from fleet.domain.baseline import Baseline
from fleet.domain.environment import PROJECT_FILE, Environment
from fleet.domain.evidence import Concern, Finding
from fleet.domain.failure import EnvironmentBlocked
from fleet.git.checkout import Checkout
from fleet.project.component_results import component_results
from fleet.project.folder import Folder
from fleet.project.installers import program_not_found
from fleet.project.project import Project
from fleet.project.testrun import (
    TestRun,
    failure_findings,
    hung_tests,
    joined,
    judge_tests,
    new_failures,
)
from fleet.sandbox.bench import Bench
from fleet.shell.commands import scripts

_QUICK_SUITE_S = 60
_NAMED = 20
_NO_SCRIPT = re.compile(r'(?i)missing script|Command "test" not found|No rule to make target .test')


def measure_baseline(bench: Bench, checkout: Checkout, environment: Environment) -> Baseline:
    """Install `checkout.head` in a copy, and test it twice to tell red from flaky."""
    commit = checkout.head
    if not _has_more_than_documents(checkout):
        Project(bench, checkout, environment).require_tools(installed=False)
        return Baseline(commit=commit)
    project = Project(bench, checkout.copy(), environment)
    toolchain = project.toolchain
    if fault := project.install():
        where = f" in {fault.subject}" if fault.subject else ""
        raise EnvironmentBlocked(
            "base_install_failed",
            f"The base commit does not install with `{fault.sent}`{where}. Repair it, or state "
            f"`install` in {PROJECT_FILE} or `commands.install` in the brief; `fleet onboard` "
            f"tries a project file out.\n{fault.observed[-1500:]}",
        )
    whole = _finished(project.test())
    written = {
        name: run
        for name, run in whole.parts.items()
        if not _is_yet_to_be_written(project.components[name].folder, run)
    }
    for run in written.values():
        if not run.having("passed") and (program := program_not_found(run.output)):
            raise EnvironmentBlocked(
                "missing_tool",
                f"`{program}` is not installed, and the test command `{run.command}` needs it. "
                "Declare it in the project, or install it where the worker's PATH finds it.",
            )
    if not written:
        return Baseline(commit=commit, toolchain=toolchain.name)
    commands = {name: project.test_commands[name] for name in written}
    runs = [joined(written), _finished(project.test(commands=commands))]
    first, second = (set(run.having("failed", "unfinished")) for run in runs)
    red, flaky = sorted(first & second), sorted(first ^ second)
    return Baseline(
        commit=commit,
        toolchain=toolchain.name,
        command=runs[0].command,
        components=component_results(project, runs[0]),
        results={
            test: case.status for test, case in runs[0].cases.items() if test in runs[1].cases
        },
        red=tuple(red),
        flaky=tuple(flaky),
        notes=(*listed("Already red on the base", red), *listed("Flaky on the base", flaky)),
    )


def _finished(run: TestRun) -> TestRun:
    if run.hung:
        raise hung_tests(run)
    return run


class Settled(NamedTuple):
    findings: list[Finding]
    notes: list[str]
    concerns: list[Concern]


def settle_tests(project: Project, run: TestRun, baseline: Baseline | None) -> Settled:
    """`judge_tests`, less the base's tests that re-runs show to be flaky."""
    if run.hung and baseline and not baseline.command and project.environment.commands.test:
        _finished(project.at(baseline.commit).test())
    if run.hung or baseline is None:
        return Settled(judge_tests(run, baseline), [], [])
    failures = new_failures(run, baseline)
    on_base, on_change = find_flaky(
        project, baseline, baseline.green.intersection(failures), run.seconds
    )
    flaky = on_base | on_change
    blamed = [test for test in failures if test not in flaky]
    notes = listed("Flaky when run again", flaky)
    return Settled(failure_findings(run, blamed), notes, newly_flaky(on_change))


def newly_flaky(tests: Collection[str]) -> list[Concern]:
    detail = (
        "This test passed in some runs of the change and failed in others, and it was never seen "
        "to fail on the base. The change may give a wrong result some of the time."
    )
    return [Concern(code="newly_flaky", subject=test, detail=detail) for test in sorted(tests)]


def find_flaky(
    project: Project, baseline: Baseline, suspects: Collection[str], seconds: float
) -> tuple[set[str], set[str]]:
    """Those that fail on the base after all, and the others that pass on the change after all.

    Whole suites run, and the change in a fresh copy each time: a test that passes only alone,
    or only among the files that an earlier run left, is broken and not flaky.
    """
    standing, on_base = set(suspects), set[str]()
    if standing:
        rounds = 2 if seconds < _QUICK_SUITE_S else 1
        on_base = failing_on_base(project, baseline, standing, rounds)
        standing -= on_base
        for _ in range(rounds):
            again = standing and _installed(project, project.checkout.head, baseline)
            if again:
                standing -= set(again.test().having("passed"))
    return on_base, set(suspects) - standing - on_base


def failing_on_base(
    project: Project, baseline: Baseline, suspects: Collection[str], rounds: int = 2
) -> set[str]:
    base = _installed(project, baseline.commit, baseline)
    failing: set[str] = set()
    for _ in range(rounds):
        if base and not failing.issuperset(suspects):
            failing.update(base.test().having("failed", "unfinished"))
    return failing.intersection(suspects)


def listed(heading: str, tests: Collection[str]) -> list[str]:
    """A note that names the tests, if there are any."""
    names = sorted(tests)
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return [f"{heading}: {', '.join(names[:_NAMED])}{more}."] if names else []


def _is_yet_to_be_written(folder: Folder, run: TestRun) -> bool:
    """A test script that the base lacks is not red there, and so excuses no later failure."""
    if run.per_test or run.having("passed"):
        return False
    absent = scripts(run.command or "").difference(folder.checkout.files(), folder.files)
    unfound = re.findall(
        r"(?i).*(?:no such file|can(?:not|'t) (?:open|find module)).*", run.output[-2000:]
    )
    named = any(path in line for path in absent for line in unfound)
    return named or _NO_SCRIPT.search(run.output) is not None


def _installed(project: Project, commit: str, baseline: Baseline) -> Project | None:
    fresh = project.at(commit)
    return None if fresh.install(baseline) else fresh


def _has_more_than_documents(checkout: Checkout) -> bool:
    names = (path.rpartition("/")[2].lower() for path in checkout.files())
    return any(
        not name.startswith((".", "readme", "license", "licence", "catalog-info.", PROJECT_FILE))
        and not name.endswith(".md")
        for name in names
    )
