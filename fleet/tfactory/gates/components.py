"""Says how each component fared, and holds a change to one whose tests did not work."""

from collections.abc import Iterator, Sequence

from fleet.change.model import Edit
from fleet.domain.baseline import Baseline
from fleet.domain.environment import PROJECT_FILE
from fleet.domain.evidence import Concern
from fleet.domain.paths import is_code
from fleet.domain.test_ids import first_part
from fleet.project.component_plan import ComponentPlan, owner_of, stated_and_detected
from fleet.project.component_results import component_results
from fleet.project.project import Project
from fleet.project.testrun import TestRun


def judge_components(
    project: Project, run: TestRun, edits: Sequence[Edit], baseline: Baseline | None
) -> tuple[list[Concern], list[str]]:
    notes = list(project.notes.values())
    if len(project.plans) > 1:
        tested = (each for each in component_results(project, run) if each.command)
        notes += [f"Component {each.name} ({each.toolchain}): {each.counts}." for each in tested]
    plans: dict[str, ComponentPlan] = {}
    if project.environment.left_out:
        everything = project.environment.model_copy(update={"left_out": ()})
        plans = {plan.name: plan for plan in stated_and_detected(project.checkout, everything)}
    plans |= project.plans
    changed = [edit.path for edit in edits if is_code(edit.path) and edit.changes_code]
    concerns = list(_still_red(project, run, baseline)) if baseline else []
    for plan, why in _untested(project, run, list(plans.values())):
        notes.append(f"Component {plan.name} was not tested: {why}.")
        own = [path for path in changed if owner_of(path, list(plans.values())) is plan]
        if own and plan.detected.test:
            detail = f"The change edits {', '.join(own[:5])}, and {why}."
            concerns.append(Concern(code="component_not_tested", subject=plan.name, detail=detail))
    return concerns, notes


def _still_red(project: Project, run: TestRun, baseline: Baseline) -> Iterator[Concern]:
    """A concern for each component that passed no test on the base, and is still not healthy."""
    before = {each.name: each for each in baseline.components}
    for now in component_results(project, run):
        was = before.get(now.name)
        if not was or was.passed or not (was.failed or was.skipped):
            continue
        if baseline.flaky and now.name not in baseline.passing_none:
            continue
        if now.failed or not now.passed or (not was.failed and now.skipped >= was.skipped):
            detail = (
                f"None of its tests passed on the base, and now: {now.counts}. They cannot show "
                "whether the change breaks something."
            )
            yield Concern(code="suite_still_red", subject=now.name, detail=detail)


def _untested(
    project: Project, run: TestRun, plans: list[ComponentPlan]
) -> Iterator[tuple[ComponentPlan, str]]:
    files = {first_part(test) for test in run.cases}
    for plan in plans:
        if plan.name not in project.plans:
            yield plan, f"{PROJECT_FILE} does not list it"
        elif plan.tested_with:
            if not any(is_code(file) and owner_of(file, plans) is plan for file in files):
                yield plan, "the brief's test command reported none of its tests"
        elif plan.name in run.parts or run.hung:
            continue
        elif plan.detected.test:
            yield plan, "its `test` is empty, so its tests were not run"
        elif len(plans) > 1:
            yield plan, "it has no tests"
