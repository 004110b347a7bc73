"""Landing under the default gates. A change that is only a note is quicker to verify."""

from pathlib import Path

import pytest

from fleet.cfactory import gate, stage
from fleet.domain.contract import Contract, Criterion
from fleet.domain.failure import Halt
from fleet.domain.lifecycle import Stage
from fleet.ledger import items
from fleet.testing import ScriptedAgent, Turn
from tests.support.counter import BASE, criterion, feature
from tests.support.line import verdict
from tests.support.notes import NOTE, noted
from tests.support.repos import commit_files, git, make_repo, write_files
from tests.support.stages import Stages


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "kit.git", BASE)


@pytest.fixture
def agent(tmp_path):
    return ScriptedAgent(tmp_path / "agent", coder=[Turn(write=feature())], fixer=[Turn()])


@pytest.fixture
def auto(tmp_path, agent):
    return Stages(tmp_path / "home", agent, merge="auto")


@pytest.fixture
def line(tmp_path, writer):
    return Stages(tmp_path / "home", writer, merge="auto")


def ready(line, repo, *keys, proof=noted):
    for key in keys:
        line.add(key, repo, proof(key))
        line.drive(key, until=Stage.MERGE)


def main(repo):
    return git(repo, "rev-parse", "main")


def test_a_users_repository_waits_for_review_and_approval_verifies_a_moved_base(
    tmp_path, repo, agent
):
    line, before = Stages(tmp_path / "home", agent), main(repo)
    line.add("one", repo, criterion("one"))
    item = line.drive("one")
    assert (item.state, item.reason, main(repo)) == ("final_review", "awaiting_review", before)
    assert git(repo, "rev-parse", item.branch) == item.commit

    moved = commit_files(repo, {"NOTES.md": "Meanwhile.\n"})
    line.fleet.approve("one")
    item = line.drive("one")
    assert (item.state, item.commit, line.verifications("one")) == ("merged", main(repo), 2)
    assert git(repo, "rev-parse", "main^{tree}") == line["one"].tree
    assert moved == git(repo, "rev-parse", "main^@")
    assert git(repo, "branch", "--list", "fleet/*") == ""


def test_an_unproven_criterion_never_merges_by_itself(auto, repo):
    auto.add("one", repo, criterion("one"), "It is pleasant to use")
    item = auto.drive("one")
    assert (item.state, item.reason) == ("final_review", "unproven_criteria")
    assert "pleasant" in auto.fleet.report().run_report.human_actions_needed[0].action
    assert main(repo) != item.commit


@pytest.mark.parametrize(
    ("listed", "reason"),
    [
        ([], "unproven_criteria"),
        ([{"text": "It still loads", "check": "python -c 'import shared'"}], "unproven_criteria"),
        ([criterion("one")], None),
    ],
)
def test_the_builders_own_test_does_not_prove_the_prose(auto, repo, listed, reason):
    auto.add("one", repo, *listed, text="Give the answer 42.")
    item = auto.drive("one")
    assert (item.state, item.reason) == ("final_review" if reason else "merged", reason)
    assert [each.partition(": ")[2] for each in item.unproven] == ["Give the answer 42."] * bool(
        reason
    )


def test_two_changes_that_are_red_together_never_turn_the_base_red(auto, repo, agent):
    relies = "import shared\n\n\ndef test_it():\n    assert shared.LIMIT == 1\n"
    raised = {"shared.py": "LIMIT = 2\n", "tests/test_raised.py": relies.replace("1", "2")}
    agent.rescript(
        fixer=[Turn()],
        by_key={
            "one": {"coder": [Turn(write=feature() | {"tests/test_relies.py": relies})]},
            "two": {"coder": [Turn(write=feature() | raised)]},
        },
    )
    ready(auto, repo, "one", "two", proof=criterion)
    landed = auto.drive("one").commit
    assert auto.drive("two").state == "human_required"
    assert main(repo) == landed
    assert "test_relies" in agent.calls("fixer")[0].handback["findings"][0]["signature"]


def test_a_conflict_goes_to_the_fixer_and_keeps_the_slot(line, notes, writer):
    writer.rescript(
        coder=[Turn(write=NOTE | {"NOTES.md": "@KEY@\n"})],
        fixer=[Turn(shell="grep -q '^<<<<<<<' NOTES.md && printf 'one\\ntwo\\n' > NOTES.md")],
    )
    ready(line, notes, "one", "two")
    line.drive("one")
    line.step("two")
    assert line["two"].stage is Stage.REPAIR
    with line.ledger.read() as db:
        assert db.exec_driver_sql("SELECT item_id FROM landing_slots").scalar() == line["two"].id
    assert line.drive("two").state == "merged"
    assert git(notes, "show", "main:NOTES.md") == "one\ntwo"


def test_the_slot_is_held_through_reverification(line, notes):
    ready(line, notes, "one", "two")
    commit_files(notes, {"NOTES.md": "Meanwhile.\n"})
    line.step("one")
    assert line.drive("two").reason == "landing_slot"
    assert line.drive("one").state == "merged"
    assert line.drive("two").state == "merged"
    assert [line.verifications(key) for key in ("one", "two")] == [2, 2]


@pytest.mark.parametrize("pushed", [True, False])
def test_a_cancel_settles_a_crashed_landing_against_the_remote(line, notes, pushed):
    ready(line, notes, "one")
    line.sweep()
    held, before = line.claim("one"), main(notes)
    with line.ledger.write() as db:
        items.amend(db, held, landing_base=before, landing_commit=held.commit)
    if pushed:
        git(notes, "fetch", "-q", line.fleet.item("one").repo, f"{held.branch}:main")
        before = commit_files(notes, {"NOTES.md": "Later.\n"})
    line.fleet.cancel("one")
    line.age("one", due_at=100)
    line.sweep()
    assert line.drive("one").state == ("merged" if pushed else "cancelled")
    assert (main(notes), line.verifications("one")) == (before, 1)


def test_a_crash_after_combining_with_a_moved_base_still_merges(line, notes):
    ready(line, notes, "one")
    commit_files(notes, {"NOTES.md": "Meanwhile.\n"})

    def crashing(job):
        stage.run(job)
        raise RuntimeError

    line.work("one", crashing)
    assert (line["one"].stage, line["one"].verified) == (Stage.MERGE, None)
    item = line.drive("one")
    assert (item.state, item.commit, line.verifications("one")) == ("merged", main(notes), 2)


def test_a_refused_push_is_delivered_for_review(line, notes):
    hook = '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo main is protected; exit 1; }\n'
    write_files(notes, {"hooks/update": hook})
    line.add("one", notes, noted("one"))
    item = line.drive("one")
    assert (item.state, item.reason) == ("final_review", "push_refused")
    assert "main is protected" in item.detail


def test_only_approve_touches_the_users_tree_and_it_loses_nothing(line, notes, tmp_path):
    tree = tmp_path / "mine"
    git(tmp_path, "clone", "-q", notes, tree)
    write_files(tree, {"CHANGELOG.md": "# Mine\n", "one.txt": "my own draft\n"})
    line.add("one", str(tree), noted("one"))
    assert line.drive("one").reason == "base_checked_out"

    line.fleet.approve("one")
    assert line.drive("one").reason == "push_refused"
    assert Path(tree, "one.txt").read_text() == "my own draft\n"

    Path(tree, "one.txt").unlink()
    line.fleet.approve("one")
    assert line.drive("one").commit == git(tree, "rev-parse", "HEAD")
    assert git(tree, "status", "--short") == "M CHANGELOG.md"


def test_a_dependant_builds_on_delivered_work_and_lands_after_it(line, notes, writer):
    writer.rescript(
        coder=[Turn(write=NOTE)],
        by_key={"two": {"coder": [Turn(shell="cp one.txt two.txt")]}},
    )
    line.add("one", notes, noted("one"), "It is pleasant to use")
    line.add("two", notes, noted("two"), after=["one"])
    line.drive("one")
    assert line.drive("two").reason == "dependency_not_merged"
    line.fleet.approve("one")
    line.drive("one")
    assert line.drive("two").commit == main(notes)


CRITERIA = [Criterion(id="AC-1", text="It works", source="brief", lane="check")]


@pytest.mark.parametrize(
    ("criteria", "judged", "reason"),
    [
        (CRITERIA, None, "not_verified"),
        (CRITERIA, verdict("fail"), "not_verified"),
        (CRITERIA, verdict(tree="another"), "not_verified"),
        ([], verdict(), "no_criteria"),
    ],
)
def test_the_gate_refuses(criteria, judged, reason):
    contract = Contract(correlation_key="1", feature="f", criteria=criteria)
    with pytest.raises(Halt) as refusal:
        gate.require_verified(contract, judged, "tree")
    assert refusal.value.reason == reason
