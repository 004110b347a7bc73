"""A bullet keeps the meaning that its place in the document gives it."""

import pytest

from fleet.domain.failure import BadInput
from fleet.intake.brief import parse_brief

READINGS = {
    "lead-in": (
        "The export must never:\n- include deleted users\n- time out",
        ["The export must never: include deleted users", "The export must never: time out"],
    ),
    "lead-in-below-a-bullet": (
        "- It is CSV\nThe export must never:\n- include deleted users",
        ["It is CSV", "The export must never: include deleted users"],
    ),
    "lead-in-with-no-colon": ("It must not\n\n- crash", ["It must not: crash"]),
    "lead-in-as-a-bullet": (
        "- It must never:\n- crash\n- hang\n- It is quick",
        ["It must never: crash", "It must never: hang", "It is quick"],
    ),
    "lead-in-above-groups": (
        "Never:\n\nFor admins:\n- b\n\nFor users:\n- c\n\nAlways:\n\nAt night:\n- d",
        ["Never: For admins: b", "Never: For users: c", "Always: At night: d"],
    ),
    "lead-in-above-bold-groups": (
        "Never:\n**A**\n- b\n\n**B**\n- c",
        ["Never: A: b", "Never: B: c"],
    ),
    "lead-in-above-headings": ("Never:\n### A\n- b\n### B\n- c", ["Never: A: b", "Never: B: c"]),
    "lead-in-above-a-remark": (
        "None may happen.\n\nAll did.\n\n- b",
        ["None may happen. All did. b"],
    ),
    "lead-in-with-its-own-marker": ("1. Never:\n- b\n2. It is CSV", ["Never: b", "It is CSV"]),
    "lead-in-as-a-bold-bullet": ("- **Never**\n- b", ["Never: b"]),
    "afterword": ("- a\n\nThat is all.\n\n### B\nNo list.\n### C\n- c", ["a", "C: c"]),
    "image": ("- a\n\n![x](y.png)\n\n- b", ["a", "b"]),
    "out-of-scope-in-html": ("- a\n\n<h3>Out of scope</h3>\n\n- b", ["a"]),
    "out-of-scope-quoted": ("- a\n\n> **Out of scope**\n\n- b", ["a"]),
    "out-of-scope-with-a-lead-in": ("- a\n\nOut of scope:\n\nWe leave these:\n- b", ["a"]),
    "after-a-fold": ("<details><summary>Later</summary>\n\n- b\n\n</details>\n\n- c", ["c"]),
    "withdrawn-later": ("- a\n- b (EDIT: no longer needed)\n- c (not needed anymore)", ["a"]),
    "withdrawn-with-its-parts": ("- a\n  - ~~b~~\n    - bb\n  - c", ["a\n  - c"]),
    "scenario-in-paragraphs": ("Given a\n\nWhen b\n\nThen:\n- c", ["Given a: When b: Then: c"]),
    "scenario-in-one-bullet": ("- When a, then b.", ["When a, then b."]),
    "scenario-named": ("- Scenario: pay\n- Given a\n* Then b", ["Scenario: pay, Given a, Then b"]),
    "scenario-with-whole-cases": (
        "- Given a\n- When b, then c\n- When d, then e",
        ["Given a, When b, then c", "Given a, When d, then e"],
    ),
    "nested": ("- It must never:\n  - crash", ["It must never:\n  - crash"]),
    "out-of-scope": ("- a\n**Out of scope**\n- b", ["a"]),
    "out-of-scope-explained": ("- a\n\n**Out of scope**\nWe leave these:\n- b", ["a"]),
    "out-of-scope-in-a-sentence": ("- a\n\nThese are out of scope for now.\n- b", ["a"]),
    "nice-to-have": ("- a\n### Nice to have\n#### CLI\n- b\n### Errors\n- c", ["a", "Errors: c"]),
    "optional-heading": ("- a\n### Themes (optional)\n- b", ["a"]),
    "optional-topic": ("### Optional flags\n- a", ["Optional flags: a"]),
    "folded": ("- a\n\n<details><summary>Later</summary>\n\n- b\n\n</details>", ["a"]),
    "optional-bullets": (
        "- (optional) a\n- Nice to have: b\n- c [withdrawn]\n- Out of scope\n  - d\n"
        "- It takes a name (optional)",
        ["It takes a name (optional)"],
    ),
    "withdrawn": (
        "- a\n- [ ] ~~b~~\n- ~~c~~ (see #4)\n- ~~d~~ not needed\n- <del>e</del>\n- [~] f",
        ["a"],
    ),
    "withdrawn-part": (
        "- At most ~~10~~ 20 rows\n- ~~CSV~~ JSON is written\n- `~~x~~` is struck\n"
        "- It has\n  - ~~tags~~\n  - notes",
        ["At most 20 rows", "JSON is written", "`~~x~~` is struck", "It has\n  - notes"],
    ),
    "withdrawn-in-words": (
        "- ~~b~~ EDIT: dropped\n- c - withdrawn\n- ~d e~\n- ~~f~~ we decided against this\n"
        "- It shows the state - cancelled\n- ~/a is read as ~",
        ["It shows the state - cancelled", "~/a is read as ~"],
    ),
    "not-in-this-change": ("- a\n### Not in this PR\n- b\n### If time permits\n- c", ["a"]),
    "out-of-scope-as-a-bullet": ("- a\n- **Out of scope**\n- b", ["a"]),
    "edge-cases-in-notes": (
        "- a\n### Notes\nIt is slow.\n\nEdge cases:\n- c",
        ["a", "Edge cases: c"],
    ),
    "withdrawn-heading": ("- a\n### ~~Sharing~~\n- b", ["a"]),
    "notes-between": ("- a\n### Notes\n- b\n### Limits\n- c", ["a", "Limits: c"]),
    "edge-cases": ("- a\n\nEdge cases:\n- b", ["a", "Edge cases: b"]),
    "edge-cases-after-notes": ("- a\n\n**Notes**\n- b\n\nEdge cases:\n- c", ["a", "Edge cases: c"]),
    "conditions": (
        "### With no file\n- exits with 1\n### With an empty file\n- exits with 1",
        ["With no file: exits with 1", "With an empty file: exits with 1"],
    ),
    "scenario": (
        "- **Given** a cart\n- And a coupon\n- When I pay\n- Then it is free\n"
        "- When I pay again\n- Then it is refused.\n- When idle, it sleeps\n"
        "- Given a, when b, then c",
        [
            "**Given** a cart, And a coupon, When I pay, Then it is free",
            "**Given** a cart, And a coupon, When I pay again, Then it is refused",
            "When idle, it sleeps",
            "Given a, when b, then c",
        ],
    ),
}


def read(text):
    return parse_brief(text, "brief", None)


def criteria(text):
    return [each.text for each in read(text).criteria]


@pytest.mark.parametrize(("typed", "meant"), READINGS.values(), ids=READINGS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_criteria_are_read_as_they_were_meant(typed, meant, line_end):
    text = f"# Export\n\n## Acceptance criteria\n{typed}\n\n## Design\n- not one\n"
    assert criteria(text.replace("\n", line_end)) == meant


@pytest.mark.parametrize("label", ["Acceptance criteria:", "**Acceptance criteria**"])
def test_a_further_label_does_not_end_criteria_that_have_no_heading(label):
    text = f"{label}\n- a\n\nEdge cases:\n- b\n\nSteps to reproduce:\n1. c\n"
    assert criteria(text) == ["a", "Edge cases: b"]


@pytest.mark.parametrize("label", ["Acceptance criteria", "Hi.\n**Acceptance criteria**"])
def test_a_lead_in_may_stand_directly_below_the_label(label):
    assert criteria(f"{label}\nIt must never:\n- crash") == ["It must never: crash"]


def test_a_bold_line_may_or_may_not_end_the_criteria_so_its_reading_is_told():
    brief = read("**Acceptance criteria**\n- a\n\n**Design**\n- b")
    assert brief.criteria[1].text == "Design: b" and "are read as criteria" in brief.remarks[0]


def test_each_story_keeps_its_own_criteria():
    stories = (f"## {name}\n### Acceptance criteria\n- exits with 0\n" for name in ("Add", "Drop"))
    assert criteria("# Tags\n" + "".join(stories)) == ["Add: exits with 0", "Drop: exits with 0"]


def test_what_is_not_a_criterion_is_named_and_stays_under_its_label():
    brief = read("# T\n## Acceptance criteria\n- a\n- ~~b~~\n### Nice to have\n- c\n")
    assert brief.text == "### Nice to have\n- c"
    assert brief.remarks == (
        '"~~b~~" is not a criterion: it is withdrawn.',
        'The bullets under "Nice to have" are not criteria.',
    )


def test_criteria_that_are_not_a_list_are_remarked_on():
    brief = read("# T\n## Acceptance criteria\n| in | out |\n|---|---|\n| 1 | 2 |\n")
    assert (brief.criteria, "| 1 | 2 |" in brief.text) == ((), True)
    assert "No bullet stands under" in brief.remarks[-1]


@pytest.mark.parametrize(
    ("typed", "remark"),
    [
        ("| in | out |\n|---|---|", "begins no plain list"),
        ("> - b", "begins no plain list"),
        ("It also works on Windows.", "is no bullet, so it stays prose"),
        ("## Old acceptance criteria\n- b", 'write just "Acceptance criteria"'),
        ("## Definition of done\n- b", 'write just "Acceptance criteria"'),
        ("## Edge cases\n- b", "outside the acceptance criteria"),
        ("## Sharing (withdrawn)\n### Acceptance criteria\n- b", '"Sharing (withdrawn)" are not'),
    ],
)
def test_what_may_have_been_meant_as_a_criterion_is_remarked_on(typed, remark):
    brief = read(f"# Refuse out of scope tokens\n## Acceptance criteria\n- a\n\n{typed}")
    assert (brief.title, len(brief.criteria)) == ("Refuse out of scope tokens", 1)
    assert remark in brief.remarks[0]


@pytest.mark.parametrize(
    ("typed", "remark"),
    [
        ("- a\nIt must never\n- b", '"It must never" is read as part of the bullet above'),
        ("- Given a cart\n- it is free", "no Then follows it"),
        ("- Dark mode (optional)", "may be meant as optional"),
        ("Never:\n### A\n- b\n### B\n- c", '"Never:" is read as leading each group'),
    ],
)
def test_a_reading_that_had_to_be_chosen_is_told(typed, remark):
    [said] = read(f"## Acceptance criteria\n{typed}").remarks
    assert remark in said


def test_pasted_front_matter_keeps_its_structure():
    typed = "---\ncriteria:\n  - a\n  - text: b\n    check: c\n---\n"
    assert read(typed.replace(" ", "\xa0")).digest == read(typed).digest


def test_front_matter_hides_no_words_and_keeps_its_commands():
    brief = read("---\ncriteria:\n- text: a <!-- HIDDEN -->\n  check: grep '<!-- b -->' c\n---\n")
    assert [(each.text, each.check) for each in brief.criteria] == [("a", "grep '<!-- b -->' c")]
    assert "HTML comment is dropped" in brief.remarks[0]


def test_a_hash_in_front_matter_is_text_unless_it_reads_as_a_comment():
    brief = read(
        "---\ntitle: Café fix for #12\nafter: #7\nbase: main #stable\ncriteria:\n"
        "- Issue #12 no longer crashes  # twice\n- #13 is fixed too\n- Plain  # a comment\n"
        "- text: It keeps the # sign\n  check: grep 'a #b' out\n---\n"
    )
    assert (brief.title, brief.after, brief.base) == ("Café fix for #12", ("7",), "main")
    assert [each.text for each in brief.criteria] == [
        "Issue #12 no longer crashes",
        "#13 is fixed too",
        "Plain",
        "It keeps the",
    ]
    assert brief.criteria[3].check == "grep 'a #b' out"
    [remark] = brief.remarks
    assert remark.startswith('"# sign" after "It keeps the" is read as a YAML comment')


def test_hidden_text_reaches_nobody():
    brief = read(
        "<!--\n---\ncommands: {test: HIDDEN}\n---\n-->\n# Title <!-- HIDDEN -->\n"
        "Shown<!-- HIDDEN\nHIDDEN --> and `<!-- code -->`.\n\n[//]: # (HIDDEN)\n"
        "<!-->\n```html\n<!-- fenced -->\n```\n"
        "## Acceptance criteria\n- a <!-- HIDDEN -->\n<!-- HIDDEN\n\n- HIDDEN -->\n- b\n"
    )
    assert "HIDDEN" not in brief.model_dump_json()
    assert (brief.title, [each.text for each in brief.criteria]) == ("Title", ["a", "b"])
    assert brief.text == "Shown and `<!-- code -->`.\n\n\n```html\n<!-- fenced -->\n```"


@pytest.mark.parametrize("within", ["", "> ", "> 1. "])
def test_a_comment_that_is_never_closed_is_refused(within):
    with pytest.raises(BadInput, match="`<!-- the rest` is never closed"):
        read(f"Shown.\n\n{within}<!-- the rest\n- is hidden\n")
