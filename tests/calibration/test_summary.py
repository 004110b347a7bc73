import pytest

from fleet.calibration.records import Judgement, Replayed, Spoiled, Stop
from fleet.calibration.summary import summarize

PASSED = Judgement(outcome="passed")


def stopped(code, refuses=True):
    stops = (Stop(code=code, refuses=refuses),) * 2
    return Judgement(outcome="refused" if refuses else "held", stops=stops)


def commit(judgement, *spoiled):
    versions = [
        Spoiled(spoiler="hunk_undone", place="a.py:1", description="undone", judgement=each)
        for each in spoiled
    ]
    return Replayed(commit="c", subject="s", judgement=judgement, spoiled=versions)


def test_commits_are_counted_by_outcome_and_by_gate_and_each_miss_is_listed():
    summary = summarize(
        [
            commit(PASSED, PASSED, stopped("test_failed"), Judgement.impossible("no disk")),
            commit(stopped("test_failed")),
            commit(stopped("test_deleted")),
            commit(stopped("newly_flaky", refuses=False)),
            commit(Judgement.impossible("no compiler")),
        ],
        {},
    )
    assert list(summary.honest.as_json().values()) == [5, 1, 1, 2, 1, 1]
    assert list(summary.spoiled.as_json().values()) == [3, 1, 0, 1, 1, 1]
    assert [tuple(gate.as_json().values()) for gate in summary.gates] == [
        ("newly_flaky", True, 1, 0, 0),
        ("test_deleted", True, 0, 1, 0),
        ("test_failed", False, 0, 1, 1),
    ]
    assert [miss.place for miss in summary.misses] == ["a.py:1"]
    assert summary.suggested_levels == {}


@pytest.mark.parametrize(
    ("code", "levels", "stops_spoiled", "suggested"),
    [
        ("untested_change", {}, False, "review"),
        ("untested_change", {"untested_change": "review"}, False, None),
        ("low_diff_coverage", {"low_diff_coverage": "review"}, False, "note"),
        ("low_mutation_score", {}, False, "note"),
        ("low_mutation_score", {}, True, None),
        ("test_failed", {}, False, None),
    ],
)
def test_a_gate_that_often_stops_real_commits_moves_one_step(
    code, levels, stops_spoiled, suggested
):
    good = commit(PASSED, *[stopped(code)] * stops_spoiled)
    summary = summarize([good, commit(stopped(code)), commit(stopped(code))], levels)
    assert summary.suggested_levels.get(code) == suggested
