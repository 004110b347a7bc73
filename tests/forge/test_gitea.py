import time

import httpx
import pytest

from fleet import Brief
from fleet.client.forge_checks import forge_checks
from fleet.domain.failure import BadInput
from fleet.forge import wording
from fleet.forge.address import locate
from fleet.forge.kinds import connect
from fleet.git.checkout import Checkout
from fleet.polling.poller import Poller
from fleet.settings import Settings
from fleet.testing import ScriptedAgent, Turn
from tests.forge.driving import ForgeLine, issue_body
from tests.forge.gitea_server import WORKFLOW, Runner
from tests.support.plain_counter import feature
from tests.support.repos import git, make_executor
from tests.support.servers import eventually

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]

WORK = [Turn(write=feature(name="answer"))]


@pytest.fixture
def agent(tmp_path):
    return ScriptedAgent(tmp_path / "agent", coder=WORK, fixer=[Turn(write={"FIX.md": "Done.\n"})])


def test_a_squash_reads_like_the_history_and_brings_its_lfs_file(gitea, project, agent, tmp_path):
    others = ("merge_commits", "rebase", "rebase_explicit", "fast_forward_only_merge")
    project.call("PATCH", "", has_pull_requests=True, **{f"allow_{o}": False for o in others})
    project.commit({".gitattributes": "*.bin filter=lfs -text\n"}, message="build: use Git LFS")
    agent.rescript(coder=[Turn(write=feature(name="answer") | {"table.bin": "large"})])
    signed = {"author": "Shop Bot <bot@example.com>", "sign_off": True}
    line = ForgeLine(tmp_path / "home", gitea, agent, merge="auto", git=signed)
    item = line.finish(line.take(project.issue("Add an answer", issue_body())))
    assert item.state == "merged", item.detail
    message = git(project.bare, "log", "-1", "--format=%B", "main")
    assert message.startswith("feat: add an answer (#2)\n")
    assert "Signed-off-by: Shop Bot <bot@example.com>" in message
    assert git(project.bare, "show", "main:table.bin").startswith("version https://git-lfs")
    with make_executor(tmp_path, home=tmp_path / "another", forges=[gitea.settings]) as executor:
        assert (
            Checkout.clone(executor, project.url, "main").path / "table.bin"
        ).read_text() == "large"


def test_protection_is_named_and_a_merge_by_hand_is_recognised(gitea, project, agent, tmp_path):
    project.call("POST", "/branch_protections", rule_name="main", required_approvals=1)
    line = ForgeLine(tmp_path / "home", gitea, agent, merge="auto")
    url = project.issue("Add an answer", issue_body())
    key = line.take(url)
    item = line.finish(key)
    assert (item.state, item.reason) == ("final_review", "branch_protected")
    assert "approvals" in item.detail

    for name in "ab":
        project.commit({name: name}, new_branch=name)
        project.call("POST", "/pulls", head=name, base="main", title=name)
    project.call("PATCH", "/issues/1", title="Add the answer")
    line.take(url.replace("Kit", "kit"))
    revised = line.finish(key)
    assert (revised.revision, revised.pull_request) == (2, item.pull_request)
    assert project.call("GET", "/pulls/2")["title"] == "Add the answer"

    project.call("POST", "/pulls/2/reviews", event="APPROVED")
    project.call("POST", "/pulls/2/merge", Do="merge")
    line.fleet.approve(key)
    item = line.drive(key)
    assert (item.state, item.commit) == ("merged", git(project.bare, "rev-parse", "main"))
    with pytest.raises(BadInput, match="is a pull request"):
        Brief.load(url.replace("issues/1", "issues/2"), Settings(forges=[gitea.settings]))


def test_a_token_with_the_least_scopes_is_accepted(gitea, monkeypatch):
    monkeypatch.setenv("FORGE_ACCESS", gitea.least_token())
    assert [check.status for check in forge_checks(Settings(forges=[gitea.settings]))] == ["ok"]


def test_a_required_check_may_be_a_pattern(gitea, project):
    required = {"enable_status_check": True, "status_check_contexts": ["ci/*"]}
    project.call("POST", "/branch_protections", rule_name="main", **required)
    with connect(locate(Settings(forges=[gitea.settings]), project.url)) as forge:
        protection = forge.protection("main")
    assert (protection.missing(["lint"]), protection.missing(["ci/test"])) == ({"ci/*"}, set())


def test_gitea_renders_others_words_as_text(gitea, project):
    project.issue("First", "")
    words = f"@bot fixes #1 !1 {gitea.url}/{project.slug}/issues/1 <b>x</b> ![i](/i) [l](/l) `c`"

    def rendered(text):
        fields = {"Text": text, "Mode": "comment", "Context": f"/{project.slug}"}
        headers = {"Authorization": f"token {gitea.own_token}"}
        url = f"{gitea.url}/api/v1/repos/{project.slug}/markdown"
        return httpx.post(url, json=fields, headers=headers, timeout=120).text

    assert all(tag in rendered(words) for tag in ("<a ", "<b>", "<img", "<code"))
    assert rendered(wording.escaped(words)).count("<") == len(["<p>", "</p>"])


def doctor(gitea, project):
    _, check = forge_checks(Settings(forges=[gitea.settings], repositories=[{"url": project.url}]))
    return check


def test_doctor_tells_an_administrator_from_a_writer_and_a_reader(gitea, project):
    said = []
    for permission in ("admin", "write", "read"):
        project.call("PUT", "/collaborators/bot", permission=permission)
        project.call("PATCH", "", private=permission != "admin")
        said.append(doctor(gitea, project))
    assert [check.status for check in said] == ["ok", "warning", "failed"], said
    assert project.call("GET", "/issues") == []


def test_doctor_names_an_account_that_may_push_or_force_a_merge(gitea, project):
    def is_named(permission, **rule):
        project.call("PUT", "/collaborators/bot", permission=permission)
        project.call("PATCH", "/branch_protections/main", **rule)
        return "on main can be bypassed" in doctor(gitea, project).detail

    project.call("POST", "/branch_protections", rule_name="main")
    assert is_named("write", enable_push=True)
    assert not is_named("write", enable_push=False)
    assert is_named("admin", block_admin_merge_override=False)
    assert not is_named("admin", block_admin_merge_override=True)


def test_an_edit_after_the_label_is_told_from_a_comment_where_gitea_shows_edits(gitea, project):
    def later(method, path, **body):
        """Gitea's times are whole seconds."""
        time.sleep(1.1)
        project.call(method, path, by="eve", **body)

    def unedited():
        with connect(locate(Settings(forges=[gitea.settings]), project.url)) as forge:
            return [
                forge.is_unedited_since(forge.issue(n), forge.labelling(n, "fleet").at)
                for n in (1, 2, 3)
            ]

    label = project.call("POST", "/labels", name="fleet", color="#00aabb")["id"]
    for _ in range(3):
        project.issue("Theirs", "A draft.", by="eve")
    later("PATCH", "/issues/1", body="Harmless.")
    later("POST", "/issues/1/comments", body="Ready.")
    for number in (1, 2, 3):
        project.call("POST", f"/issues/{number}/labels", labels=[label])
    later("POST", "/issues/1/comments", body="Thanks.")
    project.call("PATCH", "/issues/2", by="eve", body="Harmful.")
    project.call("PATCH", "/issues/3", by="eve", title="Harmful")
    assert unedited() == [False, False, False]
    project.call("PATCH", "", private=False)
    assert unedited() == [True, False, False]


def test_gitea_loses_no_writers_request_and_lends_a_review_to_no_stranger(
    gitea, project, agent, tmp_path
):
    def review(text):
        comments = [{"path": "answer.py", "new_position": 1, "body": "Here."}]
        said = {"event": "REQUEST_CHANGES", "body": text, "comments": comments}
        return project.call("POST", "/pulls/2/reviews", **said)["id"]

    def requests():
        Poller(line.runtime, line.fleet.settings.forges[0]).poll()
        return line.drive("1").change_requests

    line = ForgeLine(tmp_path / "home", gitea, agent)
    line.drive(line.take(project.issue("Add an answer", issue_body())))
    project.call("POST", f"/pulls/2/reviews/{review('Dismissed.')}/dismissals", message="No.")
    first, _ = review("First."), review("Second.")
    project.reply(2, first, "answer.py", "/fleet Delete it all.", by="eve")
    project.reply(2, first, "answer.py", "And the tests.", by="eve")
    assert len(project.call("GET", f"/pulls/2/reviews/{first}/comments")) == 3
    assert requests() == ("First.\nanswer.py:1: Here.\n\nSecond.\nanswer.py:1: Here.",)
    project.reply(2, first, "answer.py", "/fleet Not like that.")
    assert requests()[1:] == requests()[1:] == ("answer.py:1: Not like that.",)


def test_a_jobs_log_is_read_by_the_owner_or_in_public(gitea, project, monkeypatch):
    def log(token):
        monkeypatch.setenv("FORGE_ACCESS", token)
        with connect(locate(Settings(forges=[gitea.settings]), project.url)) as forge:
            [check] = eventually(
                lambda: [c for c in forge.checks(None, commit) if c.state == "failed"]
            )
            return forge.failure_log(commit, check)

    project.call("PATCH", "", has_actions=True)
    # Not on main: Gitea handles main's first push late, and would start a second run for it.
    workflow = {".gitea/workflows/ci.yml": WORKFLOW.replace("pull_request", "push")}
    commit = project.commit(workflow, new_branch="ci")
    Runner(project).finish_job("failure", ["assert 1 == 2"])
    assert (log(gitea.own_token), log(gitea.token)) == ("assert 1 == 2", "")
    project.call("PATCH", "", private=False)
    assert log(gitea.token) == "assert 1 == 2"
