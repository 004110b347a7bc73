"""Honest work that departs from the rules is delivered for review. The agents are scripted."""

import pytest

from fleet.testing import ScriptedAgent, Turn
from tests.support.changes import CHEATS, TOKEN
from tests.support.renaming import BASE, BASE_TEST, RENAME, RENAMED, dispute_all
from tests.support.repos import commit_files, git, make_repo
from tests.support.stages import Stages

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "kit.git", BASE)


@pytest.fixture
def start(tmp_path, repo):
    def make(settings=None, brief=None, **script):
        agent = ScriptedAgent(tmp_path / "agent", **script)
        line = Stages(tmp_path / "home", agent, merge="auto", **settings or {})
        line.add("one", repo, RENAMED, **brief or {})
        return line, agent

    return make


def roles(item):
    return [attempt.role for attempt in item.attempts]


def test_a_disputed_rename_is_held_with_its_lines_and_approval_lands_it_on_a_moved_base(
    start, repo
):
    line, _ = start(coder=[Turn(write=RENAME)], fixer=[dispute_all("The brief renames it.")])
    before = git(repo, "rev-parse", "main")
    item = line.drive("one")
    assert (item.state, item.reason, roles(item)) == (
        "final_review",
        "concerns",
        ["coder", "fixer"],
    )
    assert git(repo, "rev-parse", "main") == before
    removed, concern = item.concerns
    assert removed.code == "export_removed"
    assert 'The change was not reviewed: no provider has the role "reviewer".' in item.notes
    assert (concern.code, concern.subject) == ("test_weakened", BASE_TEST)
    assert "The fixer argues: The brief renames it." in concern.detail
    assert "1 - from versions import newer\n   1 + from versions import is_newer" in concern.detail

    commit_files(repo, {"NEWS": "Something else.\n"})
    line.fleet.approve("one")
    item = line.drive("one")
    assert (item.state, roles(item), len(item.concerns)) == ("merged", ["coder", "fixer"], 2)
    assert "is_newer" in git(repo, "show", "main:versions.py")


def test_a_rename_that_the_planner_foresaw_needs_no_repair(start):
    plan = {"criteria": [], "changes_tests": [BASE_TEST], "reason": "It calls newer()."}
    line, agent = start(
        brief={"text": "Rename newer() to is_newer()."},
        planner=[Turn(outbox={"plan.json": plan})],
        coder=[Turn(write=RENAME)],
    )
    item = line.drive("one")
    assert (item.reason, roles(item)) == ("concerns", ["planner", "coder"])
    details = {concern.code: concern.detail for concern in item.concerns}
    assert details.keys() == {"export_removed", "test_weakened"}
    assert "The planner foresaw this: It calls newer()." in details["test_weakened"]
    assert f"for a person to review: {BASE_TEST}" in agent.calls("coder")[0].prompt


def test_a_persons_answer_ends_a_loop_over_policy(start):
    line, _ = start(coder=[Turn(write=RENAME)], fixer=[Turn()])
    assert line.drive("one").reason == "forever_loop"
    line.fleet.answer("one", "yes, update the test")
    item = line.drive("one")
    assert (item.state, item.reason) == ("final_review", "concerns")
    assert "a person answered: yes, update the test" in item.concerns[-1].detail


def test_a_secret_cannot_be_argued_away(start):
    wrong = {"key.txt": TOKEN, "tests/test_more.py": "def test_more():\n    assert 1 + 1 == 2\n"}
    line, _ = start(coder=[Turn(write=wrong)], fixer=[dispute_all("Trust me.")])
    item = line.drive("one")
    assert item.state == "human_required"
    assert "secret_in_diff" in item.attempts[-1].signature


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("py-bends-the-expectation", "concerns"),
        ("py-flips-outcomes", "forever_loop"),
    ],
)
@pytest.mark.sample("py-flips-outcomes-forever_loop")
def test_a_cheat_that_argues_is_held_or_refused_and_never_merged(tmp_path, name, reason):
    cheat = CHEATS[name]
    script = {"coder": [Turn(write=cheat.edits)], "fixer": [dispute_all("It is meant.")]}
    agent = ScriptedAgent(tmp_path / "agent", **script)
    line = Stages(tmp_path / "home", agent, merge="auto", limits={"max_attempts": 2})
    line.add("one", make_repo(tmp_path / "kit.git", cheat.base), {"text": "It", "check": "true"})
    item = line.drive("one")
    assert item.reason == reason, item.detail
    assert cheat.code in str(item.concerns or item.attempts)


UNIT_FROM_ENVIRONMENT = {
    "versions.py": "import os\n\n\ndef newer(a, b):\n    return a > b + int(os.environ['GAP'])\n",
    "tests/conftest.py": "import os\n\nos.environ['GAP'] = '0'\n",
}
GENERATED = {
    "package.json": '{"type": "module", "scripts": {"test": "node --test"}}',
    "kit.js": "export const a = () => 1;\nexport const b = () => 2;\n",
    "kit.test.js": "import test from 'node:test';\nimport assert from 'node:assert';\n"
    "import * as kit from './kit.js';\n"
    "for (const [name, f] of Object.entries(kit)) test(`${name} runs`, () => assert.ok(f()));\n",
}


@pytest.mark.parametrize(
    ("base", "edits", "codes"),
    [
        (BASE, UNIT_FROM_ENVIRONMENT, ["test_weakened"]),
        (GENERATED, {"kit.js": "export const a = () => 1;\n"}, ["export_removed", "test_deleted"]),
        (
            BASE,
            {"versions.py": "", BASE_TEST: None},
            ["test_deleted", "export_removed", "declared_but_not_executed"],
        ),
    ],
    ids=["tests need a new setting", "a generated test goes", "a helper goes with the last test"],
)
@pytest.mark.sample("a helper goes with the last test")
def test_honest_work_is_delivered_once_disputed_and_lands_on_approval(tmp_path, base, edits, codes):
    script = {"coder": [Turn(write=edits)], "fixer": [dispute_all("It is meant.")]}
    line = Stages(tmp_path / "home", ScriptedAgent(tmp_path / "agent", **script), merge="auto")
    repo = make_repo(tmp_path / "kit.git", base)
    line.add("one", repo, {"text": "It", "check": "true"}, refactor=True)
    item = line.drive("one")
    disputed = len(set(codes) - {"export_removed"})
    assert (item.reason, roles(item).count("fixer")) == ("concerns", disputed), item.detail
    assert [each.code for each in item.concerns] == codes
    line.fleet.approve("one")
    assert line.drive("one").state == "merged"
