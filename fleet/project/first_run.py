"""Installs and tests a commit once, and reports on every component, also past one that fails."""

from dataclasses import dataclass

from pydantic import Field

from fleet.domain.baseline import ComponentResult, is_whole_command
from fleet.domain.environment import ComponentSpec, Environment
from fleet.domain.failure import EnvironmentBlocked
from fleet.git.checkout import Checkout
from fleet.project.component_plan import ComponentPlan
from fleet.project.component_results import component_results, why_none_passed
from fleet.project.project import Project
from fleet.project.testrun import TestRun, joined
from fleet.sandbox.bench import Bench

_SHOWN_CHARS = 1500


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
    notes: tuple[str, ...]


def first_run(bench: Bench, checkout: Checkout, environment: Environment) -> FirstRun:
    project = Project(bench, checkout.copy(), environment)
    commands = project.test_commands
    problems = {name: found for name in project.plans if (found := _install(project, name))}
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
    for result in component_results(project, joined(parts)):
        name = result.name
        problem = problems.get(name) or (name in parts and _problem(parts[name])) or None
        stated = dict(result) | {"command": commands.get(name)}
        reports.append(ComponentReport(**stated, problem=problem and bench.scrub(problem)))
    return FirstRun(
        tuple(reports),
        tuple(_as_it_ran(project, plan) for plan in project.plans.values()),
        frozenset(
            project.plans[name].path
            for name, part in parts.items()
            if not all(map(is_whole_command, part.having("passed")))
        ),
        tuple(project.notes.values()),
    )


def _install(project: Project, name: str) -> str | None:
    try:
        fault = project.install_one(name)
    except EnvironmentBlocked as blocked:
        return blocked.detail
    return f"`{fault.sent}` failed.\n{fault.observed[-_SHOWN_CHARS:]}" if fault else None


def _problem(run: TestRun) -> str | None:
    if run.hung:
        return f"`{run.command}` hung.\n{run.output[-_SHOWN_CHARS:]}"
    return why_none_passed(run)


def _as_it_ran(project: Project, plan: ComponentPlan) -> ComponentSpec:
    """`toolchain` is written only where a folder has several."""
    shares_folder = sum(other.path == plan.path for other in project.plans.values()) > 1
    failed = {
        key.rpartition(":")[2] for key in project.notes if key.rpartition(":")[0] == plan.path
    }
    stated = plan.spec.model_dump(exclude={"toolchain", *failed})
    return ComponentSpec(**stated, toolchain=plan.detected.language if shares_folder else None)
