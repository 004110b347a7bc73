"""On a forge too, nothing unchecked is pushed, and nobody's commits are lost or brought back."""

import pytest

from fleet.domain.lifecycle import Stage
from fleet.testing import ScriptedAgent, Turn
from tests.forge.driving import ForgeLine
from tests.support.notes import NOTE, noted
from tests.support.owner import branches, collect_garbage, everything, in_a_clone, squash_merge
from tests.support.repos import commit_files, git

pytestmark = pytest.mark.peer


@pytest.fixture
def verified(github, repo, tmp_path):
    def make(coder=NOTE, fixer=({},), **settings):
        turns = {"coder": [Turn(write=coder)], "fixer": [Turn(write=files) for files in fixer]}
        agent = ScriptedAgent(tmp_path / "agent", **turns)
        line = ForgeLine(tmp_path / "home", github, agent, merge="review", **settings)
        line.add("one", f"{repo.url}.git", noted("one"), commands={"install": ":", "test": ":"})
        line.drive("one", until=Stage.MERGE)
        assert branches(repo.bare) == ["main"]
        return line, agent

    return make


def approved(line):
    line.fleet.approve("one")
    return line.finish("one")


def test_a_rewritten_base_gets_only_the_items_own_change(verified, repo):
    commit_files(repo.bare, {"customers.csv": "Ada,secret address\n"})
    line, _ = verified()
    tip = in_a_clone(repo.bare, "reset -q --hard HEAD~1")
    collect_garbage(repo.bare)
    assert line.drive("one").reason == "awaiting_review"
    assert approved(line).state == "merged"
    assert git(repo.bare, "rev-parse", "main^") == tip
    assert "secret address" not in everything(repo.bare)


def test_a_protected_change_has_no_pull_request_until_it_is_approved(verified, repo):
    gates = {"levels": {"protected_path": "review"}}
    line, _ = verified(NOTE | {".github/workflows/x.yml": "on: planted\n"}, gates=gates)
    assert (line.drive("one").reason, repo.pulls) == ("concerns", {})
    assert "planted" not in everything(repo.bare)
    assert approved(line).state == "merged"
    assert git(repo.bare, "show", "main:.github/workflows/x.yml") == "on: planted"


def test_a_squash_outside_the_forge_is_merged(verified, repo):
    line, agent = verified()
    line.drive("one")
    commit_files(repo.bare, {"later.txt": "Meanwhile.\n"})
    squashed = squash_merge(repo.bare, "fleet/one")
    repo.pulls_update(1, state="closed")
    git(repo.bare, "branch", "-D", "fleet/one")
    item = approved(line)
    assert (item.state, item.commit, len(agent.calls())) == ("merged", squashed, 1)


def test_a_conflict_keeps_the_bases_line_the_reviewers_commit_and_the_approval(verified, repo):
    commit_files(repo.bare, {"LOG.md": "Log\n"})
    fixes = ({"LOG.md": "Log\n- one\n"}, {"LOG.md": "Log\n- half\n- one\n"})
    line, agent = verified(NOTE | fixes[0], fixes)
    line.drive("one")
    commit_files(repo.bare, {"fix.txt": "Fixed.\n"}, "Fix a typo", branch="fleet/one")
    assert approved(line).reason == "awaiting_review"
    moved = commit_files(repo.bare, {"LOG.md": "Log\n- half\n"})
    assert approved(line).state == "merged"
    assert agent.calls("fixer")[1].handback["findings"][0]["code"] == "base_change_dropped"
    assert git(repo.bare, "show", "main:LOG.md") == "Log\n- half\n- one"
    assert "Test Fix a typo" in git(repo.bare, "log", "--format=%an %s", "main").splitlines()
    assert moved in git(repo.bare, "rev-list", "--first-parent", "main")


@pytest.mark.parametrize("pushed", [True, False])
def test_a_new_revision_sets_a_reviewers_commits_aside(verified, repo, pushed):
    line, _ = verified()
    line.drive("one")
    theirs = pushed and commit_files(repo.bare, {"fix.txt": "Fixed.\n"}, branch="fleet/one")
    commands = {"install": ":", "test": ":"}
    line.add("one", f"{repo.url}.git", noted("one"), commands=commands, text="Think again.")
    item = line.drive("one")
    assert (item.revision, git(repo.bare, "rev-parse", "fleet/one")) == (2, item.commit)
    aside = [name for name in branches(repo.bare) if name not in ("main", "fleet/one")]
    assert [git(repo.bare, "rev-parse", name) for name in aside] == [theirs] * pushed
    assert all(name in " ".join(item.notes) for name in aside)
