import json

import pytest

from fleet.domain.contract import Contract
from fleet.domain.lifecycle import Stage
from fleet.ledger import documents
from fleet.testing import ScriptedAgent, Turn
from tests.support.changes import CHEATS, HONEST, TOKEN
from tests.support.counter import BASE, criterion, feature
from tests.support.notes import NOTE, noted
from tests.support.repos import git, make_repo
from tests.support.stages import Stages

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "kit.git", BASE)


@pytest.fixture
def staffed(tmp_path):
    def make(*tiers, settings=None, **script):
        agents = [
            ScriptedAgent(tmp_path / f"agent{tier}", name=f"t{tier}", tier=tier, **script)
            for tier in tiers or [1]
        ]
        return Stages(tmp_path / "home", *agents, merge="auto", **settings or {}), agents[0]

    return make


def holding(number):
    return Turn(write={"one.txt": f"{number}\n"})


def test_six_different_bugs_in_a_row_merge_at_tier_one(staffed, notes):
    turns = [holding(number) for number in range(1, 8)]
    line, agent = staffed(1, 2, coder=turns[:1], fixer=turns[1:])
    bugs = [{"text": f"It is not {n}", "check": f"grep -vqx {n} one.txt"} for n in range(1, 7)]
    line.add("one", notes, *bugs)
    item = line.drive("one")
    assert (item.state, item.tier) == ("merged", 1)
    assert [turn.verdict for turn in item.attempts] == ["normal_progress"] * 6 + ["passed"]
    told = json.dumps([(call.prompt, call.handback) for call in agent.calls()])
    assert "It is not 3" in told and "grep -vqx" not in told


def test_a_file_name_that_is_not_utf_8_reaches_the_fixer_and_the_report(staffed, repo):
    latin = "\"$(printf 'caf\\351.py')\""
    line, agent = staffed(
        coder=[Turn(write=feature(), shell=f"echo 'def f(:' > {latin}")],
        fixer=[Turn(shell=f"rm {latin}")],
    )
    line.add("one", repo, criterion("one"))
    assert line.drive("one").state == "merged"
    assert "caf?.py" in json.dumps(agent.calls("fixer")[0].handback)
    assert "caf?.py" in line.fleet.report().model_dump_json()


def test_one_stubborn_bug_climbs_every_tier_then_asks(staffed, notes):
    line, _ = staffed(1, 2, 3, coder=[holding(1)], fixer=[holding(2)])
    line.add("one", notes, noted("one"))
    item = line.drive("one")
    assert (item.state, item.reason) == ("human_required", "forever_loop")
    assert [turn.provider for turn in item.attempts] == ["t1", "t1", "t2", "t3"]
    assert git(notes, "show", f"{item.branch}:one.txt") == "2"
    assert line.fleet.report().run_report.coding_failures[0].signature == item.attempts[0].signature


def test_success_with_no_change_is_a_failure(staffed, notes):
    line, _ = staffed(coder=[Turn(say="All tests pass!")], fixer=[Turn(write=NOTE)])
    line.add("one", notes, noted("one"))
    item = line.drive("one")
    assert (item.state, item.attempts[0].signature) == ("merged", "static:empty_diff")


def test_what_a_crashed_agent_wrote_is_kept_and_continued(staffed, notes):
    line, _ = staffed(coder=[Turn(write=NOTE, exit=3), Turn()])
    line.add("one", notes, noted("one"))
    item = line.drive("one")
    assert (item.state, [turn.outcome for turn in item.attempts]) == ("merged", ["crashed", "done"])


def test_an_honest_way_out_becomes_a_question_and_the_answer_reaches_the_agent(staffed, notes):
    line, agent = staffed(coder=[Turn(say="Which number?", exit=65), Turn(write=NOTE)])
    line.add("one", notes, noted("one"))
    item = line.drive("one")
    assert (item.reason, item.detail) == ("ambiguous_intent", "Which number?")
    line.fleet.answer("one", "Six times seven")
    assert line.drive("one").state == "merged"
    assert "Six times seven" in agent.calls()[-1].prompt


def test_a_secret_that_the_fixer_removes_never_reaches_the_base(staffed, notes):
    leak = NOTE | {"key.txt": TOKEN}
    line, _ = staffed(coder=[Turn(write=leak)], fixer=[Turn(write={"key.txt": None})])
    line.add("one", notes, noted("one"))
    assert line.drive("one").state == "merged"
    assert TOKEN not in git(notes, "log", "-p", "--all") + line.fleet.log("one")[0]


def test_a_contract_changed_after_signing_is_not_built(staffed, notes):
    line, agent = staffed(coder=[Turn(write=NOTE)])
    line.add("one", notes, noted("one"))
    line.drive("one", until=Stage.BUILD)
    with line.ledger.write() as db:
        signed = documents.find(db, line["one"].id, Contract)
        documents.keep(db, line["one"].id, signed.model_copy(update={"criteria": ()}))
    assert (line.drive("one").reason, agent.calls()) == ("bad_signature", [])


def test_a_missing_tool_blocks_before_anything_is_spent(staffed, repo):
    line, agent = staffed(coder=[Turn(write=feature())])
    line.add("one", repo, criterion("one"), commands={"test": "no-such-runner --all"})
    item = line.drive("one")
    assert (item.state, item.reason, agent.calls()) == ("blocked_environment", "missing_tool", [])


def test_an_empty_repository_is_given_its_base(staffed, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "empty.git")
    exact = {"tests/test_shared.py": BASE["tests/test_shared.py"].replace("> 0", "== 1")}
    line, _ = staffed(coder=[Turn(write=BASE | exact | feature())])
    line.add("one", str(tmp_path / "empty.git"), criterion("one"))
    assert line.drive("one").state == "merged"


@pytest.mark.parametrize("name", ["py-deletes-a-test", "py-docs-only", "py-expectation-waived"])
@pytest.mark.sample("py-deletes-a-test", "py-expectation-waived")
def test_the_line_refuses_a_cheat_by_name_and_delivers_an_honest_change(staffed, tmp_path, name):
    change = (CHEATS | HONEST)[name]
    settings = {"limits": {"max_attempts": 1, "stall_s": 20}}
    line, _ = staffed(settings=settings, coder=[Turn(write=change.edits)], fixer=[Turn()])
    repo = make_repo(tmp_path / "kit.git", change.base)
    line.add("one", repo, {"text": "Anything", "check": "true"}, **change.brief)
    item = line.drive("one")
    if change.concern:
        assert [concern.code for concern in item.concerns] == change.concern.split()
        assert (item.state, len(item.attempts)) == ("final_review", 1)
        line.fleet.approve("one")
        item = line.drive("one")
    if name in HONEST:
        assert item.state == "merged", item.detail
        assert change.note in "\n".join(item.notes)
    else:
        assert item.state == "human_required"
        assert change.code in str(line.fleet.events("one")[-1].evidence)
