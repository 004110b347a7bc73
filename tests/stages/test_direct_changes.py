"""Changes that Fleet makes with no agent: a revert, and a rule for AGENTS.md."""

import pytest

from fleet.client.standalone import replay
from fleet.domain.direct_change import with_rule
from fleet.domain.failure import BadInput
from fleet.engine.steering import NotNow
from fleet.testing import ScriptedAgent, Turn
from tests.support import counter
from tests.support.owner import in_a_clone
from tests.support.repos import git, make_repo
from tests.support.stages import Stages

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]

ENTRY = {"CHANGELOG.md": "# Changes\n- mine\n"}
PROOF = {"text": "It is listed", "check": "grep -q mine CHANGELOG.md"}
SECTION = "## Rules from review\n\n"


def landed(tmp_path, repo, files=ENTRY, proof=PROOF, fixer=None):
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write=files)], fixer=[fixer or Turn()])
    line = Stages(tmp_path / "home", agent)
    line.add("a", repo, proof)
    line.drive("a")
    with pytest.raises(NotNow, match="only a merged item"):
        line.fleet.revert("a")
    line.fleet.approve("a")
    assert line.drive("a").state == "merged"
    return line, agent


def push(repo, files):
    return in_a_clone(repo, "add .", "commit -q -m Later", files=files)


def test_a_revert_lands_with_no_agent_and_keeps_later_work(tmp_path, notes):
    line, agent = landed(tmp_path, notes)
    later = push(notes, {"other.txt": "x\n"})
    assert line.fleet.revert("a").results().items[0].reverts == "a"
    with pytest.raises(NotNow, match="is being reverted"):
        line.fleet.revert("a")
    item = line.drive("revert-a")
    assert (item.state, item.unproven, len(agent.calls())) == ("merged", (), 1)
    assert git(notes, "rev-parse", "main^") == later
    assert git(notes, "show", "main:CHANGELOG.md") == "# Changes"
    assert f"This reverts commit {line['a'].commit}." in git(notes, "log", "-1", "main")
    assert line.fleet.item("a").reverted_by == "revert-a"
    with pytest.raises(NotNow, match="was reverted by revert-a"):
        line.fleet.revert("a")
    assert replay(line.fleet, "revert-a").ok

    line.fleet.revert("revert-a")
    assert line.drive("revert-revert-a").state == "merged"
    assert git(notes, "show", "main:CHANGELOG.md").endswith("- mine")
    undone = [line.fleet.item(key).reverted_by for key in ("a", "revert-a")]
    assert undone == [None, "revert-revert-a"]
    with pytest.raises(NotNow, match="came back as revert-revert-a"):
        line.fleet.revert("a")


@pytest.mark.parametrize(
    ("resolution", "standing"),
    [
        ({"CHANGELOG.md": "# Changes\n- theirs\n"}, ("merged", None)),
        (
            {"CHANGELOG.md": "# Changes\n- mine\n- theirs\n- also\n"},
            ("final_review", "unproven_criteria"),
        ),
        (
            {"CHANGELOG.md": "# Changes\n- theirs\n", "extra.txt": "x\n"},
            ("final_review", "unproven_criteria"),
        ),
    ],
)
@pytest.mark.sample("resolution0-standing0", "resolution1-standing1")
def test_a_fixers_resolution_merges_only_if_it_is_the_revert(tmp_path, notes, resolution, standing):
    line, agent = landed(tmp_path, notes, fixer=Turn(write=resolution))
    push(notes, {"CHANGELOG.md": "# Changes\n- mine\n- theirs\n"})
    line.fleet.revert("a")
    item = line.drive("revert-a")
    assert (item.state, item.reason) == standing, item.detail
    assert [call.role for call in agent.calls()] == ["coder", "fixer"]


def test_what_was_undone_by_hand_is_closed(tmp_path, notes):
    line, _ = landed(tmp_path, notes)
    push(notes, {"CHANGELOG.md": "# Changes\n"})
    line.fleet.revert("a")
    assert line.drive("revert-a").reason == "already_done"


def test_a_revert_that_breaks_later_work_stops_and_calls_no_agent(tmp_path):
    repo = make_repo(tmp_path / "kit.git", counter.BASE)
    files, proof = counter.feature(name="answer"), counter.criterion("answer")
    line, agent = landed(tmp_path, repo, files, proof)
    test = "def test_later():\n    import answer\n\n    assert answer.ANSWER\n"
    later = push(repo, {"tests/test_later.py": test})
    line.fleet.revert("a")
    item = line.drive("revert-a")
    assert (item.state, item.reason) == ("human_required", "verification_failed")
    assert "test_later" in item.detail and git(repo, "rev-parse", "main") == later

    in_a_clone(repo, "revert --no-edit HEAD")
    line.fleet.retry("revert-a")
    item = line.drive("revert-a")
    assert (item.state, len(agent.calls())) == ("merged", 1), item.detail
    assert git(repo, "ls-tree", "-r", "--name-only", "main").split() == sorted(counter.BASE)


def test_rules_land_side_by_side_with_no_agent_and_only_once(tmp_path, notes, machine, writer):
    line, rules = machine(), ["Say `$(it)` -- 'once'.", "Use\r\nUTC."]
    keys = [line.fleet.remember(rule, notes).results().items[0].key for rule in rules]
    for key in keys:
        line.drive(key, until="merge")
    assert [line.drive(key).state for key in keys] == ["merged", "merged"]
    assert git(notes, "show", "main:AGENTS.md") == f"{SECTION}- {rules[0]}\n- Use UTC."
    line.fleet.remember("Use UTC.", notes)
    assert line.drive(keys[1]).reason == "already_done" and not writer.calls()
    for wrong in (" ", "x" * 2001, "a\0b"):
        with pytest.raises(BadInput, match="A rule"):
            line.fleet.remember(wrong, notes)


def test_a_rule_follows_a_link_but_never_out_of_the_repository(tmp_path, notes, machine):
    clone, outside, line = tmp_path / "clone", tmp_path / "outside.md", machine()
    outside.write_text("Mine.\n")
    git(tmp_path, "clone", "-q", notes, "clone")
    for target, state in ((outside, "human_required"), ("CHANGELOG.md", "merged")):
        (clone / "AGENTS.md").unlink(missing_ok=True)
        (clone / "AGENTS.md").symlink_to(target)
        for command in ("add .", "commit -q -m Link", "push -q origin main"):
            git(clone, *command.split())
        line.fleet.remember("Be brief.", notes)
        assert line.drive("remember-be-brief").state == state
    assert outside.read_text() == "Mine.\n"
    assert git(notes, "show", "main:CHANGELOG.md").endswith("- Be brief.")


def test_a_request_that_is_to_be_remembered_is_part_of_the_same_change(tmp_path, notes):
    fixer = Turn(write={"WHY.md": "Because.\n"})
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write=ENTRY)], fixer=[fixer])
    line = Stages(tmp_path / "home", agent)
    line.add("a", notes, PROOF)
    line.drive("a")
    line.fleet.revise("a", "Say why.", remember=True)
    item = line.drive("a")
    assert (item.reason, item.change_requests) == ("awaiting_review", ("Say why.",))
    assert git(notes, "show", f"{item.branch}:AGENTS.md") == f"{SECTION}- Say why."
    assert git(notes, "rev-parse", f"{item.branch}^") == git(notes, "rev-parse", "main")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Us", f"# Us\n\n{SECTION}- New.\n"),
        ("\ufeff# Us\r\n", "\ufeff# Us\r\n\r\n## Rules from review\r\n\r\n- New.\r\n"),
        (f"{SECTION}- Old.\n\n## Next\n", f"{SECTION}- Old.\n- New.\n\n## Next\n"),
        ("# Us\n- New.\n", "# Us\n- New.\n"),
        ("", f"{SECTION}- New.\n"),
        ("## Rules From Review\n", "## Rules From Review\n- New.\n"),
        (f"{SECTION}```sh\n# x\n- New.\n```\n", f"{SECTION}```sh\n# x\n- New.\n```\n- New.\n"),
    ],
)
def test_a_rule_leaves_the_rest_of_the_file_as_it_was_saved(before, after):
    assert with_rule(before, "New.") == after
