"""What the pages count, find and say, in Chromium, on one ledger that holds a night's work."""

import re

import pytest
from playwright.sync_api import expect

from fleet import Brief
from fleet.cli.display import item_table
from fleet.domain.attempt import Outcome
from fleet.domain.lifecycle import State
from fleet.domain.verification import Level, Verification
from fleet.engine.lease import SHUTDOWN
from fleet.engine.steering import MAX_ANSWER_CHARS
from fleet.engine.submission import submit
from fleet.ledger import attempts, items
from fleet.web.rendering import markdown_html
from tests.web.served import HTML, click, log_in, served

AGENT = {"name": "one", "kind": "command", "command": ["true"], "env": ["ONE_KEY"]}
SHOP = "/srv/hidden-folder/shop.git"
BRIEF = "# Why\n\nIt is **urgent**: <b>x</b>\n\n- one\n- two\n\n| a |\n|--:|\n| 1 |"
WIDE = f"{'| heading ' * 14}|\n{'|---' * 14}|\n{'| value ' * 14}|"
BLOCK = Verification(
    target_level="VAL-1",
    achieved_level="VAL-1",
    levels=(Level(level="VAL-2", status="not_run", reason="Not while VAL-0 fails.", ran=("x",)),),
    claim="1 of 1 criteria proven; passed VAL-1 (tests without a running service).",
    traceability=(),
)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    with served(tmp_path_factory.mktemp("night"), providers=[AGENT]) as web:
        web.first_wave = web.submit("edited", repo=SHOP)
        web.to_review("edited")
        web.replaced = web.address("edited")
        web.submit("edited", repo=SHOP, title="Edited")
        submit(web.runtime, [Brief(key="ready", title="Überblick ΟΔΟΣ Straße", text=BRIEF)])
        web.to_review("ready", verification=BLOCK)
        web.submit("asks", "fails", "mended", "paused", "restarting", repo=SHOP)
        web.stop("asks", State.HUMAN_REQUIRED, "ambiguous_intent", "Red or `blue`?\n\n1. Say")
        for key in ("fails",) * 4 + ("mended", "restarting"):
            web.stop(key, State.RECOVERING, "worker_lost", "Its worker died.")
        web.advance("mended")
        web.stop("paused", State.RECOVERING, SHUTDOWN)
        wide = Brief(key="wide", repo=SHOP, title="W" * 180, text=WIDE, criteria=["It is there"])
        submit(web.runtime, [wide])
        web.stop("wide", State.CLOSED, "already_done")
        web.staff()
        web.sweep()
        yield web


def test_the_counts_are_true_and_a_failed_item_has_a_next_step(night, page):
    log_in(page, night.url)
    expect(page.locator("h1")).to_have_text("Recovered from 1 fault. 3 need you.")
    expect(page.locator("#recoveries .what a code")).to_have_text(["mended"])
    expect(page.locator("[data-key=fails] .step")).to_contain_text("fleet retry fails")
    page.goto(f"{night.url}/?wave={night.first_wave}")
    expect(page.locator(".rows .pill")).to_have_text(["replaced"])
    click(page, "Waves", "link")
    expect(page.locator(f"#{night.first_wave} .pill")).to_have_text(["1 replaced"])
    page.goto(night.url + night.replaced)
    expect(page.locator("#state")).to_have_text("replaced")


def test_search_matches_what_is_shown_in_any_alphabet(night, page):
    log_in(page, night.url)
    name = night["ready"].repo.rpartition("/")[2].removesuffix(".git")
    expect(page.locator("[data-key=ready] .repository")).to_have_text(name)
    for words, count in (
        ("üBERBLICK οδος STRASSE", 1),
        ("hidden-folder", 0),
        ("SHOP asks", 1),
        ("%", 0),
        ("a_ks", 0),
    ):
        page.get_by_label("Search").fill(words)
        with page.expect_navigation():
            click(page, "Find")
        expect(page.locator(".rows > li")).to_have_count(count)
    page.get_by_label("Search").fill("")
    page.get_by_label("Repository").select_option(name)
    click(page, "Find")
    expect(page.locator(".rows a code")).to_have_text(["ready"])


def test_markdown_is_rendered_and_an_answer_that_is_too_long_is_refused_whole(night, page):
    log_in(page, night.url + night.address("ready"))
    for part, texts in (("strong", ["urgent"]), ("li", ["one", "two"]), ("td", ["1"])):
        expect(page.locator(f"#asked {part}")).to_have_text(texts)
    expect(page.locator("#asked")).to_contain_text("<b>x</b>")
    expect(page.locator("h1")).to_have_count(1)

    for path, question in (("/", "[data-key=asks] li"), ("/report?all=true", ".markdown li")):
        page.goto(night.url + path)
        expect(page.locator(question)).to_have_text(["Say"])
    page.goto(night.url + night.address("asks"))
    expect(page.locator("#question li")).to_have_text(["Say"])
    answer, text = page.get_by_label("Your answer"), "x" * (MAX_ANSWER_CHARS + 1)
    answer.focus()
    page.keyboard.insert_text(text)
    click(page, "Answer")
    expect(page.locator("#refused")).to_contain_text("20,000 characters")
    assert answer.input_value() == text and night["asks"].state == "human_required"


def test_markdown_fetches_and_runs_nothing_and_hides_no_text():
    shown = markdown_html(
        "![i](https://a.test/i) [j](javascript:x) [k](/logout) <img src=x> <!-- c -->\n\n[d]: https://b"
    )
    assert re.findall(r"<(\w+)", shown) == ["p", "a", "p"]
    assert all(part in shown for part in ("javascript:x", "/logout", "-- c --", "[d]: https://b"))


def test_every_page_has_plain_words_and_room_for_a_thumb(night, page):
    too_small = """all => all.filter(each => {
      const box = each.getBoundingClientRect();
      return each.checkVisibility() && Math.min(box.width, box.height) < 44;
    }).map(each => each.outerHTML)"""
    controls = "button, select, summary, input:not([type=checkbox]), nav a, .what > a, .files a"
    page.set_viewport_size({"width": 375, "height": 700})
    log_in(page, night.url)
    items = map(night.address, ("ready", "asks", "fails", "wide"))
    for path in ("/", "/waves", "/new?example=true", "/report?all=true", *items):
        page.goto(night.url + path)
        page.evaluate(
            "document.getElementById('output')?.remove()"
        )  # The log is as it was written.
        ours = re.findall(
            r"VAL-\d|Factory|[Ss]weep|[Pp]robe|tier 1|\w+_\w+:", page.inner_text("body")
        )
        assert (path, ours) == (path, [])
        assert page.locator(controls).evaluate_all(too_small) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_draft_does_not_take_the_place_of_the_example(night, page):
    log_in(page, f"{night.url}/new")
    brief = page.get_by_label("Brief, in Markdown")
    brief.fill("# Release notes\n\nList what changed.")
    expect(page.locator("#preview h2")).to_have_text("pf-release-notes Release notes")
    page.goto(f"{night.url}/new?example=true")
    expect(page.locator("#kept")).to_be_visible()
    expect(brief).to_have_value(re.compile("^# Export invoices"))
    click(page, "Go back to my draft")
    expect(brief).to_have_value(re.compile("^# Release notes"))


def test_a_refused_key_keeps_its_tile_red_until_a_run_succeeds(night, page):
    def run(outcome):
        with night.ledger.write() as db:
            number = attempts.begin(db, night["mended"], "coder", "one", 1)
            attempts.finish(db, number, outcome, "401")

    run(Outcome.UNAUTHENTICATED)
    night.provider_is("one", "healthy")  # Its probe passes, as that of a command does.
    log_in(page, night.url)
    expect(page.locator("#providers .bad")).to_contain_text(
        re.compile("Key refused.*ONE_KEY.*start them again", re.S)
    )
    run(Outcome.DONE)
    expect(page.locator("#providers .good")).to_have_count(1)


def test_a_closed_item_is_not_called_unproven(night):
    text = night.api.get(night.address("wide"), headers=HTML).text
    assert "It is there" in text and "not proven" not in text


def test_parts_are_reviewed_in_order_and_a_revert_shows_wherever_the_item_does(web, page):
    web.submit("older", "epic", "one", "two", "undone", "lost", "later<lost")
    for key in ("older", "epic", "one", "two"):
        web.to_review(key)
    with web.ledger.write() as db:
        items.annotate(db, web["epic"], reason="parts")
        for key in ("one", "two"):
            items.annotate(db, web[key], parent_id=web["epic"].id)
    web.advance("undone")
    web.fleet.revert("undone")
    web.advance("revert-undone")
    web.fleet.cancel("lost")
    log_in(page, web.url)
    expect(page.locator("#needs-you a code")).to_have_text(["epic", "one", "two", "older"])
    expect(page.locator("[data-key=undone]")).to_contain_text("Since reverted by revert-undone")
    assert "since reverted" in item_table([web.fleet.item("undone")]).plain
    assert "its parts, one, two" in web.api.get("/report?all=true").text

    page.goto(web.url + web.address("epic"))
    expect(page.locator("#in-parts")).to_be_visible()
    expect(page.locator("#undecided")).to_have_count(0)
    for key in ("one", "two", "older", "epic"):
        expect(page.locator("#next")).to_have_attribute("href", web.address(key))
        page.goto(web.url + web.address(key))
    page.goto(web.url + web.address("undone"))
    expect(page.locator("#reverted")).to_contain_text("revert-undone")
    page.goto(web.url + web.address("later"))
    expect(page.locator("#follows a")).to_have_attribute("href", web.address("lost"))
