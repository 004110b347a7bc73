"""The share of a change's lines that its tests run.

A statement counts as one line however it is wrapped, so a long table cannot outweigh logic.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

from fleet.domain.contract import Lane
from fleet.domain.evidence import Finding, LaneResult
from fleet.domain.policy import is_policy
from fleet.git.change.model import Edit
from fleet.onboarding.components import owner_of
from fleet.project.baseline import listed
from fleet.project.coverage_reports import Lines, code_lines
from fleet.source import language_of, parse
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.relevant_tests import passed_tests
from fleet.tfactory.untested_components import all_components, untested_components

_ENTRYPOINT_LINES = 30


def run(context: Context) -> LaneResult | None:
    policy, measures = context.change.policy, context.project.measures
    if policy.refactor or not policy.gates.min_diff_coverage:
        return None
    others = [edit.path for edit in context.code.source_edits if not measures(edit.path)]
    notes = listed("No component measures the coverage of", others)
    if any(f.lane is Lane.UNIT and not is_policy(f.code) for f in context.findings):
        return result(notes=notes)
    suite, plans = context.suite, all_components(context.project)
    # Where the tests pass on neither side, the gate on components holds the work.
    passing = {name for name, part in suite.parts.items() if part.having("passed")}
    broken = context.baseline.passing_none.keys() - passing
    edits = context.code.testable_edits
    owners = {e.path: plan.name if (plan := owner_of(e.path, plans)) else "" for e in edits}
    edits = [edit for edit in edits if owners[edit.path] not in broken]
    tested = {name for name, part in suite.parts.items() if passed_tests(part)}
    untested = untested_components(context.project, suite, plans)
    with_tests = tested | {plan.name for plan, _, has_tests in untested if has_tests}
    unrun = _never_run(context, [e for e in edits if tested and owners[e.path] not in with_tests])
    edits = [edit for edit in edits if measures(edit.path) or edit.path in unrun]
    findings, noted = _judge(context, edits, unrun)
    return result(findings, [*noted, *notes])


def _never_run(context: Context, edits: Sequence[Edit]) -> dict[str, Lines]:
    """The changed lines of code that has no tests of its own, unless other tests depend on them."""
    suite = context.suite
    readable = (e for e in edits if context.project.measures(e.path) or language_of(e.path))
    unseen = {e.path: e for e in readable if not any(suite.coverage.lines.get(e.path, {}).values())}
    if not unseen or context.test(context.head, mixed=unseen).failing - suite.failing:
        return {}
    return {p: code_lines(e.after, dict.fromkeys(e.added_lines, False)) for p, e in unseen.items()}


def _judge(
    context: Context, edits: Sequence[Edit], unrun: Mapping[str, Lines]
) -> tuple[list[Finding], list[str]]:
    """A finding or none, and notes on what was and was not measured."""
    run, minimum = context.suite, context.change.policy.gates.min_diff_coverage
    measured = {**run.coverage.lines, **unrun}
    unmeasured = [edit.path for edit in edits if edit.path not in measured]
    how = f"under `{run.description}`" if run.description else "without a test command"
    notes = listed(f"Coverage could not be measured {how} for", unmeasured)
    counted, missed = set[tuple[str, int, bool]](), {}
    for edit in edits:
        lines = measured.get(edit.path, {})
        if not any(lines.values()) and _only_starts_server(edit, len(lines)):
            continue
        changed = sorted(context.code.new_lines(edit) & lines.keys())
        starts = file.statement_starts if (file := context.code.at_head(edit.path)) else {}
        counted |= {(edit.path, starts.get(line, line), lines[line]) for line in changed}
        missed[edit.path] = [line for line in changed if not lines[line]]
    if not counted:
        return [], notes
    covered, total = sum(ran for *_, ran in counted), len(counted)
    summary = f"The tests run {covered} of {total} changed lines ({covered * 100 // total}%)"
    if covered / total >= minimum:
        return [], [f"{summary}.", *notes]
    if run.coverage.partial:
        reason = "a process was killed, or another tracer ran, so the true share is not known"
        return [], [f"{summary} or more: {reason}.", *notes]
    places = "; ".join(f"{path}: {_spans(lines)}" for path, lines in missed.items() if lines)
    finding = Finding(
        lane=Lane.UNIT,
        code="low_diff_coverage",
        sent=run.command or "",
        expected=f"the tests run at least {minimum:.0%} of the changed lines",
        observed=f"{summary}. Not run: {places[:2000]}",
    )
    return [finding], notes


def _only_starts_server(edit: Edit, lines: int) -> bool:
    file = parse(edit.path, edit.after) if lines <= _ENTRYPOINT_LINES else None
    return file is not None and file.calls("listen")


def _spans(lines: list[int]) -> str:
    runs = groupby(enumerate(lines), lambda pair: pair[1] - pair[0])
    spans = ([line for _, line in run] for _, run in runs)
    return ", ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)


GATE = Gate(
    "coverage",
    Phase.RESULTS,
    run,
    (
        Code(
            "low_diff_coverage",
            "refuse",
            "the tests run less than `gates.min_diff_coverage` of the changed lines",
            "tests reach too few changed lines",
        ),
    ),
)
