"""Measures a base commit's tests, once, and checks later that its red tests are still red."""

import re
from collections.abc import Callable, Collection

from fleet.domain.baseline import Baseline
from fleet.domain.environment import PROJECT_FILE, Environment
from fleet.domain.evidence import Finding
from fleet.domain.excerpt import both_ends, first_few
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.paths import belongs_to_tests, is_test_file
from fleet.domain.shell.commands import scripts, steps
from fleet.git.checkout import Checkout
from fleet.git.folder import Folder
from fleet.project.component_results import component_results, why_none_passed
from fleet.project.installers import program_not_found
from fleet.project.project import Project
from fleet.project.testrun import TestRun, hung_tests, joined
from fleet.project.unrun_tests import why_none_ran
from fleet.sandbox.executor import Executor

_NAMED = 20
_TIMED_S = 0.005
_NO_SCRIPT = re.compile(r'(?i)missing script|Command "test" not found|No rule to make target .test')
_NO_FILE = re.compile(r"(?i).*(?:no such file|not f[io]u?nd|can(?:not|'t) (?:open|find module)).*")


def measure_baseline(
    executor: Executor,
    checkout: Checkout,
    environment: Environment,
    on_installed: Callable[[Project], None] = lambda _: None,
) -> Baseline:
    """Install `checkout.head` in a copy, and test it."""
    commit = checkout.head
    if not has_more_than_documents(checkout):
        Project(executor, checkout, environment).require_tools(installed=False)
        return Baseline(commit=commit)
    project = Project(executor, checkout.copy(), environment)
    if fault := project.install():
        raise base_install_failed(fault)
    on_installed(project)
    return baseline_of(project)


def base_install_failed(fault: Finding) -> EnvironmentBlocked:
    where = f" in {fault.subject}" if fault.subject else ""
    return EnvironmentBlocked(
        "base_install_failed",
        f"The base commit does not install with `{fault.sent}`{where}. Repair it, or state "
        f"`install` in {PROJECT_FILE} or `commands.install` in the brief; `fleet onboard` "
        f"tries a project file out.\n{both_ends(fault.observed, 1500)}",
    )


def baseline_of(project: Project) -> Baseline:
    """Test an installed base. What fails runs again: is it red, or flaky?"""
    written = {
        name: run
        for name, run in finished(project.test()).parts.items()
        if not _is_yet_to_be_written(project.components[name].folder, run)
    }
    for run in written.values():
        if not run.having("passed") and (program := program_not_found(run.output)):
            raise EnvironmentBlocked(
                "missing_tool",
                f"`{program}` is not installed, and the test command `{run.command}` needs it. "
                "Declare it in the project, or install it where the worker's PATH finds it.",
            )
    run = joined(written)
    commands = {name: project.test_commands[name] for name in written}
    again = finished(project.test(commands=commands, only=run.failing)) if run.failing else run
    return _baseline(project, run, flaky=run.failing - again.failing)


def next_baseline(project: Project, run: TestRun, before: Baseline) -> Baseline:
    """Of a change that has passed, from the whole run that verified it."""
    flaky = run.failing.difference(before.red) | (run.cases.keys() & before.flaky)
    return _baseline(project, run, flaky)


def _baseline(project: Project, run: TestRun, flaky: Collection[str]) -> Baseline:
    flaky = run.flaky.union(flaky)
    red = sorted(run.failing - flaky)
    problems = {
        name: why_none_passed(part)
        for name, part in run.parts.items()
        if part.failing.isdisjoint(flaky) and _has_tests(project.components[name].folder, part)
    }
    for name, plan in project.plans.items():
        is_yet_to_come = name in project.test_commands and name not in run.parts
        if not is_yet_to_come and (why := why_none_ran(project, plan, run.parts.get(name))):
            problems[name] = f"none was run: {why}."
    return Baseline(
        commit=project.checkout.head,
        toolchain=project.toolchain.name,
        command=run.command,
        components=component_results(project, run) if run.parts else (),
        results={test: case.status for test, case in run.cases.items()},
        seconds={
            test: round(case.seconds, 2)
            for test, case in run.cases.items()
            if case.seconds >= _TIMED_S
        },
        red=tuple(red),
        flaky=tuple(sorted(flaky)),
        passing_none={name: why for name, why in problems.items() if why},
        notes=(*listed("Already red on the base", red), *listed("Flaky on the base", flaky)),
    )


def still_holds(
    executor: Executor, base: Checkout, environment: Environment, known: Baseline
) -> bool:
    """Whether what was red is red here and now. A tool that it lacked may have been installed."""
    project = Project(executor, base.copy(known.commit), environment)
    if project.install():
        return False
    executor.say("Checking that the base's red tests are still red.")
    with project.services():
        red = project.test(commands=known.commands, only=known.red) if known.red else TestRun(None)
        unseen = known.passing_none.keys() - red.parts.keys()
        idle = project.test(commands={n: c for n, c in known.commands.items() if n in unseen})
    return red.failing.issuperset(known.red) and all(
        why_none_passed(part) or why_none_ran(project, project.plans[name], part)
        for name, part in idle.parts.items()
    )


def finished(run: TestRun) -> TestRun:
    if run.hung:
        raise hung_tests(run)
    return run


def listed(heading: str, tests: Collection[str]) -> list[str]:
    """A note that names the tests, if there are any."""
    return [f"{heading}: {first_few(sorted(tests), _NAMED)}."] if tests else []


def has_more_than_documents(checkout: Checkout) -> bool:
    names = (path.rpartition("/")[2].lower() for path in checkout.files())
    return any(
        not name.startswith((".", "readme", "license", "licence", "catalog-info.", PROJECT_FILE))
        and not name.endswith(".md")
        for name in names
    )


def _has_tests(folder: Folder, run: TestRun) -> bool:
    runs_a_script = not folder.files.isdisjoint(scripts(run.command or ""))
    return run.per_test or runs_a_script or any(map(is_test_file, folder.files))


def _is_yet_to_be_written(folder: Folder, run: TestRun) -> bool:
    """A test script or file that the base lacks is not red there, and excuses no later failure."""
    if run.per_test or run.having("passed"):
        return False
    command = run.command or ""
    arguments = (word.removeprefix("./") for words in steps(command) for word in words[1:])
    tests = (word for word in arguments if is_test_file(word) or belongs_to_tests(f"{word}/"))
    present = (*folder.checkout.files(), *folder.files)
    absent = [
        path
        for path in (*scripts(command), *tests)
        if not any(file.startswith(path) for file in present)
    ]
    named = any(path in line for path in absent for line in _NO_FILE.findall(run.output[-2000:]))
    return named or _NO_SCRIPT.search(run.output) is not None
