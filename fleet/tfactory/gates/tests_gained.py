"""A change of the kind `tests` is proven by the lines that it gains, and the mutants it catches."""

from collections.abc import Iterator, Mapping
from itertools import islice

from fleet.domain.evidence import LaneResult
from fleet.domain.kind import Kind
from fleet.domain.paths import is_source
from fleet.git.change.model import refusal
from fleet.project.testrun import TestRun
from fleet.sandbox.clock import awake
from fleet.source import SourceFile, parse
from fleet.source.mutants import Mutant, mutants_of
from fleet.tfactory.context import MIN_PATIENCE_S, Context
from fleet.tfactory.editing import rewritten
from fleet.tfactory.gate import Code, Gate, Phase, result
from fleet.tfactory.installation import Installation

MAX_MUTANTS = 12
ENOUGH_CAUGHT = 3
MIN_BUDGET_S = 90

Line = tuple[str, int]


def run(context: Context) -> LaneResult | None:
    if context.kind is not Kind.TESTS:
        return None
    measures, own = context.project.measures, list(context.relevant.own)
    source = [path for path in context.clone.files() if is_source(path) and measures(path)]
    after = context.test(context.head, own, cover=source)
    before = TestRun(None) if context.base.fault else context.test(context.base, cover=source)
    reached, had = _lines(after), _lines(before)
    if not reached or context.base.fault or (context.baseline.green and not before.coverage.lines):
        return _refused("the lines that the tests run could not be measured, before and after")
    gained, tried = reached - had, 0
    caught: list[str] = []
    deadline = awake() + max(MIN_BUDGET_S, 4 * before.seconds)
    for file, mutant in islice(_mutants(context, gained, reached & had), MAX_MUTANTS):
        if len(caught) >= ENOUGH_CAUGHT or awake() > deadline:
            break
        tried += 1
        is_caught = _catches(context.head, own, after, file, mutant)
        is_gained = (mutant.path, mutant.line) in gained
        if is_caught and (is_gained or _catches(context.base, [], before, file, mutant) is False):
            caught.append(f"Newly caught at {mutant.path}:{mutant.line}: {mutant.description}")
    summary = f"Lines gained: {len(gained)}. Mutants newly caught: {len(caught)} of {tried} tried."
    if caught or (gained and not tried):
        return result(notes=[summary, *caught], ran=["the tests on mutants of the base"])
    return _refused(summary)


def _refused(observed: str) -> LaneResult:
    expected = "the new tests notice a fault in the source that the base's tests miss"
    return result([refusal("tests_gain_nothing", "", expected, observed)])


def _lines(run: TestRun) -> set[Line]:
    measured: Mapping[str, Mapping[int, bool]] = run.coverage.lines
    return {(path, line) for path, hits in measured.items() for line, ran in hits.items() if ran}


def _mutants(context: Context, *groups: set[Line]) -> Iterator[tuple[SourceFile, Mutant]]:
    """In each group, first those of the files that the new tests name."""
    said = "\n".join(edit.after for edit in context.code.test_edits)

    def is_unnamed(path: str) -> tuple[bool, str]:
        return path.rpartition("/")[2].partition(".")[0] not in said, path

    for group in groups:
        for path in sorted({path for path, _ in group}, key=is_unnamed):
            if file := parse(path, context.clone.read(path)):
                lines = {line for where, line in group if where == path}
                yield from ((file, mutant) for mutant in mutants_of(file, lines))


def _catches(
    side: Installation, tests: list[str], unmutated: TestRun, file: SourceFile, mutant: Mutant
) -> bool | None:
    """None where the run says nothing."""
    project, content = side.pristine("the project's tests"), mutant.applied_to(file.data)
    with rewritten(project.checkout, file.path, file.data, content) as is_written:
        if not is_written:
            return None
        patience_s = max(MIN_PATIENCE_S, 3 * unmutated.seconds)
        mutated = project.test(only=tests, timeout_s=patience_s, quiet=True)
    if mutated.hung or file.language.compile_error.search(mutated.output):
        return None
    return bool(mutated.failing - unmutated.failing)


GATE = Gate(
    "tests gained",
    Phase.STRESS,
    run,
    (
        Code(
            "tests_gain_nothing",
            "once",
            "a change of the kind `tests` catches no mutant that the base's tests miss",
            "the new tests catch nothing new",
        ),
    ),
)
