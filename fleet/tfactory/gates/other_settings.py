"""The change's tests pass in other time zones, on another date and with other hash seeds."""

from collections.abc import Collection, Iterator

from fleet.domain.baseline import is_whole_command
from fleet.domain.contract import Lane
from fleet.domain.evidence import Finding, LaneResult
from fleet.domain.excerpt import both_ends
from fleet.project.other_settings import EAST, WEST, Setting, later
from fleet.project.reruns import newly_flaky
from fleet.project.testrun import TestRun
from fleet.source.chance import CLOCK, PRESENT, names_any
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result


def run(context: Context) -> LaneResult | None:
    own, notes, flaky = context.relevant.own, [], set[str]()
    for setting in _settings(context) if own else ():
        again = context.test(context.head, own, setting=setting)
        failing = {*_failures(again, own)}
        if failing:
            # One that fails alone in the usual setting too depends on the rest of its suite.
            failing.intersection_update(context.test(context.head, own).having("passed"))
        if older := failing & context.baseline.green:
            failing.difference_update(
                _failures(context.test(context.base, older, setting=setting), older)
            )
        if failing:
            repeated = context.test(context.head, own, setting=setting, repeat=1)
            flaky |= failing.intersection(repeated.having("passed"))
        if failing := failing - flaky:
            said = _failures(again, failing)
            return result(
                Finding(
                    lane=Lane.UNIT,
                    code="passes_in_one_setting",
                    subject="" if is_whole_command(test) else test,
                    sent=f"{again.command}, with {setting.words}",
                    expected="it passes in any time zone, on any date and with any hash seed",
                    observed=f"with {setting.words}: {both_ends(said[test], 1500)}",
                )
                for test in sorted(failing)
            )
        notes += [setting.words] if again.having("passed") and not flaky else []
    passed = [f"The change's tests also pass with {'; '.join(notes)}."] if notes else []
    return result(newly_flaky(flaky), passed)


def _failures(run: TestRun, tests: Collection[str]) -> dict[str, str]:
    """Each with what went wrong: in itself, or in the file or command that kept it from running."""
    cases = {test: run.outcome(test)[1] for test in tests}
    return {t: c.detail for t, c in cases.items() if c and c.status in ("failed", "unfinished")}


def _settings(context: Context) -> Iterator[Setting]:
    """Only code that knows of time gets a second zone, and only code that asks for it a date."""
    code, project = context.code, context.project
    stated = project.environment.env
    yield EAST.less(stated)
    files = list(filter(None, map(code.at_head, code.files_naming(CLOCK))))
    changed = [code.at_head(edit.path) for edit in code.source_edits if edit.new]
    if all(changed) and not any(names_any(file, CLOCK) for file in files):
        return
    is_dated = any(names_any(file, CLOCK) and names_any(file, PRESENT) for file in files)
    yield later(project, WEST.less(stated)) if is_dated else WEST.less(stated)


GATE = Gate(
    "other settings",
    Phase.STRESS,
    run,
    (
        Code(
            "passes_in_one_setting",
            "refuse",
            "a test of the change fails in another time zone, on another date or with another "
            "hash seed",
            "a test passes only here and now",
        ),
    ),
)
