"""What every kind of forge must do. Each test runs against each kind."""

import pytest

from fleet import Brief
from fleet.client.forge_checks import forge_checks
from fleet.domain.failure import BadInput
from fleet.forge.address import locate
from fleet.forge.client import OWN_CONTEXT, mark_of
from fleet.forge.kinds import connect
from fleet.forge.records import Thread, pull_number
from fleet.forge.reviews import approvals, objections
from fleet.polling.poller import Poller
from fleet.settings import Settings
from fleet.testing import ScriptedAgent, Turn
from tests.forge.driving import ANSWER, QUICK_ISSUE, ForgeLine
from tests.support.repos import git
from tests.support.servers import eventually

pytestmark = pytest.mark.peer


@pytest.fixture
def settings(team):
    return Settings(forges=[team.forge.settings], repositories=[{"url": team.url}])


@pytest.fixture
def forge(team, settings):
    with connect(locate(settings, team.url)) as forge:
        yield forge


def opened(team, forge, branch, base="main"):
    team.push(branch, base)
    return forge.create_pull(branch, base, f"Add {branch}", "Because.")


def merged(forge, pull, commit):
    """The refusal, if there is one once the forge has caught up."""

    def answer():
        refusal = forge.merge(pull, commit, forge.merge_methods()[0], "The title", "The body")
        return None if refusal and refusal.kind == "not_yet" else [refusal]

    return eventually(answer, interval=0.3)[0]


def test_a_closed_issue_is_no_longer_taken(team, forge):
    team.issue("Done", "All of it.")
    team.label(1)
    assert len(forge.labelled_issues("fleet")) == 1
    for _ in range(2):
        forge.close_issue(1)
    assert forge.labelled_issues("fleet") == []


def test_an_issue_is_a_brief_or_says_why_not(team, forge, settings, monkeypatch):
    def refusal(url):
        with pytest.raises(BadInput) as error:
            Brief.load(url, settings)
        return str(error.value)

    body = "\ufeff# Steps\r\nDo it.\r\n\r\n### Acceptance criteria\r\n- [ ] It works\r\n"
    url, slug = team.issue(" Do  it ", body), forge.repository.slug
    brief = Brief.load(url.replace(slug, slug.upper()) + "/#note-1", settings)
    assert (brief.correlation_key, brief.title, brief.text) == ("1", "Do it", "# Steps\nDo it.")
    assert (brief.repo, [each.text for each in brief.criteria]) == (team.url, ["It works"])

    pull = opened(team, forge, "one")
    assert "is a pull request" in refusal(pull.url)
    assert pull.number == 1 or "is a pull request" in refusal(f"{url[:-1]}{pull.number}")
    assert "Check that it exists" in refusal(f"{url}0")
    monkeypatch.setenv("FORGE_ACCESS", "0123456789" * 4)
    assert "Renew the token in FORGE_ACCESS" in refusal(url)
    monkeypatch.delenv("FORGE_ACCESS")
    assert "Set FORGE_ACCESS" in refusal(url)


def test_doctor_tells_a_good_token_from_a_revoked_one(forge, settings, monkeypatch):
    assert [check.status for check in forge_checks(settings)] == ["ok", "ok"]
    assert (forge.open_pulls(), forge.bypassable_branch()) == ([], None)
    monkeypatch.setenv("FORGE_ACCESS", "0123456789" * 4)
    revoked = next(forge_checks(settings))
    assert revoked.status == "failed" and "Renew the token in FORGE_ACCESS" in revoked.detail


def test_a_label_tells_who_set_it_and_whether_the_text_has_changed(team, forge):
    people = ("ada", "bot", "eve", "nobody", "")
    assert [forge.may_write(name) for name in people] == [True, True, False, False, False]
    for title in "abcd":
        team.issue(title, "Harmless.", by="eve")
    for number, by in ((3, "eve"), (1, "ada"), (2, "ada")):
        team.label(number, by)
    team.edit(2, "Harmful.")
    team.comment(1, "Thanks.", by="eve")
    issues = forge.labelled_issues("fleet")
    assert [(each.number, each.author) for each in issues] == [(1, "eve"), (2, "eve"), (3, "eve")]
    labellings = [forge.labelling(each.number, "fleet") for each in issues]
    assert [each.actor for each in labellings] == ["ada", "ada", "eve"]
    unedited = map(forge.is_unedited_since, issues, (each.at for each in labellings))
    assert list(unedited) == [True, False, True]
    assert (forge.labelling(4, "fleet"), forge.labelled_issues("unknown")) == (None, [])


def test_a_comment_is_made_once_on_its_own_thread_and_closes_nothing(team, forge):
    team.issue("Busy", "")
    team.label(1)
    issue, pull = Thread("issue", 1), opened(team, forge, "one")
    for count in range(1, 4):
        team.comment(1, str(count))
        assert len(forge.comments(issue)) == count
    for _ in range(2):
        forge.comment_once(issue, "Done.\n/close", "fleet done")
    team.comment_on_pull(pull.number, "Nice.", by="eve")
    *_, own = said = forge.comments(issue)
    [other] = forge.comments(pull.thread)
    assert [each.body[:5] for each in said] == ["1", "2", "3", "Done."]
    assert (mark_of(own), other.author, own.id < other.id) == ("fleet done", "eve", True)
    assert len(forge.labelled_issues("fleet")) == 1


def test_an_attached_image_is_fetched_and_no_other_link_is(team, forge):
    image = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
    team.issue("A picture", "")
    link = team.upload(1, image)
    elsewhere = "https://else.invalid/0a1b2c3d-0000-4000-8000-0123456789ab.png"
    team.comment(1, f"![screen]({link}) ![other]({elsewhere})")
    assert forge.attachment(1, link, len(image)) == image
    with pytest.raises(BadInput, match="is over 100 bytes"):
        forge.attachment(1, link, 100)
    for other in (elsewhere, f"{team.forge.url}/api/v1/user", "../../user", ""):
        assert forge.attachment(1, other, 1000) is None


def test_pull_requests_are_listed_edited_and_reopened(team, forge):
    one, two, three = (opened(team, forge, name) for name in ("one", "two", "three"))
    assert (one.branch, one.base, one.is_open, one.merged_as) == ("one", "main", True, None)
    assert (pull_number(one.url), one.head) == (one.number, git(team.bare, "rev-parse", "one"))
    forge.describe(two, "Another title", "Another body")
    team.close(one.number)
    assert not forge.pull(one.number).is_open
    assert [pull.number for pull in forge.open_pulls(branch="three")] == [three.number]
    assert forge.open_pulls(branch="one") == []
    assert forge.reopen(one).is_open
    assert [(pull.title, pull.body) for pull in forge.open_pulls()] == [
        ("Add one", "Because."),
        ("Another title", "Another body"),
        ("Add three", "Because."),
    ]


def test_a_stacked_pull_request_is_retargeted_when_the_one_below_has_merged(team, forge):
    lower = opened(team, forge, "lower")
    upper = opened(team, forge, "upper", "lower")
    assert [pull.number for pull in forge.open_pulls(base="lower")] == [upper.number]
    for pull in (lower, upper):
        assert merged(forge, pull, pull.head) is None
        now = forge.pull(pull.number)
        assert (now.is_open, now.merged_as) == (False, git(team.bare, "rev-parse", "main"))
        forge.restack(now, "main")
    assert git(team.bare, "rev-parse", "main^{tree}") == git(team.bare, "rev-parse", "upper^{tree}")


def test_a_merge_is_refused_for_another_head_and_by_protection(team, forge):
    pull, before = opened(team, forge, "one"), git(team.bare, "rev-parse", "main")
    assert forge.merge(pull, before, forge.merge_methods()[0], "Title", "").kind == "not_yet"
    team.require_approval()
    assert "approv" in merged(forge, pull, pull.head).said
    assert forge.protection("main").enabled and not forge.protection("one").enabled
    assert git(team.bare, "rev-parse", "main") == before


def test_a_request_for_changes_stands_until_its_author_approves(team, forge):
    pull = opened(team, forge, "one")
    team.review(pull.number, "requests_changes", "Say why.", "Why 42?")
    [request] = objections(forge.reviews(pull), forge.may_write)
    assert (request.author, request.body) == ("ada", "Say why.")
    assert [each[1:] for each in request.comments] == [("ada", "answer.py", 1, "Why 42?")]
    team.review(pull.number, "approves")
    reviews = forge.reviews(pull)
    assert objections(reviews, forge.may_write) == []
    assert [each.author for each in approvals(reviews, pull.head, forge.may_write)] == ["ada"]


def test_each_check_has_its_newest_word_and_fleets_own_is_left_out(team, forge):
    pull = opened(team, forge, "one")
    for status in ("pending", "pending", "success", "success"):
        forge.set_status(pull.head, status, "1 of 1 criteria proven", pull.url)
        assert (team.own_status(pull.head), forge.checks(pull, pull.head)) == (status, [])
    for name, state in (("a", "failure"), ("a", "success"), ("b", "pending"), ("c", "failure")):
        team.report(pull.head, name, state)
    checks = {check.name: check for check in forge.checks(pull, pull.head)}
    assert [checks[name].state for name in "abc"] == ["passed", "pending", "failed"]
    assert OWN_CONTEXT not in checks and "Said so." in checks["c"].report
    assert forge.failure_log(pull.head, checks["c"]) == ""


@pytest.mark.sample("gitea")
def test_a_labelled_issue_is_repaired_reviewed_and_squashed(team, forge, tmp_path):
    def polled():
        Poller(line.runtime, line.fleet.settings.forges[0]).poll()
        return line.look("1")

    work = [Turn(write=ANSWER)]
    fixes = [Turn(write={"CHANGES.md": "An answer.\n"}), Turn(write={"WHY.md": "Because.\n"})]
    agent = ScriptedAgent(tmp_path / "agent", coder=work, fixer=fixes)
    entry = {"url": team.url, "label": "fleet"}
    options = {"merge": "auto", "repositories": [entry], "limits": {"forge_grace_s": 3000}}
    line = ForgeLine(tmp_path / "home", team.forge, agent, **options)
    team.start_ci()
    team.allow_only_squash()
    team.issue("WIP: an answer", QUICK_ISSUE)
    team.label(1)
    first = polled()
    assert first.reason == "forge_checks", first.detail
    number = pull_number(first.pull_request)

    team.finish_job(first.commit, "failure")
    second = eventually(lambda: (item := polled()).commit != first.commit and item, interval=0.5)
    assert "CHANGES.md is missing" in agent.calls("fixer")[0].prompt
    assert (second.reason, second.pull_request) == ("forge_checks", first.pull_request)

    team.review(number, "requests_changes", "Say why.", "Why 42?")
    third = polled()
    assert third.reason == "awaiting_review"
    assert "answer.py:1: Why 42?" in agent.calls("fixer")[1].prompt

    stacked = opened(team, forge, "upper", "fleet/1")
    team.finish_job(third.commit, "success")
    team.review(number, "approves")
    polled()
    line.end_grace("1")
    item = line.finish("1")
    assert (item.state, item.commit) == ("merged", git(team.bare, "rev-parse", "main")), item.detail
    assert git(team.bare, "rev-parse", "main^{tree}") == line["1"].tree
    assert git(team.bare, "log", "-1", "--format=%s", "main").endswith(f"{number})")
    assert git(team.bare, "branch", "--list", "fleet/*") == ""
    assert [pull.number for pull in forge.open_pulls(base="main")] == [stacked.number]
    body = forge.pull(number).body
    assert body.startswith("Closes #1") and "It holds 42 | proven" in body
