"""Names the base's tests that now take far longer."""

from fleet.domain.evidence import Concern, LaneResult
from fleet.project.testrun import TestRun
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Code, Gate, Phase, result

TIMES = 5
MORE_S = 1.0


def run(context: Context) -> LaneResult | None:
    """Measuring coverage slows a test down, so a second run without it has the last word."""
    before, green = context.baseline.seconds, context.baseline.green

    def slower(run: TestRun) -> dict[str, float]:
        return {
            test: case.seconds
            for test, case in run.cases.items()
            if test in green
            if case.seconds >= max(TIMES * before.get(test, 0), before.get(test, 0) + MORE_S)
        }

    if not (suspects := slower(context.suite)):
        return None
    return result(
        Concern(
            code="test_slower",
            subject=test,
            detail=f"{test} became far slower: {seconds:.1f} s, from {before.get(test, 0):.2f} s.",
        )
        for test, seconds in slower(context.test(context.head, suspects)).items()
        if test in suspects
    )


GATE = Gate(
    "slower tests",
    Phase.COMPARE,
    run,
    (Code("test_slower", "note", f"a test takes {TIMES} times as long, and a second more"),),
)
