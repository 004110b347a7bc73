"""Installs and tests a commit once, and reports on every component, also past one that fails."""

from dataclasses import dataclass

from pydantic import Field

from fleet.domain.baseline import ComponentResult, is_whole_command
from fleet.domain.environment import ComponentSpec, Environment
from fleet.domain.excerpt import both_ends, first_few
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.paths import is_aside
from fleet.git.checkout import Checkout
from fleet.git.folder import Folder
from fleet.onboarding.ci_checks import left_out
from fleet.onboarding.components import ComponentPlan
from fleet.project.baseline import listed
from fleet.project.ci_steps import ci_commands, run_steps
from fleet.project.component_results import component_results, why_none_passed
from fleet.project.project import Project
from fleet.project.testrun import TestRun, joined
from fleet.project.unrun_tests import Packages, why_none_ran
from fleet.sandbox.executor import Executor

_SHOWN_CHARS = 1500
_NAMED = 8


class ComponentReport(ComponentResult):
    problem: str | None = Field(None, description="Why it cannot run its tests.")

    @property
    def summary(self) -> str:
        if self.problem:
            return f"cannot run its tests: {self.problem.splitlines()[0][:200]}"
        return f"{self.counts}, with `{self.command}`" if self.command else "not tested"


@dataclass(frozen=True)
class FirstRun:
    reports: tuple[ComponentReport, ...]
    specs: tuple[ComponentSpec, ...]
    """The components as they ran, less any guessed step that failed."""
    with_passed_tests: frozenset[str]
    """The paths of those for which a test runner, not only an exit status, reported a pass."""
    with_tests: frozenset[str]
    """The paths of those that have a test command or a test file."""
    notes: tuple[str, ...]


def first_run(executor: Executor, checkout: Checkout, environment: Environment) -> FirstRun:
    project = Project(executor, checkout.copy(), environment)
    commands, notes = project.test_commands, list[str]()
    executor.note = notes.append
    problems = {name: found for name in project.plans if (found := _install(project, name))}
    notes += () if problems else _try_ci_steps(project)
    parts: dict[str, TestRun] = {}
    runnable = {name: command for name, command in commands.items() if name not in problems}
    try:
        with project.services():
            for name, command in runnable.items():
                parts |= project.test(commands={name: command}).parts
    except EnvironmentBlocked as blocked:
        problems |= (
            dict.fromkeys(runnable.keys() - parts.keys() or project.plans, blocked.detail)
            | problems
        )
    reports = []
    unrun = {n: why_none_ran(project, plan, parts.get(n)) for n, plan in project.plans.items()}
    for result in component_results(project, joined(parts)):
        name = result.name
        problem = problems.get(name) or _problem(parts.get(name), unrun[name])
        if result.exit_status_only and not result.failed:
            notes.append(f"Of the tests of {name}, only the exit status is known.")
        stated = dict(result) | {"command": commands.get(name)}
        reports.append(ComponentReport(**stated, problem=problem and executor.scrub(problem)))
    notes += joined(parts).notes
    if not problems:
        others = Packages(project).unrun(joined(parts)).values()
        examples = (each.example for each in others if not is_aside(each.example))
        notes += listed("No result came from the tests in and beside", [*examples])
    return FirstRun(
        tuple(reports),
        tuple(_as_it_ran(project, plan) for plan in project.plans.values()),
        frozenset(
            project.plans[name].path
            for name, part in parts.items()
            if not all(map(is_whole_command, part.having("passed")))
        ),
        frozenset(each.path for each in reports if each.command or unrun[each.name]),
        tuple(dict.fromkeys([*notes, *project.notes.values()])),
    )


def _install(project: Project, name: str) -> str | None:
    try:
        fault = project.install_one(name)
    except EnvironmentBlocked as blocked:
        return blocked.detail
    return f"`{fault.sent}` failed.\n{fault.observed[-_SHOWN_CHARS:]}" if fault else None


def _try_ci_steps(project: Project) -> list[str]:
    """How `lint` and `checks` fare. A guess that cannot run here is not written to the file."""
    notes, lints = [], list(ci_commands(project, "lint"))
    if not lints and all(plan.spec.lint != "true" for plan in project.plans.values()):
        notes.append("No `lint` was found that Fleet can run. If your CI has one, state it.")
    for command in (*lints, *ci_commands(project, "checks")):
        try:
            project.add_linters(project.checkout.head)
            failed = [run for run in run_steps(project, command) if not run.passed]
        except EnvironmentBlocked as blocked:
            notes.append(f"`{command.line}` was not tried: {blocked.detail.splitlines()[0]}")
            continue
        for run in failed:
            note = (
                f"`{run.step}` fails already, with {both_ends(' '.join(run.observed.split()), 300)}"
            )
            if command.is_assumed and run.could_not_run:
                project.notes[f"{command.folder}:{command.kind}"] = note
            notes.append(note)
        notes += [] if failed else [f"`{command.line}` passes."]
    if unrun := left_out(Folder(project.checkout), list(project.plans.values())):
        steps = first_few([f"`{line[:100]}`" for line in unrun], _NAMED)
        notes.append(f"Your CI also runs {steps}. If a change must pass one, add it to `checks`.")
    return notes


def _problem(run: TestRun | None, none_ran: str | None) -> str | None:
    if run and run.hung:
        return f"`{run.command}` hung.\n{run.output[-_SHOWN_CHARS:]}"
    if none_ran:
        return f"{none_ran}. State its `test`."
    return why_none_passed(run) if run else None


def _as_it_ran(project: Project, plan: ComponentPlan) -> ComponentSpec:
    """`toolchain` is written only where a folder has several."""
    shares_folder = sum(other.path == plan.path for other in project.plans.values()) > 1
    failed = {
        key.rpartition(":")[2] for key in project.notes if key.rpartition(":")[0] == plan.path
    }
    stated = plan.spec.model_dump(exclude={"toolchain", *failed})
    return ComponentSpec(**stated, toolchain=plan.detected.language if shares_folder else None)
