"""The generated page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from fleet.project.browser_tools import find_chromium
from fleet.settings import Settings
from tests.scaffold.building import DOCUMENTS, EXAMPLE


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(Settings()))


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def submit(page, button, fields):
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    click(page, button)


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def titles(page):
    return expect(page.get_by_role("heading", level=3))


def test_add_edit_delete_and_a_visible_error(start, page):
    api = start(EXAMPLE)
    page.goto(str(api.base_url))
    submit(page, "Add task", {"Title": "  "})
    expect(page.get_by_role("alert")).to_have_text("title: must not be blank")
    submit(page, "Add task", {"Title": "<b>One</b>", "Notes": "first"})
    submit(page, "Add task", {"Title": "Two"})
    click(page, "Edit <b>One</b>")
    page.get_by_label("Status").select_option("done")
    submit(page, "Save task", {"Notes": ""})
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Delete Two")
    titles(page).to_have_text(["<b>One</b>"])
    [task] = api.get("/tasks").json()
    assert (task["status"], task["notes"]) == ("done", "")


def test_a_slip_of_the_hand_or_of_the_network_loses_and_doubles_nothing(start, page):
    api, stamp = start(EXAMPLE), "2031-02-03T04:05:06Z"
    for title in ("One", "Two", stamp):
        api.post("/tasks", json={"title": title})
    page.goto(str(api.base_url))
    titles(page).to_have_text(["One", "Two", stamp])
    expect(page.locator("li dd").last).to_have_text(re.compile(r"\w+ \d+, \d{4}, \d+:\d\d\s[AP]M"))

    asked, agrees = [], False

    def reply(dialog):
        asked.append(dialog.message)
        dialog.accept() if agrees else dialog.dismiss()

    page.on("dialog", reply)
    page.get_by_label("Title", exact=True).fill("Half typ")
    click(page, "Edit One")
    click(page, "Delete One")
    expect(page.get_by_label("Title", exact=True)).to_have_value("Half typ")
    assert len(api.get("/tasks").json()) == 3
    agrees = True
    page.get_by_role("button", name="Delete One").dblclick(delay=100)
    titles(page).to_have_text(["Two", stamp])
    assert asked == ["Discard what you have typed, and edit “One”?", *["Delete “One”?"] * 2]

    page.route("**/tasks*", lambda r: r.abort() if r.request.method == "GET" else r.continue_())
    submit(page, "Add task", {"Title": "Three"})
    expect(page.get_by_role("alert")).to_contain_text("Saved. The list may be out of date")
    expect(page.get_by_label("Title", exact=True)).to_have_value("")
    titles(page).to_have_text(["Two", stamp, "Three"])


def test_nested_collections_are_reached_by_links(start, page):
    api = start(DOCUMENTS / "tracker.yaml")
    page.goto(str(api.base_url))
    submit(page, "Add project", {"Name": "Moon", "Code": "AB-12", "Budget": "9007199254740993"})
    click(page, "Edit Moon")
    submit(page, "Save project", {"Name": "Mars"})
    click(page, "Issues of Mars", "link")
    submit(page, "Add issue", {"Title": "Dust", "Labels": "red\ndry", "Due": "2031-02-03"})
    click(page, "Comments of Dust", "link")
    submit(page, "Add comment", {"Body": "Everywhere"})
    titles(page).to_have_text(["Everywhere"])
    click(page, "Issues", "link")
    titles(page).to_have_text(["Dust"])
    [project] = api.get("/api/v1/projects").json()["items"]
    [issue] = api.get(f"/api/v1/projects/{project['id']}/issues").json()
    assert project["budget"] == 9007199254740993
    assert (issue["labels"], issue["due"], issue["priority"]) == (["red", "dry"], "2031-02-03", 2)


def test_every_page_is_listed_and_a_summary_is_completed_for_editing(start, page):
    api = start(DOCUMENTS / "shop.yaml")
    for number in range(7):
        api.post("/products/", json={"sku": f"sku{number}", "name": f"P{number}", "price": 2.5})
    page.goto(str(api.base_url))
    titles(page).to_have_count(7)
    click(page, "Edit P6")
    expect(page.get_by_label("Price")).to_have_value("2.5")
    click(page, "Customers", "link")
    submit(page, "Add customer", {"Email": "a@example.com", "Password": "open sesame"})
    titles(page).to_have_text(["a@example.com"])


def test_the_documents_text_stays_text(start, page):
    api = start(DOCUMENTS / "awkward.yaml")
    page.goto(str(api.base_url))
    expect(page.get_by_role("heading", level=1)).to_contain_text("<script>")
    assert page.title().endswith("{{ 7 * 7 }}")
    page.get_by_label("Class", exact=True).select_option("</select><b>bold</b>")
    submit(page, "Add class", {"Name": "<img src=x>", "Proto": "p", "名前": "n"})
    titles(page).to_have_text(["<img src=x>"])
    expect(page.locator("img, b, i")).to_have_count(0)
    [record] = api.get("/classes").json()
    assert (record["class"], record["__proto__"], record["名前"]) == (
        "</select><b>bold</b>",
        "p",
        "n",
    )
    assert "constructor" not in record
