"""Repeats the tests of changed code that depends on chance or the clock."""

import re
from collections.abc import Callable

from fleet.domain.baseline import Baseline
from fleet.domain.evidence import Concern
from fleet.project.project import Project
from fleet.project.reruns import failing_on_base, newly_flaky
from fleet.project.testrun import TestRun
from fleet.tfactory.strength.changed_code import ChangedCode
from fleet.tfactory.strength.relevant_tests import RelevantTests, together

REPEATS = 8
BUDGET_S = 20

_CHANCE = re.compile(
    r"[rR]andom|\brand\.|\brandint\b|\bshuffle\b|\bsecrets\.|\bgetpid\b|\bprocess\.pid\b"
    r"|\btime\.time\b|_ns\(|\.microsecond\b|\bDate\.now\b|\bhrtime\b|\bUnixNano\b"
    r"|\b(choices?|sample|uniform|randrange|getrandbits|randbelow|monotonic|perf_counter)\("
    r"|\b(hash|id)\(|\buuid[14]\(\)(\.(int|bytes)|\.hex\[|\)\[)|\.(second\b|timestamp\()"
    r"|\bperformance\.now\b|\.(get(Milliseconds|Seconds)|Nanosecond|Unix(Milli|Micro))\("
    r"|\b(list|tuple|iter|join)\((set\(|\{[^:}]*\})|\bin set\("  # A set's order differs by run.
)


def flaky_by_chance(
    code: ChangedCode,
    relevant: RelevantTests,
    baseline: Baseline,
    run: TestRun,
    project: Callable[[], Project],
) -> list[Concern]:
    """One lucky run would otherwise pass code that is wrong half of the time."""
    selections = []
    for edit in code.source_edits:
        lines = edit.after.split("\n")
        risky = (number for number in sorted(edit.added_lines) if _CHANCE.search(lines[number - 1]))
        selections += [relevant.reaching(edit.path, number) for number in risky]
    passed: set[str] = set()
    failed: set[str] = set()
    spent_s = 0.0
    for _ in range(REPEATS if selections else 0):
        again = project().test(only=together(selections), quiet=True)
        passed.update(again.having("passed"))
        failed.update(again.having("failed"))
        spent_s += again.seconds
        if passed & failed or spent_s > BUDGET_S:
            break
    # A test that fails in every repeat depends on tests that were left out, and is not flaky.
    flaky = (passed & failed).intersection(run.having("passed")) - baseline.unreliable
    if older := flaky & baseline.green:
        flaky -= failing_on_base(project(), baseline, older)
    return newly_flaky(flaky)
