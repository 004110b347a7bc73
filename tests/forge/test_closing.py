"""What an issue is told when no pull request of its own will close it."""

import pytest

from fleet.testing import ScriptedAgent, Turn
from tests.forge.driving import ANSWER, QUICK_ISSUE, ForgeLine
from tests.support.repos import commit_files

pytestmark = pytest.mark.peer


def test_a_stale_issue_gets_the_evidence_and_stays_open(github, repo, tmp_path):
    commit_files(repo.bare, {"answer.txt": "42\n"})
    plan = {"nothing_to_do": "Fixes #9 did it, @ada."}
    agent = ScriptedAgent(tmp_path / "agent", planner=[Turn(outbox={"plan.json": plan})])
    line = ForgeLine(tmp_path / "home", github, agent)
    item = line.drive(line.take(repo.issue("Stale", QUICK_ISSUE)))
    assert (item.state, item.reason) == ("closed", "already_done"), item.detail
    line.send_messages()
    [said] = repo.said(1)
    assert "AC-1 passed" in said and "stays open" in said and "@ada" not in said
    assert "could not be read" not in agent.calls("planner")[0].prompt
    assert not repo.pulls


def test_an_epics_issue_hears_of_its_parts_and_is_closed_once_they_merge(github, repo, tmp_path):
    plan = {"parts": [{"title": "Answer @ada", "criteria": ["AC-1"]}]}
    turns = {"planner": [Turn(outbox={"plan.json": plan})], "coder": [Turn(write=ANSWER)]}
    line = ForgeLine(
        tmp_path / "home", github, ScriptedAgent(tmp_path / "agent", **turns), merge="auto"
    )
    line.drive(line.take(repo.issue("Epic", QUICK_ISSUE)))
    line.fleet.cancel("1-part-1")
    line.fleet.retry("1")
    assert line.finish("1-part-1").state == "merged"
    line.send_messages()
    assert "state" not in repo.issues[1]
    assert line.finish("1").state == "merged"
    line.send_messages()
    split, stopped, merged = repo.said(1)
    assert "1-part-1: Answer" in split and "@ada" not in split and "cancelled" in stopped
    assert line["1"].commit in merged and repo.issues[1]["state"] == "closed"
