"""A closed item stands for the work that it follows."""

from fleet.domain.lifecycle import Stage, State
from fleet.engine.job import StageResult
from fleet.ledger import items


def closes(job):
    return StageResult(State.CLOSED, "duplicate", "It is the same.", stage=Stage.PLAN)


def duplicate_with_a_follower(line):
    line.submit("original", "twin", "next")
    with line.ledger.write() as db:
        items.follow(db, line["twin"], [line["original"].id])
        items.follow(db, line["next"], [line["twin"].id])
    line.work("twin", closes)


def test_what_follows_a_duplicate_follows_its_original(line):
    duplicate_with_a_follower(line)
    with line.ledger.read() as db:
        assert [each.key for each in items.prerequisites(db, line["next"])] == ["original"]
        assert [each.key for each in items.dependants(db, line["original"])] == ["twin", "next"]


def test_a_duplicate_is_no_longer_done_once_its_original_is_cancelled(line):
    duplicate_with_a_follower(line)
    assert line["twin"].state is State.CLOSED
    line.fleet.cancel("original")
    assert (line["twin"].state, line["twin"].reason) == ("skipped", "dependency_not_delivered")


def test_a_duplicate_is_tried_again_after_a_change_to_its_original(line):
    duplicate_with_a_follower(line)
    line.advance("original", until="merge")
    line.work("original", lambda job: StageResult(State.FINAL_REVIEW, "awaiting_review"))
    assert line["twin"].state is State.CLOSED
    line.fleet.revise("original", "Leave half of it out.")
    assert (line["twin"].state, line["twin"].reason) == ("waiting", "dependency")
