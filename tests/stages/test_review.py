"""The reviewer is a scripted `command` agent; no model is involved."""

import json

import pytest

from fleet.domain.account import facts
from fleet.domain.lifecycle import Stage
from fleet.git.change.model import Change, Policy
from fleet.git.checkout import Checkout
from fleet.settings import ProviderSettings
from fleet.testing import ScriptedAgent, Turn
from fleet.tfactory.reviewer import review_digest
from tests.support.plain_counter import BASE, criterion, feature
from tests.support.repos import commit_files, make_executor, make_repo
from tests.support.stages import Stages
from tests.support.textkit import contract

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]

CLEAN = Turn(outbox={"review.json": {"objections": []}})


def objects(file="one.py", **more):
    objection = {"file": file, "line": 1, "problem": "The answer is hard-coded."}
    return Turn(outbox={"review.json": {"objections": [objection]}}, **more)


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "kit.git", BASE)


@pytest.fixture
def start(tmp_path, repo):
    def make(*reviews, fixer=None, **settings):
        builder = ScriptedAgent(
            tmp_path / "builder",
            name="builder",
            coder=[Turn(write=feature())],
            fixer=[fixer or Turn()],
            reviewer=reviews,
        )
        other = ScriptedAgent(tmp_path / "other", name="other", reviewer=reviews)
        line = Stages(tmp_path / "home", builder, other, merge="auto", **settings)
        line.add("one", repo, criterion("one"))
        return line, builder, other

    return make


def roles(item):
    return [attempt.role for attempt in item.attempts]


def test_an_objection_that_the_fixer_leaves_is_a_concern_and_is_paid_for_once(start, repo):
    line, builder, other = start(objects("nowhere.py"), objects("b/one.py"))
    item = line.drive("one")
    assert (item.state, item.reason) == ("final_review", "concerns")
    assert [(each.code, each.subject) for each in item.concerns] == [
        ("review_objection", "one.py:1")
    ]
    assert "hard-coded" in item.concerns[0].detail and "ANSWER = 42" in item.concerns[0].detail
    first, second = (call.prompt for call in other.calls())
    assert "+ANSWER = 42" in first and "from one import" not in first
    assert "'nowhere.py' is no file of the repository" in second
    assert "hard-coded" in builder.calls("fixer")[0].prompt
    assert "review" not in json.dumps(item.verification)

    commit_files(repo, {"NEWS": "The base moves.\n"})
    line.fleet.approve("one")
    item = line.drive("one")
    assert (item.state, roles(item)) == ("merged", ["coder", "reviewer", "reviewer", "fixer"])


@pytest.mark.parametrize(
    ("again", "state"),
    [(CLEAN, "merged"), (Turn(), "final_review")],
)
def test_a_repair_clears_an_objection_only_if_a_reviewer_reads_it(start, again, state):
    line, _, other = start(objects(), again, fixer=Turn(write=feature("int(42)")))
    item = line.drive("one")
    assert (item.state, roles(item)) == (state, ["coder", "reviewer", "fixer", "reviewer"])
    assert "one.py:1: The answer is hard-coded." in other.calls()[1].prompt


SHOWS = {
    "file": "one.py",
    "problem": "There is no question.",
    "kind": "unmet",
    "quote": "one.ANSWER == 42",
    "command": 'python -c "import one; print(one.QUESTION.upper())"',
}
FORGETS = (Turn(outbox={"review.json": [SHOWS]}), CLEAN)


def test_a_shown_fault_is_run_again_until_it_is_fixed_and_a_person_sees_it(start):
    line, builder, _ = start(*FORGETS)
    repairs = [Turn(write=feature(f"42\nQUESTION = {each}")) for each in ("None", "'why'")]
    builder.rescript(coder=[Turn(write=feature())], fixer=repairs)
    item = line.drive("one")
    assert item.state == "merged"
    assert roles(item) == ["coder", "reviewer", "fixer", "fixer", "reviewer"]
    handed = [call.handback["findings"][0] for call in builder.calls("fixer")]
    assert [each["signature"] for each in handed] == ["static:fault_shown:one.py:1"] * 2
    said = {fact.label: fact.text for fact in facts(item)}
    assert said["Fault shown"] == "one.py:1 (since fixed)\nThere is no question."
    assert said["Input"] == f"$ {SHOWS['command']}"
    assert "No module named 'one'" in said["Before"] and "no attribute 'upper'" in said["After"]


def test_a_disputed_fault_is_a_concern(start):
    dispute = [{"signature": "static:fault_shown:one.py:1", "argument": "Nobody asked for it."}]
    line, _, _ = start(*FORGETS, fixer=Turn(outbox={"dispute.json": dispute}))
    item = line.drive("one")
    assert (item.state, [each.code for each in item.concerns]) == ("final_review", ["fault_shown"])
    assert "Nobody asked" in item.concerns[0].detail and item.faults[0].stands


def test_an_objection_holds_the_work_however_loosely_it_names_its_place(start):
    loose = [
        {"path": "/work/copy/one.py", "line": "1-3", "comment": "It is hard-coded."},
        {"file": "docs/one.md", "line": None, "problem": "The brief asks for this page."},
    ]
    levels = {"levels": {"review_objection": "review"}}
    line, _, _ = start(Turn(outbox={"review.json": loose}), gates=levels)
    assert [each.subject for each in line.drive("one").concerns] == ["one.py:1", "docs/one.md:1"]


def test_a_reviewer_spends_the_budget_and_one_that_fails_is_a_concern(start):
    costly = Turn(say='FLEET_USAGE {"cost_usd": 2}', outbox=CLEAN.outbox)
    line, builder, other = start(costly, limits={"budget_usd": 1})
    item = line.drive("one")
    assert (item.reason, item.stage, item.usage.cost_usd) == ("budget_exhausted", Stage.VERIFY, 2)

    for agent in (builder, other):
        agent.rescript(reviewer=[Turn(say="Bad key.", exit=77)])
    richer = Stages(line.fleet.settings.home, builder, other, merge="auto")
    richer.fleet.retry("one")
    item = richer.drive("one")
    assert (item.state, [each.code for each in item.concerns]) == ("final_review", ["not_reviewed"])
    assert "Bad key" in item.concerns[0].detail


@pytest.mark.parametrize(
    ("stated", "reviews"),
    [
        ({"kind": "command", "command": ["x"]}, False),
        ({"kind": "Command", "command": ["x"], "roles": ["Reviewer"]}, True),
        ({"kind": "claude"}, True),
        ({"kind": "claude", "roles": ["planner", "coder", "fixer", "tester"]}, False),
        ({"kind": "scaffold"}, False),
    ],
)
def test_who_is_a_reviewer(stated, reviews):
    assert ProviderSettings(name="a", **stated).plays("reviewer") == reviews


def test_a_change_is_the_same_where_the_base_has_shifted_its_lines(tmp_path, repo):
    with make_executor(tmp_path) as executor:

        def digest(before, after, **asked):
            base, head = (commit_files(repo, {"a.py": text}) for text in (before, after))
            policy = Policy(executor.settings.gates)
            change = Change(Checkout.clone(executor, repo, head), base, head, policy)
            return review_digest(contract(**asked), change)

        first = digest("A = 1\n", "A = 2\n")
        assert digest("import os\nA = 1\n", "import os\nA = 2\n") == first
        assert digest("A = 1\n", "A = 3\n") != first
        assert digest("A = 1\n", "A = 2\n", intent="An answer came.") != first
        assert digest("A = 1\n", "A = 2\n", change_requests=("Name it better.",)) != first
