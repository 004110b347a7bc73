"""Where GitHub's checks and credentials differ from what one would guess."""

import re

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from fleet.client.forge_checks import forge_checks
from fleet.domain.failure import BadInput, EnvironmentBlocked
from fleet.forge.address import locate
from fleet.forge.api import RateLimited
from fleet.forge.kinds import connect
from fleet.forge.records import Thread
from fleet.settings import Settings, load_settings
from fleet.testing import ScriptedAgent, Turn
from tests.forge.driving import ForgeLine, issue_body
from tests.forge.stand_in import Refusal
from tests.support.plain_counter import feature

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]

COMMIT = "c0" * 20
FINE_GRAINED = ("checks/",)


def client(github):
    return connect(locate(Settings(forges=[github.settings]), github.repo.url))


def states(github):
    return sorted((check.name, check.state) for check in client(github).checks(None, COMMIT))


@pytest.mark.parametrize("forbidden", [(), FINE_GRAINED])
def test_only_the_newest_run_of_each_workflow_and_name_counts(github, repo, forbidden):
    github.forbidden = forbidden
    repo.run(COMMIT, "test", "failure", workflow=1, suite=1)
    repo.run(COMMIT, "test", "success", workflow=1, suite=2)
    assert states(github) == [("test", "passed")]
    repo.run(COMMIT, "test", "failure", workflow=2, suite=3)
    repo.run(COMMIT, "test", "success", workflow=1, suite=4)
    assert states(github) == [("test", "failed"), ("test", "passed")]
    repo.run(COMMIT, "test", workflow=2, suite=5)
    assert states(github) == [("test", "passed"), ("test", "pending")]


def test_a_red_run_is_not_hidden_where_its_workflow_cannot_be_told(github, repo):
    github.forbidden = ("actions/",)
    repo.run(COMMIT, "test", "failure", workflow=1, suite=1)
    repo.run(COMMIT, "test", "success", workflow=2, suite=2)
    assert states(github) == [("test", "failed"), ("test", "passed")]


def test_a_failed_job_gives_its_annotations_and_log_as_far_as_the_token_may_read(github, repo):
    job = repo.run(COMMIT, "test", "failure", log="2026-01-01T00:00:00.1Z assert 1 == 2\n")
    repo.annotations[job] = [{"path": "a.py", "start_line": 3, "message": "unused import"}]
    said = []
    for github.forbidden in ((), FINE_GRAINED):
        [check] = (forge := client(github)).checks(None, COMMIT)
        said.append(forge.failure_log(COMMIT, check))
    github.forbidden = ("checks/", "actions/")
    said.append(forge.failure_log(COMMIT, check))
    assert said == ["a.py:3: unused import\nassert 1 == 2", "assert 1 == 2", ""]


@pytest.fixture
def app(github, tmp_path):
    key = rsa.generate_private_key(65537, 2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    (tmp_path / "app.pem").write_bytes(key.private_bytes(*form, serialization.NoEncryption()))
    github.app_key, github.tokens = key.public_key(), []
    credentials = {"app_id": 7, "private_key_file": str(tmp_path / "app.pem")}
    github.settings = {"kind": "github", "url": github.url, **credentials}
    return github


def test_an_app_renews_a_token_that_is_refused_or_about_to_expire(app, repo, tmp_path):
    def granted():
        forge.merge_methods()
        return app.calls.count("apps/create-installation-access-token")

    forge = client(app)
    assert [granted(), granted()] == [1, 1]
    app.tokens, app.token_lifetime_s = [], 200
    assert [granted(), granted()] == [2, 3]
    (tmp_path / "app.pem").write_text("not a key")
    with pytest.raises(EnvironmentBlocked, match="is not the App's private key"):
        granted()


def test_an_app_merges_past_a_red_check_that_is_ignored(app, repo, tmp_path):
    agent = ScriptedAgent(tmp_path / "agent", coder=[Turn(write=feature(name="answer"))])
    app.forbidden, repo.required = FINE_GRAINED, ["license/cla"]
    entry = {"url": repo.url, "ignore_checks": ["License/*", "nightly"]}
    line = ForgeLine(tmp_path / "home", app, agent, merge="auto", repositories=[entry])
    line.take(repo.issue("Add an answer", issue_body()))
    commit = line.drive("1", until="merge").commit
    repo.repos_create_commit_status(commit, "license/cla", state="failure")
    repo.run(commit, "nightly", "failure")
    assert line.drive("1").state == "merged"
    assert agent.calls("fixer") == []


@pytest.mark.parametrize("stated", ["", 'app_id = 7\ntoken_env = "T"', "app_id = 7"])
def test_a_forge_has_exactly_one_kind_of_credential(tmp_path, stated):
    config = tmp_path / "fleet.toml"
    config.write_text(f'[[forges]]\nkind = "github"\nurl = "https://forge.invalid"\n{stated}')
    with pytest.raises(BadInput, match="give `token_env`, or for a GitHub App"):
        load_settings(config)


def doctor(github):
    settings = Settings(forges=[github.settings], repositories=[{"url": github.repo.url}])
    _, check = forge_checks(settings)
    return f"{check.status}: {check.detail}"


@pytest.mark.parametrize(
    ("forbidden", "words"),
    [
        (FINE_GRAINED, "ok: May write contents, write pull requests"),
        (("actions/",), "warning: .* to read actions. Until then a fixer gets no job's log"),
        (("pulls/", "git/"), "failed: .* to write contents, write pull requests."),
    ],
)
def test_doctor_tries_each_right_and_changes_nothing(github, repo, forbidden, words):
    github.forbidden = forbidden
    assert re.match(words, doctor(github))
    assert not (repo.issues or repo.statuses)


def test_doctor_names_a_token_that_lacks_the_workflow_right(github):
    github.scopes = "repo, read:org"
    assert re.match("warning: Give the token in FORGE_ACCESS .* `workflow`", doctor(github))
    github.scopes = None
    assert re.match(r"ok: .* does not tell whether .* may change workflows\.", doctor(github))


def test_doctor_names_an_app_that_lacks_the_workflow_right(app):
    app.app_permissions = {"contents": "write"}
    assert doctor(app).startswith("warning: Give the App 7 the right to change workflows.")


def test_doctor_names_a_token_that_can_bypass_protection(github, repo):
    def is_named():
        return "on main can be bypassed by the token in FORGE_ACCESS" in doctor(github)

    repo.access["bot"] = "admin"
    assert not is_named()
    repo.required = ["test"]
    assert is_named() and doctor(github).startswith("warning")
    repo.binds_admins = True
    assert not is_named()
    repo.access["bot"], repo.binds_admins = "write", False
    repo.rules = [{"type": "deletion", "ruleset_id": 4}]
    assert not is_named()
    repo.bypass = "pull_requests_only"
    assert is_named()


def test_an_entry_after_a_full_page_that_has_not_changed_is_seen(github, repo):
    forge = client(github)
    repo.issue("Busy", "")
    for count in range(1, 6):
        repo.comment(1, "More.")
        assert len(forge.comments(Thread("issue", 1))) == count
    assert github.unchanged


@pytest.mark.parametrize("step", ["get-repo-installation", "create-installation-access-token"])
def test_a_rate_limit_while_an_apps_token_is_made_is_waited_out(app, repo, tmp_path, step):
    limit = Refusal(403, "API rate limit exceeded", retry_after=700)
    app.troubles[f"apps/{step}"] = limit
    with pytest.raises(RateLimited, match="for 700 s"):
        client(app).issue(1)
    app.troubles[f"apps/{step}"] = limit
    line = ForgeLine(tmp_path / "home", app, ScriptedAgent(tmp_path / "agent"))
    line.add("one", f"{repo.url}.git", {"text": "It works"})
    line.step("one")
    assert (*line.standing("one"), line["one"].waited_s) == ("waiting", "rate_limited", 700)
