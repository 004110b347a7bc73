"""A brief that the planner splits: its parts, their order, and what the parent waits for."""

import pytest
from pydantic import ValidationError

from fleet.client.standalone import replay
from fleet.domain.attempt import Usage
from fleet.domain.failure import BadInput, BudgetExhausted
from fleet.domain.lifecycle import CLAIMABLE
from fleet.engine.steering import NotNow
from fleet.ledger import documents
from fleet.pfactory.plan import Plan
from fleet.testing import ScriptedAgent, Turn
from tests.support.owner import in_a_clone
from tests.support.repos import git
from tests.support.stages import Stages

pytestmark = pytest.mark.peer

ONE, TWO = "big-part-1", "big-part-2"
PARTS = [
    {"title": "First half", "text": "Write a.", "criteria": ["AC-1"]},
    {"title": "Second half", "text": "Write b.", "criteria": ["b is there"], "after": [1]},
]
CRITERIA = [
    {"text": "a is there", "check": "test -s a.txt"},
    {"text": "b is there", "check": "test -s b.txt"},
]
WHOLE = {"text": "They agree", "check": "test -s b.txt && cmp a.txt b.txt"}


def epic(tmp_path, repo, *more, parts=PARTS, by_key=None, **settings):
    scripts = {
        ONE: {"coder": [Turn(write={"a.txt": "a\n"})], "fixer": [Turn(write={"a.txt": "A\n"})]},
        TWO: {"coder": [Turn(write={"b.txt": "a\n"})]},
    }
    agent = ScriptedAgent(
        tmp_path / "agent",
        planner=[Turn(outbox={"plan.json": {"parts": parts}})],
        by_key=scripts | (by_key or {}),
    )
    line = Stages(tmp_path / "home", agent, **settings)
    line.submit_again = lambda text="Write both.": line.add(
        "big", repo, *CRITERIA, *more, text=text
    )
    line.submit_again()
    return line, agent


def tree(line):
    """Run all that can run, and say where each item stands."""
    while ready := [item for item in line.fleet.status().items if item.state in CLAIMABLE]:
        line.step(ready[0].key)
    return standing(line)


def standing(line):
    return {item.key: (item.state, item.reason) for item in line.fleet.status().items}


def test_the_parent_merges_when_its_criteria_hold_on_the_merged_parts(tmp_path, notes):
    line, agent = epic(tmp_path, notes, WHOLE, merge="auto")
    parent = line.drive("big")
    assert (parent.state, parent.reason, parent.parts) == ("waiting", "parts", (ONE, TWO))
    line.sweep()
    assert standing(line) == {
        "big": ("waiting", "parts"),
        ONE: ("queued", None),
        TWO: ("waiting", "dependency"),
    }
    assert set(tree(line).values()) == {("merged", None)}
    parent, *parts = line.fleet.report().items
    assert [part.parent for part in parts] == ["big", "big"]
    assert parent.commit == git(notes, "rev-parse", "main") and "3 of 3" in parent.claim
    assert [call.role for call in agent.calls()] == ["planner", "coder", "coder"]
    assert "Write both." in agent.calls("coder")[1].prompt

    assert {row.shows for row in replay(line.fleet, "big").rows} == {"new"}

    line.fleet.revert("big")
    assert line.drive("revert-big").state == "merged"
    assert git(notes, "ls-tree", "--name-only", "main") == "CHANGELOG.md"


def test_merged_parts_do_not_make_a_parent_whose_criterion_fails(tmp_path, notes):
    by_key = {
        TWO: {"coder": [Turn(write={"b.txt": "b\n"})]},
        "big": {"fixer": [Turn(write={"b.txt": "a\n"})]},
    }
    line, _ = epic(tmp_path, notes, WHOLE, by_key=by_key, merge="auto")
    for key in ("big", ONE, TWO):
        line.drive(key)
    parent = line.drive("big", until="repair")
    assert (parent.state, parent.reason) == ("queued", "handback") and "AC-3" in parent.detail
    assert line.drive("big").state == "merged"
    assert git(notes, "show", "main:b.txt") == "a"


def test_a_part_that_was_reverted_is_not_built_again_unasked(tmp_path, notes):
    line, _ = epic(tmp_path, notes, merge="auto")
    for key in ("big", ONE):
        line.drive(key)
    line.fleet.revert(ONE)
    line.drive(f"revert-{ONE}")
    assert tree(line)["big"] == ("human_required", "ambiguous_intent")
    assert f"{ONE} was reverted" in line["big"].detail
    line.fleet.answer("big", "Yes, write it again.")
    assert line.drive("big", until="repair").reason == "handback"


def test_an_epic_whose_parts_were_all_done_is_closed_and_a_retry_builds_them(tmp_path, notes):
    in_a_clone(notes, "add .", "commit -q -m Both", files={"a.txt": "a\n", "b.txt": "b\n"})
    done = {"coder": [Turn(outbox={"nothing_to_do.txt": "It is there."})]}
    line, _ = epic(tmp_path, notes, by_key={ONE: done, TWO: done}, merge="auto")
    assert set(tree(line).values()) == {("closed", "already_done")}
    line.fleet.retry("big")
    assert list(standing(line).values()) == [
        ("waiting", "parts"),
        ("queued", None),
        ("waiting", "dependency"),
    ]


def test_a_parent_with_an_unproven_criterion_waits_for_a_person(tmp_path, notes):
    line, _ = epic(tmp_path, notes, "It reads well", merge="auto")
    assert tree(line)["big"] == ("final_review", "unproven_criteria")
    line.fleet.approve("big")
    assert tree(line)["big"] == ("merged", None)


def test_under_review_parts_stack_and_a_requested_change_reaches_the_later_one(tmp_path, notes):
    by_key = {
        TWO: {
            "coder": [Turn(write={"a.txt": "a\nmore\n", "b.txt": "b\n"})],
            "fixer": [Turn(write={"a.txt": "A\nmore\n"})],
        }
    }
    line, agent = epic(tmp_path, notes, by_key=by_key)
    review = ("final_review", "awaiting_review")
    expected = {"big": ("final_review", "parts"), ONE: review, TWO: review}
    assert tree(line) == expected
    report = line.fleet.report().run_report
    assert report.terminal_status == "final_review"
    assert f"fleet approve {ONE} {TWO}" in report.human_actions_needed[0].action
    with pytest.raises(NotNow, match="must be merged first"):
        line.fleet.approve("big")

    line.fleet.revise(ONE, "Use a capital.")
    assert line.standing("big") == ("waiting", "parts")
    assert tree(line) == expected
    assert git(notes, "rev-parse", f"{line[TWO].branch}^") == line[ONE].commit
    assert git(notes, "show", f"{line[TWO].branch}:a.txt") == "A\nmore"
    assert "Use a capital." in agent.calls("fixer")[1].prompt

    in_a_clone(notes, "add .", "commit -q -m Other", files={"other.txt": "x\n"})
    line.fleet.approve(ONE, TWO)
    assert set(tree(line).values()) == {("merged", None)}
    assert line["big"].commit == git(notes, "rev-parse", "main")
    assert git(notes, "log", "--format=%s", "-3", "main") == "Second half\nFirst half\nOther"


def test_cancel_and_retry_keep_the_tree_whole(tmp_path, notes):
    line, _ = epic(tmp_path, notes)
    line.drive("big")
    begun = standing(line)
    line.fleet.cancel(ONE)
    assert [state for state, _ in standing(line).values()] == ["skipped", "cancelled", "skipped"]
    line.fleet.retry("big")
    assert standing(line) == begun

    line.fleet.cancel("big", TWO)
    assert {state for state, _ in standing(line).values()} == {"cancelled"}
    with pytest.raises(NotNow, match="part of big, which is cancelled"):
        line.fleet.retry(ONE)
    line.fleet.retry("big")
    assert standing(line) == begun

    line.submit_again()
    assert [item.key for item in line.fleet.report().items] == ["big", ONE, TWO]
    with pytest.raises(BadInput, match="is a part of big"):
        line.add(ONE, notes, "Something else")

    old = line[ONE].id
    line.submit_again("Write both, anew.")
    assert line.drive("big").parts == (ONE, TWO) and line[ONE].revision == 2
    assert {item.id: item.state for item in line.fleet.report(since="1h").items}.get(old) is None


def test_a_crash_while_splitting_leaves_no_part(tmp_path, notes, monkeypatch):
    line, _ = epic(tmp_path, notes, parts=[PARTS[0], PARTS[1] | {"after": []}])
    keep = documents.keep

    def die_at_the_second(db, item_id, document):
        if getattr(document, "key", None) == TWO:
            raise SystemExit
        keep(db, item_id, document)

    with monkeypatch.context() as patch:
        patch.setattr(documents, "keep", die_at_the_second)
        with pytest.raises(SystemExit):
            line.step("big")
    assert standing(line) == {"big": ("running", None)}
    line.sweep()
    line.age("big", due_at=1000)
    line.sweep()
    assert line.drive("big").parts == (ONE, TWO)
    assert line.standing(ONE) == line.standing(TWO) == ("queued", None)


def test_the_parts_share_one_budget(tmp_path, notes):
    parts = [PARTS[0], PARTS[1] | {"after": []}]
    line, _ = epic(tmp_path, notes, parts=parts, limits={"budget_usd": 3})
    line.drive("big")

    def spend(job):
        job.accounts.spend(job.accounts.begin("coder", "any", 1), Usage(cost_usd=2))
        job.accounts.require_budget()
        return job.passed()

    line.work(ONE, spend)
    line.work(TWO, spend)
    assert line.standing(ONE) == ("queued", None)
    assert line.standing(TWO) == (BudgetExhausted.state, "budget_exhausted")
    assert "parts together" in line[TWO].detail


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"after": [2]}, "cycle"),
        ({"after": [3]}, "the parts are 1 to 2"),
        ({"after": [0]}, "the parts are 1 to 2"),
        ({"criteria": []}, "at least 1"),
        ({"criteria": [{"text": "x", "check": "true"}]}, "valid string"),
    ],
)
def test_a_split_that_cannot_be_built_is_refused(change, cause):
    with pytest.raises(ValidationError, match=cause):
        Plan.model_validate({"parts": [PARTS[0] | change, PARTS[1]]})
