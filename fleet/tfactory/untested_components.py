"""The components of a repository whose tests a run did not reach."""

from collections.abc import Iterator

from fleet.domain.baseline import first_part
from fleet.domain.environment import PROJECT_FILE
from fleet.domain.paths import is_code
from fleet.onboarding.components import ComponentPlan, owner_of, stated_and_detected
from fleet.project.project import Project
from fleet.project.testrun import TestRun
from fleet.project.unrun_tests import why_none_ran


def all_components(project: Project) -> list[ComponentPlan]:
    """Also those that the project file leaves out."""
    plans: dict[str, ComponentPlan] = {}
    if project.environment.left_out:
        everything = project.environment.model_copy(update={"left_out": ()})
        plans = {plan.name: plan for plan in stated_and_detected(project.checkout, everything)}
    return list((plans | project.plans).values())


def untested_components(
    project: Project, run: TestRun, plans: list[ComponentPlan]
) -> Iterator[tuple[ComponentPlan, str, bool]]:
    """Each with the reason, and whether it has tests."""
    files = {first_part(test) for test in run.cases}
    for plan in plans:
        has_command = bool(plan.detected.test)
        if plan.name not in project.plans:
            yield plan, f"{PROJECT_FILE} does not list it", has_command
        elif plan.tested_with:
            if not any(is_code(file) and owner_of(file, plans) is plan for file in files):
                yield plan, "the brief's test command reported none of its tests", True
        elif run.hung:
            continue
        elif why := why_none_ran(project, plan, run.parts.get(plan.name)):
            yield plan, why, True
        elif plan.name in run.parts:
            continue
        elif f"{plan.path}:test" in project.environment.detected and not plan.test:
            yield plan, "its tests need a deployed application", True
        elif has_command:
            yield plan, "its `test` is empty, so its tests were not run", True
        elif len(plans) > 1:
            yield plan, "it has no tests", False
