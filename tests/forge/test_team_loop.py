"""From a label to a merge, with no command after `fleet up`."""

import contextlib
import signal

import pytest

from fleet import Fleet
from fleet.testing import Turn
from tests.forge.driving import ANSWER, QUICK_ISSUE, issue_body
from tests.forge.teams import OnGitea, OnGitLab
from tests.support.plain_counter import feature
from tests.support.repos import git
from tests.support.servers import eventually

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]


@contextlib.contextmanager
def up(site):
    with site.background("up", "--port", "0", "--flower-port", "0") as process:
        yield Fleet(site.config)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0


def test_the_whole_loop(project, site):
    def reviewable(other_than=None):
        def delivered():
            found = [each for each in fleet.status().items if each.state == "final_review"]
            return found and found[0].commit != other_than and found[0]

        return eventually(delivered, 240, interval=0.5)

    team = OnGitea(project)
    team.start_ci()
    agent = site.agent(
        coder=[Turn(say="Which answer?", exit=65), Turn(write=feature(name="answer"))],
        fixer=[Turn(write={"WHY.md": "Because.\n"}), Turn(write={"CHANGES.md": "An answer.\n"})],
    )
    site.env["FORGE_ACCESS"] = team.forge.token
    site.configure(
        agent,
        forges=[team.forge.settings],
        repositories=[{"url": team.url, "label": "fleet"}],
        limits={"forge_poll_s": 1, "forge_grace_s": 1},
    )
    team.issue("Add an answer", issue_body())
    team.issue("Labelled by a stranger", issue_body())
    team.issue("Edited by a stranger", "Harmless.", by="eve")
    team.label(2, by="eve")
    team.label(3)
    team.edit(3, "Harmful.")
    team.label(1)
    with up(site) as fleet:
        eventually(lambda: any("Which answer?" in text for text in team.said(1)), 240, interval=0.5)
        team.comment(1, "Forty-one.", by="eve")
        team.comment(1, "Forty-two.")
        first = reviewable()
        assert first.pull_request.endswith("/4")

        team.review(4, "requests_changes", "Delete it all.", "This too.", by="eve")
        team.review(4, "requests_changes", "Say why.", "Why 42?")
        second = reviewable(first.commit)
        team.finish_job(second.commit, "failure")
        third = reviewable(second.commit)
        team.finish_job(third.commit, "success")
        team.merge(4)
        eventually(lambda: fleet.item("1").state == "merged", 240, interval=0.5)
        assert [item.key for item in fleet.status().items] == ["1"]
    eventually(lambda: project.call("GET", "/issues/1")["state"] == "closed")

    prompts = [call.prompt for call in (*agent.calls("coder"), *agent.calls("fixer"))]
    assert len(prompts) == 4 and "Forty-two." in prompts[1]
    assert "Say why." in prompts[2] and "answer.py:1: Why 42?" in prompts[2]
    assert "CHANGES.md is missing" in prompts[3]
    assert not any(words in text for text in prompts for words in ("Forty-one", "Delete it all"))


def test_on_gitlab_an_issue_is_built_reviewed_and_fast_forwarded(gitlab, site):
    def reaches(reason):
        def found():
            return next((each for each in fleet.status().items if each.reason == reason), None)

        return eventually(found, 240, interval=0.5)

    team = OnGitLab(gitlab)
    team.repo.settings |= {"merge_method": "ff", "only_allow_merge_if_pipeline_succeeds": True}
    agent = site.agent(coder=[Turn(write=ANSWER)], fixer=[Turn(write={"WHY.md": "Because.\n"})])
    site.env["FORGE_ACCESS"] = gitlab.token
    site.configure(
        agent,
        merge="auto",
        forges=[gitlab.settings],
        repositories=[{"url": team.url.removesuffix(".git"), "label": "fleet"}],
        limits={"forge_poll_s": 1, "forge_grace_s": 1},
    )
    team.issue("Draft: add an answer", QUICK_ISSUE)
    team.label(1)
    with up(site) as fleet:
        assert reaches("forge_checks").pull_request.endswith("/-/merge_requests/1")
        team.review(1, "requests_changes", "Say why.", "Why 42?")
        revised = reaches("awaiting_review")
        team.finish_job(revised.commit, "success")
        team.review(1, "approves")
        eventually(lambda: fleet.item("1").state == "merged", 240, interval=0.5)
    assert "answer.py:1: Why 42?" in agent.calls("fixer")[0].prompt
    assert git(team.bare, "rev-parse", "main") == revised.commit
