"""Says how each component fared, and holds a change to one whose tests did not work."""

from collections.abc import Iterator, Sequence

from fleet.domain.baseline import Baseline
from fleet.domain.evidence import Concern, LaneResult
from fleet.domain.paths import is_code, is_source
from fleet.git.change.model import Edit
from fleet.onboarding.components import owner_of
from fleet.project.component_results import component_results, why_none_passed
from fleet.project.project import Project
from fleet.project.testrun import TestRun
from fleet.project.unrun_tests import Packages
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.untested_components import all_components, untested_components


def run(context: Context) -> LaneResult:
    edits, baseline = (context.change.edits, context.baseline) if context.has_base else ((), None)
    return result(*judge_components(context.project, context.suite, edits, baseline))


def judge_components(
    project: Project, run: TestRun, edits: Sequence[Edit], baseline: Baseline | None
) -> tuple[list[Concern], list[str]]:
    notes = [*project.notes.values(), *run.notes]
    if len(project.plans) > 1:
        tested = (each for each in component_results(project, run) if each.command)
        notes += [f"Component {each.name} ({each.toolchain}): {each.counts}." for each in tested]
    plans = all_components(project)
    changed = [edit.path for edit in edits if is_code(edit.path) and edit.changes_code]
    concerns = list(_still_red(project, run, baseline)) if baseline else []
    for plan, why, has_tests in untested_components(project, run, plans):
        notes.append(f"Component {plan.name} was not tested: {why}.")
        own = [path for path in changed if owner_of(path, plans) is plan]
        if own and has_tests:
            concerns.append(_not_tested(plan.name, own, why))
            changed = [path for path in changed if path not in own]
        elif has_tests and baseline and plan.name in baseline.passing_none:
            detail = f"None of its tests ran on the base, and still {why}."
            concerns.append(Concern(code="suite_still_red", subject=plan.name, detail=detail))
    packages = Packages(project)
    for package, unrun in packages.unrun(run).items() if changed and not run.hung else ():
        if own := [path for path in changed if packages.of(path) == package]:
            why = f"no result came from its tests, such as {unrun.example}"
            concern = _not_tested(package.path, own, why)
            if unrun.is_certain and any(map(is_source, own)):
                concerns.append(concern)
            else:
                notes.append(concern.detail)
    return concerns, notes


def _not_tested(name: str, paths: Sequence[str], why: str) -> Concern:
    detail = f"The change edits {', '.join(paths[:5])}, and {why}."
    return Concern(code="component_not_tested", subject=name, detail=detail)


def _still_red(project: Project, run: TestRun, baseline: Baseline) -> Iterator[Concern]:
    """A concern for each component that passed no test on the base, and is still not healthy."""
    before = {each.name: each for each in baseline.components}
    for now in component_results(project, run):
        was = before.get(now.name)
        if not was or was.passed or not (was.failed or was.not_run or was.skipped):
            continue
        if baseline.flaky and now.name not in baseline.passing_none:
            continue
        passes = now.passed or now.exit_status_only
        still_skips = not (was.failed or was.not_run) and now.skipped >= was.skipped
        if now.failed or now.not_run or not passes or still_skips:
            why = why_none_passed(run.parts.get(now.name, TestRun(None)))
            detail = (
                f"None of its tests passed on the base, and now: {now.counts}. They cannot show "
                "whether the change breaks something."
            ) + (f" Still, {why.splitlines()[0].strip()}" if why else "")
            yield Concern(code="suite_still_red", subject=now.name, detail=detail)


GATE = Gate(
    "components",
    Phase.RESULTS,
    run,
    (
        Code("component_not_tested", "review", "the tests of an edited component did not run"),
        Code(
            "suite_still_red", "review", "a component passed no test on the base, and still fails"
        ),
    ),
    needs_base=False,
)
