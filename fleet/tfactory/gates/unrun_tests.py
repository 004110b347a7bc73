"""A new test that did not run shows nothing, and will not object later either."""

from fleet.domain.baseline import without_parameters
from fleet.domain.evidence import Concern, LaneResult
from fleet.project.baseline import listed
from fleet.tfactory.changed_code import ChangedCode, file_of
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result


def run(context: Context) -> LaneResult | None:
    """The source tells of tests that no runner saw, and the results of those in any language."""
    code, suite = context.code, context.suite
    if not suite.per_test:
        return None
    ran = suite.having("passed", "failed")
    missing = code.tests_missing_from(ran)
    older = {test.label for test in missing if code.on_base(test)}
    known = {*map(without_parameters, (*ran, *context.baseline.results))}
    skipped = [test for test in suite.having("skipped") if without_parameters(test) not in known]
    # A Go test that ran in one package says nothing of its namesake in another.
    placed = [test for test in skipped if file_of(test) or "/" in test.rpartition("::")[2]]
    unread = set(skipped).difference(code.ids_of(code.tests, placed))
    new = {test.label for test in missing if not code.on_base(test)} or unread
    new |= _replaced(code)
    why = "These new tests were skipped, or gave no result"
    concerns = [Concern(code="test_not_run", subject=min(new), detail=d) for d in listed(why, new)]
    return result(concerns, listed("These edited tests were skipped, or gave no result", older))


def _replaced(code: ChangedCode) -> set[str]:
    """The new tests whose place a later one of the same name takes."""
    own = [test for test in code.tests if not test.file.language.runs_namesakes]
    every = (test for path in {test.file.path for test in own} for test in code.tests_in(path))
    last = {(test.label, test.node.parent): test for test in every}
    return {test.label for test in own if last[test.label, test.node.parent] is not test}


GATE = Gate(
    "tests that did not run",
    Phase.COMPARE,
    run,
    (Code("test_not_run", "review", "a new test is skipped, or gives no result"),),
)
