import time

import pytest

from fleet import Brief
from fleet.domain.failure import BadInput, IntentUnclear
from fleet.domain.lifecycle import Stage
from fleet.ledger import tables
from fleet.settings import Settings
from fleet.testing import ScriptedAgent, Turn
from tests.forge.driving import ForgeLine, issue_body
from tests.forge.stand_in import TOKEN, Refusal
from tests.support.plain_counter import case, feature
from tests.support.repos import commit_files, git

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]


@pytest.fixture
def agent(tmp_path):
    work, fix = Turn(write=feature(name="answer")), Turn(write={"FIX.md": "Done.\n"})
    return ScriptedAgent(tmp_path / "agent", coder=[work], fixer=[fix])


@pytest.fixture
def verified(github, agent, tmp_path):
    """Issue 1, built and verified. Its pull request will be number 2."""

    def make(*criteria, merge="auto", **limits):
        line = ForgeLine(tmp_path / "home", github, agent, merge=merge, limits=limits)
        line.take(github.repo.issue("Fixes #9 for @ada", issue_body(*criteria)))
        line.drive("1", until=Stage.MERGE)
        return line

    return make


def landed(line, repo):
    item = line["1"]
    assert (item.state, item.commit) == ("merged", repo.tip()), item.detail
    assert git(repo.bare, "rev-parse", "main^{tree}") == item.tree
    assert git(repo.bare, "branch", "--list", "fleet/*") == ""
    return item


def test_checks_are_awaited_and_a_red_one_on_the_last_page_is_repaired(
    verified, github, repo, agent
):
    line = verified()
    first = line["1"].commit
    repo.allowed = {"squash", "rebase"}
    repo.run(first, "lint")
    assert "lint" in line.drive("1").detail
    fetches = github.git_requests
    assert (line.look("1").reason, github.git_requests) == ("forge_checks", fetches)

    repo.runs[first].clear()
    for name in "abcd":
        repo.run(first, name, "success")
    repo.run(first, "test", "failure", "FIX.md is missing")
    second = line.look("1")
    [finding] = agent.calls("fixer")[0].handback["findings"]
    assert finding["signature"] == "static:forge_check_failed:test"
    assert "FIX.md is missing" in finding["observed"]
    assert "test (not started)" in second.detail

    repo.run(second.commit, "test", "cancelled")
    assert line.look("1").reason == "forge_checks"
    repo.run(second.commit, "test", "success")
    actions = {"status": "in_progress", "app": {"slug": "github-actions", "name": "Actions"}}
    repo.suites[second.commit] = [actions]
    assert "Actions" in line.look("1").detail
    repo.suites.clear()
    line.look("1")
    assert landed(line, repo).commit != second.commit
    assert list(repo.pulls) == [2] and line["1"].pull_request == f"{repo.url}/pull/2"
    assert second.commit in repo.issues[2]["body"]
    assert repo.statuses[second.commit]["fleet/verification"]["state"] == "success"
    assert "#9" not in git(repo.bare, "log", "-1", "--format=%B", "main")


def test_waits_are_bounded_and_protection_is_named(verified, github, repo):
    line = verified(forge_checks_s=3, rate_limit_wait_s=5000)
    spent = {"x_ratelimit_remaining": 0, "x_ratelimit_reset": int(time.time()) + 3000}
    github.troubles["pulls/create"] = Refusal(403, "API rate limit exceeded", **spent)
    assert line.drive("1").reason == "rate_limited" and 2000 < line["1"].waited_s < 3002
    github.troubles["pulls/create"] = Refusal(429, "Slow down", retry_after=4000)
    assert (line.look("1").state, line["1"].reason) == ("blocked_environment", "rate_limited")

    line.fleet.retry("1")
    for state in ("waiting", "waiting", "blocked_environment"):
        github.troubles["pulls/list"] = Refusal(502, "Server Error")
        assert (line.look("1").state, line["1"].reason) == (state, "forge_unavailable")

    line.fleet.retry("1")
    parameters = {
        "required_status_checks": [{"context": "deploy"}],
        "strict_required_status_checks_policy": True,
    }
    repo.rules = [{"type": "required_status_checks", "parameters": parameters}]
    repo.required = ["build", "fleet/verification"]
    item = line.finish("1")
    assert (item.state, item.reason) == ("final_review", "forge_checks_timed_out")
    assert "for build (not started), deploy (not started)." in item.detail

    for name in ("a", "build", "deploy"):
        repo.repos_create_commit_status(item.commit, name, state="success")
    repo.forbids = dict.fromkeys(repo.allowed, "At least 1 approving review is required.")
    line.fleet.approve("1")
    item = line.drive("1")
    assert (item.state, item.reason) == ("final_review", "branch_protected")
    assert "approving review" in item.detail and not line["1"].landing_commit

    repo.forbids = {"merge": "Merge commits are not allowed on this branch."}
    line.fleet.approve("1")
    line.drive("1")
    landed(line, repo)


def test_a_young_commit_is_not_merged_before_checks_can_appear(verified, repo):
    line, before = verified(forge_grace_s=3000), repo.tip()
    repo.run(line["1"].commit, "quick", "success")
    assert "any checks to start" in line.drive("1").detail
    line.fleet.cancel("1")
    assert (line.look("1").state, repo.tip()) == ("cancelled", before)


def test_a_merge_whose_answer_was_lost_is_settled_before_a_cancel(verified, github, repo):
    def lose_the_answer():
        raise Refusal(502, "Server Error")

    line = verified()
    repo.allowed, repo.after_merge = {"squash"}, lose_the_answer
    assert line.drive("1").reason == "forge_unavailable" and line["1"].landing_commit
    line.fleet.cancel("1")
    line.drive("1")
    landed(line, repo)
    assert github.calls.count("pulls/merge") == 1


def test_a_tree_that_was_not_verified_is_never_reported_merged(verified, repo, agent):
    def race():
        repo.before_merge = lambda: None
        commit_files(repo.bare, {"shared.py": "LIMIT = 2\n"})

    exact = {"tests/test_answer.py": case("answer", "ANSWER == 42")}
    agent.rescript(
        coder=[Turn(write=feature("41 + __import__('shared').LIMIT", "answer") | exact)],
        fixer=[Turn(write={"answer.py": "ANSWER = 42\n"})],
    )
    line = verified()
    repo.allowed, repo.before_merge = {"squash"}, race
    line.step("1")
    assert line.standing("1") == ("queued", "landed_unverified")
    assert (line["1"].commit, line["1"].tree) == (repo.tip(), None)
    line.drive("1")
    assert landed(line, repo).pull_request == f"{repo.url}/pull/3"
    assert git(repo.bare, "show", "main:answer.py") == "ANSWER = 42"


def test_what_people_do_to_a_pull_request_is_respected(verified, repo):
    line = verified("It is <b>pleasant</b>", merge="review")
    item = line.drive("1")
    assert (item.reason, item.pull_request) == ("unproven_criteria", f"{repo.url}/pull/2")
    assert "&lt;b&gt;pleasant&lt;/b&gt; | **not proven**" in repo.issues[2]["body"]
    assert repo.statuses[item.commit]["fleet/verification"]["state"] == "pending"

    repo.pulls_update(2, state="closed")
    line.fleet.approve("1")
    assert line.drive("1").reason == "pull_request_closed"

    theirs = commit_files(repo.bare, {"NOTES.md": "Mine.\n"}, branch="fleet/1")
    line.fleet.approve("1")
    assert (line.drive("1").reason, line["1"].commit) == ("unproven_criteria", theirs)
    assert repo.pulls[2]["state"] == "open"

    commit_files(repo.bare, {"LATER.md": "Meanwhile.\n"})
    line.fleet.approve("1")
    line.drive("1")
    landed(line, repo)
    assert (list(repo.pulls), line.verifications("1")) == ([2], 3)
    assert repo.statuses[repo.pulls[2]["sha"]]["fleet/verification"]["state"] == "success"


def test_each_question_is_put_once_whatever_the_forge_does(github, repo, agent, tmp_path):
    def ask(text):
        def stage(job):
            raise IntentUnclear(text)

        line.work("1", stage)

    line = ForgeLine(tmp_path / "home", github, agent)
    line.take(repo.issue("Vague", None))
    for _ in range(5):
        repo.comment(1, "+1")
    ask(f"Which, @ada? {TOKEN}")
    github.troubles["issues/create-comment"] = Refusal(403, "You have hit a secondary rate limit")
    line.send_messages()
    assert [n.channel for n in line.fleet.report().run_report.notifications_sent] == ["log"]

    line.send_messages()
    with line.ledger.write() as db:
        db.execute(tables.outgoing.update().values(due_at=0))
    line.send_messages()
    for text in (f"Which, @ada? {TOKEN}", "Why?"):
        line.fleet.retry("1")
        ask(text)
        line.send_messages()
    first, second = repo.said(1)[5:]
    assert "Which" in first and "fleet answer acme/kit#1" in first and "Why?" in second
    assert "@ada" not in first and TOKEN not in first


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("repo: /srv/secrets.git", "its own repository"),
        ("repo: ../other", "no folder"),
        ("repo: URL-other.git", "its own repository"),
        ("after: [other#3]", "its own repository only"),
        ("issue: 7", "its own number"),
        ("key: mine", "its own number"),
    ],
)
def test_an_issue_names_nothing_elsewhere(github, repo, line, cause):
    url = repo.issue("Hm", f"---\n{line.replace('URL', repo.url)}\n---\nDo it.")
    with pytest.raises(BadInput, match=cause):
        Brief.load(url, Settings(forges=[github.settings]))


def test_the_description_refuses_what_github_does_not_have(description):
    merge, path = description.operation("PUT", "/repos/acme/kit/pulls/1/merge")
    for body in ({"merge_method": "fast-forward"}, {"head_commit_id": "abc"}):
        with pytest.raises(AssertionError, match=r"is not one of|not allowed"):
            description.check_request(merge, path, body)
    with pytest.raises(AssertionError, match="not of type"):
        description.reply(merge, 200, {"merged": "yes"})
    with pytest.raises(AssertionError, match="GitHub has no"):
        description.operation("POST", "/repos/acme/kit/pulls/1/merge")
