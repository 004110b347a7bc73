"""An item's page in Chromium, over the real stages. Agents are scripted."""

import re

import pytest
from playwright.sync_api import expect

from fleet.domain.event import Decision
from fleet.domain.lifecycle import State
from fleet.engine.logbuffer import HEAD_CHARS, LogBuffer
from fleet.engine.steering import MAX_ANSWER_CHARS
from fleet.ledger import history, journal
from fleet.sandbox.files import remove_tree
from fleet.testing import ScriptedAgent, Turn
from tests.support.notes import NOTE, noted
from tests.support.repos import git, make_repo
from tests.support.stages import Stages
from tests.web.served import TOKEN, click, log_in, with_cockpit

pytestmark = pytest.mark.peer

LONG_ERROR = f"{'a long complaint ' * 20}and its very end"
WRONG = Turn(write={"@KEY@.txt": "41\n"}, say='I wrote 41.\nFLEET_USAGE {"cost_usd": 0.25}')
MORE = Turn(write={"@KEY@.txt": "42\nand more\n"}, say="Added more.")
COLOUR, SIZE = (
    Turn(say=f"Two would fit.\n\nWhich {what}?", exit=65) for what in ("colour", "size")
)
SCRIPTS = {
    "repaired": {"coder": [WRONG], "fixer": [Turn(write=NOTE, say="Now it is 42.")]},
    "asks-twice": {"coder": [COLOUR, SIZE]},
    "asks": {"coder": [COLOUR]},
    "asks-in-tabs": {"coder": [COLOUR, SIZE]},
}


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    agent = ScriptedAgent(folder / "agent", coder=[Turn(write=NOTE)], fixer=[MORE], by_key=SCRIPTS)
    with with_cockpit(Stages(folder / "home", agent, token=TOKEN)) as line:
        line.agent, line.repo = agent, make_repo(folder / "notes.git", {"README.md": "Notes\n"})
        yield line


def opened(line, page, key, criterion=None):
    """Drives a new item until it needs a person, and opens its page."""
    line.add(key, line.repo, criterion or noted(key), text="Write the number down.")
    item = line.drive(key)
    log_in(page, f"{line.url}/items/{key}")
    return item


def decisions(line, key):
    with line.ledger.read() as db:
        return [entry.body.event for entry in journal.of_item(db, line[key].id, Decision)]


def test_a_repaired_item_shows_its_evidence_and_every_attempt_in_a_reviewers_order(line, page):
    check = "grep -qx 42 repaired.txt || { cat README.md; exit 1; }"
    line.repo, usual = make_repo(f"{line.repo}-loud.git", {"README.md": LONG_ERROR}), line.repo
    item = opened(line, page, "repaired", {"text": "It is 42", "check": check})
    line.repo = usual
    sections = page.locator("main > section").evaluate_all("all => all.map(each => each.id)")
    order = ["asked", "summary", "change", "criteria", "decision", "timeline", "attempts"]
    assert [name for name in sections if name in order] == order
    expect(page.locator("#summary")).to_contain_text("Now it is 42.")

    proof = page.locator("#criteria .proof")
    command, on_base, on_change = proof.locator("pre").all()
    expect(command).to_have_text(check)
    expect(on_base).to_contain_text("repaired.txt: No such file")
    expect(on_change).to_have_text("exit status 0")
    expect(proof.locator(".pill.bad")).to_have_text("fails on the base")
    expect(proof.locator(".pill.good")).to_have_text("passes now")
    assert "AC-1 passed" in line.api.get(proof.get_by_role("link").get_attribute("href")).text

    first, second = page.locator(".attempt").all()
    expect(first.locator("summary .pill.bad")).to_have_text("rejected")
    for text in ("$0.25", "I wrote 41.", LONG_ERROR):
        expect(first).to_contain_text(text)
    expect(second.locator("summary .pill.good")).to_have_text("passed")
    expect(second).to_contain_text(item.commit[:12])
    expect(page.locator("#change")).to_contain_text("+42")
    remove_tree(line.fleet.settings.home / "mirrors")  # As on a machine that did not build it.
    first.locator("summary", has_text="and its diff").click()
    expect(first.locator(".line.good code")).to_have_text(["+41"])


def test_comments_on_lines_reach_the_fixer_and_what_changed_is_shown(line, page):
    opened(line, page, "revised")
    page.get_by_role("button", name="Comment on line 1").press("Enter")
    page.keyboard.type("Say <more> here")
    page.get_by_label("What should change?").fill("Nearly.")
    page.reload()
    expect(page.locator("#change").get_by_label("Comment on revised.txt:1")).to_have_value(
        "Say <more> here"
    )
    page.get_by_role("button", name="Request changes").dblclick()
    expect(page.locator("#timeline .person")).to_contain_text("requested changes")
    line.drive("revised")
    assert (
        "Nearly.\n\nrevised.txt:1\n> 42\nSay <more> here"
        in line.fleet.item("revised").change_requests
    )
    assert "Say <more> here" in line.agent.calls("fixer")[-1].prompt
    expect(page.locator("#since .line.good code")).to_have_text(["+and more"])
    expect(page.get_by_label("What should change?")).to_have_value("")
    expect(page.locator(".comment")).to_have_count(0)


def test_a_commit_that_was_not_read_is_not_approved_and_two_clicks_are_one(line, page):
    read = opened(line, page, "replaced")
    line.fleet.revise("replaced", "A colleague wants more.")
    newer = line.drive("replaced")
    expect(page.locator("#steer")).to_have_attribute("data-commit", newer.commit)
    expect(page.locator("#moved")).to_be_visible()
    page.get_by_role("button", name="Approve").dblclick()
    expect(page.locator("#refusal")).to_contain_text(f"you read {read.commit[:12]}")
    expect(page.locator("#refusal .line.good code")).to_have_text(["+and more"])
    assert line.standing("replaced") == ("final_review", "awaiting_review")

    page.locator("#refusal").get_by_role("link", name="Review the new commit").click()
    expect(page.locator("#read-commit")).to_have_value(newer.commit)
    again = {"event": "approve", "commit": newer.commit, "seen": page.input_value("#seen")}
    page.get_by_role("button", name="Approve").dblclick()
    expect(page.locator("#state")).to_have_text("queued")
    assert line.api.post(f"/items/replaced/{newer.id}", data=again).status_code == 303
    assert decisions(line, "replaced") == ["revise", "approve"]
    assert line.drive("replaced").commit == git(line.repo, "rev-parse", "main")


def test_an_answer_is_bound_to_its_question(line, page):
    opened(line, page, "asks-twice")
    assert page.inner_text("#question") == "Two would fit.\n\nWhich colour?"
    expect(page.locator(".attempt .pill")).to_have_text("asked")
    page.get_by_label("Your answer").fill("Yes, go ahead")
    line.fleet.answer("asks-twice", "Red")
    expect(page.locator("#unsent")).to_contain_text("Yes, go ahead")
    line.drive("asks-twice")
    expect(page.locator("#other-question")).to_be_visible()
    click(page, "Answer")
    expect(page.locator("#refusal")).to_contain_text(re.compile("earlier question.*size", re.S))
    assert decisions(line, "asks-twice") == ["answer"]
    click(page, "It fits this one too")
    click(page, "Answer")
    expect(page.locator("#asked")).to_contain_text(re.compile(r"size\?\s*Answer\s*Yes, go ahead"))


def test_a_draft_outlasts_a_reload_the_network_the_login_and_a_retry(line, page):
    opened(line, page, "asks")
    answer, text = page.get_by_label("Your answer"), "\n".join(["x" * 99] * 200) + "x"
    assert len(text) == MAX_ANSWER_CHARS
    answer.fill(text)
    page.reload()
    expect(answer).to_have_value(text)

    page.context.set_offline(True)
    click(page, "Answer")
    expect(page.locator("#refused")).to_contain_text("What you typed is kept")
    page.context.set_offline(False)
    page.context.clear_cookies()
    page.get_by_label("Token").fill(TOKEN)
    click(page, "Log in")
    expect(answer).to_have_value(text)

    line.age("asks", changed_at=8 * 3600)
    page.get_by_role("button", name="Retry").dblclick()
    expect(page.locator("#state")).to_have_text("queued")
    line.drive("asks")
    expect(answer).to_have_value(text)
    expect(page.locator("#timeline .took").last).to_have_text(re.compile(r"^\d+ s$"))
    click(page, "Answer")
    expect(page.locator("#timeline .person").last).to_contain_text("answered")
    assert decisions(line, "asks") == ["retry", "answer"]
    expect(page.locator("#unsent")).to_be_empty()


def test_what_is_typed_before_the_scripts_arrive_is_kept(web, page):
    web.submit("a")
    web.stop("a", State.HUMAN_REQUIRED, "ambiguous_intent", "Which colour?")
    log_in(page, web.url)
    held = []
    page.route("**/drafts.js", lambda route: held.append(route), times=1)
    page.goto(web.url + web.address("a"), wait_until="commit")
    page.get_by_label("Your answer").fill("Blue")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    page.wait_for_load_state()
    page.reload()
    assert page.get_by_label("Your answer").input_value() == "Blue"


def test_two_tabs_share_their_drafts_and_neither_keeps_what_was_sent(line, page):
    opened(line, page, "asks-in-tabs")
    page.get_by_label("Your answer").fill("Red")
    other = page.context.new_page()
    other.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")  # No updates.
    other.goto(page.url)
    expect(other.get_by_label("Your answer")).to_have_value("Red")
    click(page, "Answer")
    expect(page.locator("#timeline .person")).to_contain_text("answered")
    expect(other.get_by_label("Your answer")).to_have_value("")

    line.add("tabs", line.repo, noted("tabs"))
    line.drive("tabs")
    for tab in (page, other):
        tab.goto(f"{line.url}/items/tabs")
    page.get_by_role("button", name="Comment on line 1").click()
    page.get_by_label("Comment on tabs.txt:1").fill("日本語")
    expect(other.locator("#change .comment textarea")).to_have_value("日本語")
    other.get_by_label("What should change?").fill("Nearly.")
    expect(page.get_by_label("What should change?")).to_have_value("Nearly.")
    click(other, "Request changes")
    expect(page.locator(".comment")).to_have_count(0)
    assert [*line.fleet.item("tabs").change_requests] == ["Nearly.\n\ntabs.txt:1\n> 42\n日本語"]


def test_what_cannot_land_yet_offers_no_approval_and_leads_on(web, page):
    web.submit("first", "second<first", "third")
    for key in ("first", "second"):
        web.to_review(key)
    log_in(page, web.url + web.address("second"))
    expect(page.locator("#follows")).to_contain_text("it follows first")
    expect(page.locator("#choices > button")).to_have_text(["Request changes", "Cancel"])
    page.locator("#next").click()
    expect(page.locator("#heading code")).to_have_text("first")
    page.get_by_label("What should change?").fill("Not this")
    page.once("dialog", lambda dialog: dialog.dismiss())
    click(page, "Approve")
    page.get_by_label("What should change?").fill("")
    assert not web["first"].approved
    click(page, "Approve")
    expect(page.locator("#timeline .person")).to_contain_text("approved")
    expect(page.locator("#next")).to_have_attribute("href", web.address("second"))


def test_a_log_that_pauses_says_so_at_once(web, page):
    web.submit("a")
    log_in(page, web.url + web.address("a"))
    buffer = LogBuffer()
    buffer.add("line\n" * (HEAD_CHARS // 5 + 1))
    with buffer.draining() as text, web.ledger.write() as db:
        history.add_log(db, web["a"].id, text)
    expect(page.locator("#log")).to_contain_text("so its log pauses here")
