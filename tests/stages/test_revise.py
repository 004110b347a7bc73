"""Delivered work goes back to its builder with a person's words, and returns for review."""

import pytest

from fleet.domain.failure import BadInput
from fleet.engine.steering import NotNow
from fleet.testing import ScriptedAgent, Turn
from tests.support.plain_counter import BASE, criterion, feature
from tests.support.repos import git, make_repo
from tests.support.stages import Stages

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]

NOTE = Turn(write={"WHY.md": "Because.\n"})
FORTY_THREE = Turn(write={"answer.py": "ANSWER = 43\n"})


def expects(value):
    command = f'python -c "import answer; assert answer.ANSWER == {value}"'
    said = {"input": "answer.ANSWER", "expected": str(value), "command": command}
    return Turn(
        outbox={"acceptance.json": {"tests": [{"criterion": "AC-1", "behaviour": "new", **said}]}}
    )


def delivered(tmp_path, proof, **script):
    coder = [Turn(write=feature(name="answer"))]
    agent = ScriptedAgent(tmp_path / "agent", coder=coder, **script)
    line = Stages(tmp_path / "home", agent)
    line.add("a", make_repo(tmp_path / "kit.git", BASE), proof)
    first = line.drive("a")
    assert first.reason == "awaiting_review", first.detail
    return line, agent, first


def test_a_request_costs_one_fixer_call_and_shows_what_changed(tmp_path):
    line, agent, first = delivered(tmp_path, criterion("answer"), fixer=[NOTE])
    line.fleet.revise("a", "Say why.", commit=first.commit[:7])
    with pytest.raises(NotNow, match="a is queued; only work that is ready for review"):
        line.fleet.revise("a", "And more.")
    item = line.drive("a")
    assert (item.reason, item.branch, item.revision) == ("awaiting_review", first.branch, 1)
    assert [(a.role, a.verdict) for a in item.attempts] == [
        ("coder", "passed"),
        ("fixer", "passed"),
    ]
    assert line.verifications("a") == 2 and "Say why." in agent.calls("fixer")[0].prompt
    assert git(item.repo, "show", f"{item.branch}:WHY.md") == "Because."
    assert item.change_requests == ("Say why.",)
    assert (item.since_read.read, [f.path for f in item.since_read.files]) == (
        first.commit,
        ["WHY.md"],
    )

    with pytest.raises(NotNow, match=f"is now at {item.commit[:12]}"):
        line.fleet.approve("a", commit=first.commit)
    with pytest.raises(BadInput, match="at least 7 digits"):
        line.fleet.approve("a", commit="")
    line.fleet.approve("a", commit=item.commit)
    assert line.drive("a").state == "merged"


@pytest.mark.parametrize("is_check", [True, False])
@pytest.mark.sample("False")
def test_the_tester_replaces_a_proof_that_the_request_contradicts(tmp_path, is_check):
    proof, earlier = (criterion("answer"), []) if is_check else ("The answer is 42", [expects(42)])
    line, agent, _ = delivered(tmp_path, proof, fixer=[FORTY_THREE], tester=[*earlier, expects(43)])
    line.fleet.revise("a", "Make it 43.")
    item = line.drive("a")
    assert (item.reason, item.unproven) == ("concerns", ())
    assert [(c.code, c.subject) for c in item.concerns] == [("criterion_superseded", "AC-1")]
    assert len(agent.calls("fixer")) == 1 and "Make it 43." in agent.calls("tester")[-1].prompt


def test_a_proof_that_the_tester_upholds_is_repaired_under_the_same_words(tmp_path):
    undo = Turn(write={"answer.py": "ANSWER = 42\n", "WHY.md": "Because.\n"})
    upholds = Turn(outbox={"acceptance.json": {"tests": []}})
    line, agent, _ = delivered(
        tmp_path, criterion("answer"), fixer=[FORTY_THREE, undo], tester=[upholds]
    )
    line.fleet.revise("a", "Say why.")
    item = line.drive("a")
    assert (item.reason, item.concerns, len(agent.calls("tester"))) == ("awaiting_review", (), 1)
    assert "Say why." in agent.calls("fixer")[1].prompt


def test_with_no_tester_a_disputed_check_is_left_unproven(tmp_path):
    dispute = [{"signature": "check:check_failed:AC-1", "argument": "43 was asked for."}]
    fixes = [FORTY_THREE, Turn(outbox={"dispute.json": dispute})]
    line, _, _ = delivered(tmp_path, criterion("answer"), fixer=fixes)
    line.fleet.revise("a", "Make it 43.")
    item = line.drive("a")
    assert (item.reason, len(item.unproven)) == ("concerns", 1)
    assert "43 was asked for." in item.concerns[0].detail


def test_several_items_are_steered_at_once_or_not_at_all(tmp_path):
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write=feature())])
    line = Stages(tmp_path / "home", agent)
    repo = make_repo(tmp_path / "kit.git", BASE)
    line.add("a", repo, criterion("a"))
    line.add("b", repo, criterion("b"), after=["a"])
    with pytest.raises(BadInput, match="No item has the key c"):
        line.fleet.cancel("a", "c")
    assert [i.state for i in line.fleet.cancel("a", "a").results().items] == [
        "cancelled",
        "skipped",
    ]
    assert [i.state for i in line.fleet.retry("b", "a").results().items] == ["waiting", "queued"]
    line.drive("a")
    with pytest.raises(NotNow, match="b is queued"):
        line.fleet.approve("a", "b")
    assert (line["a"].state, line.drive("b").state) == ("final_review", "final_review")
    line.fleet.approve("b", "a")
    assert [line.drive(key).state for key in "bab"] == ["final_review", "merged", "merged"]
