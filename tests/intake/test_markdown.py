import subprocess
import sys

import pytest

from fleet.domain.failure import BadInput
from fleet.intake.brief import Brief, parse_brief

FULL = """---
title: Slugs keep accented letters
issue: 142                # the correlation key
repo: ../textkit.git
base: 1.10
after: [slug-basics, 7]
commands: {test: pytest -q}
changes_tests: tests/test_slug.py::test_drop
refactor: yes
waivers: [{rule: mypy, content_hash: "sha256:ab", reason: no stubs}]
criteria:
  - Existing slugs do not change
  - Given a space: it becomes a dash
  - text: "Café becomes cafe"
    check: true
---
What I want.

## Acceptance criteria
- Empty text gives an empty slug
"""


def load(tmp_path, content, name="task.md"):
    path = tmp_path / "briefs" / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Brief.load(path)


def test_every_field_is_read(tmp_path):
    brief = load(tmp_path, FULL)
    assert (brief.title, brief.text) == ("Slugs keep accented letters", "What I want.")
    assert (brief.correlation_key, brief.base, brief.after) == ("142", "1.10", ("slug-basics", "7"))
    assert brief.repo == str(tmp_path / "textkit.git")
    assert (brief.commands.test, brief.refactor) == ("pytest -q", True)
    assert brief.changes_tests == ("tests/test_slug.py::test_drop",)
    assert brief.waivers[0].rule == "mypy"
    assert [(each.text, each.check) for each in brief.criteria] == [
        ("Existing slugs do not change", None),
        ("Given a space: it becomes a dash", None),
        ("Café becomes cafe", "true"),
        ("Empty text gives an empty slug", None),
    ]
    assert Brief.model_validate_json(brief.model_dump_json()).digest == brief.digest


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + FULL,
        FULL.replace("\n", "\r\n"),
        FULL.replace("\n", "\r"),
        "\n\n" + FULL + "\n\n",
        FULL.replace("\n", "  \n").replace("want.  ", "want."),
        FULL.replace("title:", "Title:").replace("changes_tests", "changes-tests"),
        "# Slugs keep accented letters\n\n" + FULL,
    ],
    ids=["bom", "crlf", "cr", "blank-lines", "trailing-spaces", "case", "title-above"],
)
def test_a_file_as_people_save_it_gives_the_same_brief(tmp_path, saved):
    assert load(tmp_path, saved).digest == load(tmp_path, FULL).digest


@pytest.mark.parametrize(
    "heading",
    [
        "## Acceptance criteria",
        "###### ACCEPTANCE CRITERIA:",
        "## **Acceptance Criteria**",
        "## 3. Acceptance criteria (must have)",
        "**Acceptance criteria:**",
        "Acceptance criteria:",
        "Acceptance criteria\n---",
    ],
)
@pytest.mark.parametrize("marker", ["-", "*", "1.", "1)", "- [ ]", "- [x]", "•"])
def test_criteria_are_found_in_any_style(heading, marker):
    text = f"Intro.\n\n{heading}\n{marker} one\n{marker} two\n  goes on\n\n## Notes\n- aside\n"
    brief = parse_brief(text, "issue", None)
    assert [each.text for each in brief.criteria] == ["one", "two goes on"]
    assert brief.text.split() == ["Intro.", "##", "Notes", "-", "aside"]


def test_fences_comments_and_asides_hold_no_criteria():
    text = (
        "```\n## Acceptance criteria\n- sample\n```\n## Acceptance criteria\n<!--\n- hint\n-->\n"
        "~~~\n- code\n~~~\n### API\n- real\n  - nested\n- [ ]\n\n**Out of scope**\n- never\n"
    )
    criteria = parse_brief(text, "x", None).criteria
    assert [each.text for each in criteria] == ["API: real\n  - nested"]


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("a.md", "# Dark mode\nAdd it.", "Dark mode"),
        ("a.md", "## Dark mode\nAdd it.", "Dark mode"),
        ("dark-mode.md", "## Summary\nAdd it.", "dark-mode"),
        ("dark-mode.md", "```\n# comment\n```", "dark-mode"),
        ("brief.md", "Add it.", "briefs"),
    ],
)
def test_title(tmp_path, name, text, title):
    assert load(tmp_path, text, name).title == title


@pytest.mark.parametrize("url", ["https://example.invalid/a/b.git", "git@example.invalid:a/b.git"])
def test_a_repository_url_is_kept(tmp_path, url):
    assert load(tmp_path, f"---\nrepo: {url}\n---\nx").repo == url


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("---\ntitle: a\ncriterias: []\n---\n", 3, "unknown field `criterias`; did you mean `crit"),
        ("---\ntitle: a\ntitle: b\n---\n", 3, "duplicate key `title`"),
        ("---\ntitle: a\n", 1, "never closed"),
        ("---\nbase: a\ntitle: a: b\n---\n", 3, "put quotes"),
        ("---\nissue: #12\n---\n", 2, "without #"),
        ("---\nissue: twelve\n---\n", 2, "`issue`"),
        ("---\nkey: ../up\n---\n", 2, "`key` is letters"),
        ("---\ncommands:\n  tests: x\n---\n", 3, "unknown field `commands.tests`"),
        ("---\ncriteria:\n- a\n- text: b\n  chek: c\n---\n", 5, "unknown field `criteria.chek`"),
        ("---\ncriteria:\n- text: b\n  check: ' '\n---\n", 4, "criteria.check"),
        ("---\ncriteria:\n- text: b\n  check:\n---\n", 4, "`check` is empty"),
        ("---\ncriteria:\n- text: b\n  check: ! grep x y\n---\n", 4, "quote"),
        ("---\ncriteria:\n- text: b\n  journey:\n  - reload\n  - tap: x\n---\n", 6, "`tap`"),
        ("---\n- a\n---\n", 2, "must be fields"),
        ("+++\ntitle = 'a'\n+++\n", 1, "not TOML"),
        (b"ok\ncaf\xe9", 2, "not UTF-8"),
        ("text".encode("utf-16"), 1, "not UTF-8"),
        pytest.param("x" * 500_001, None, "too large", id="large"),
    ],
)
def test_bad_markdown_is_refused_with_its_place(tmp_path, content, line, cause):
    with pytest.raises(BadInput) as refusal:
        load(tmp_path, content)
    assert refusal.value.file.endswith("task.md")
    assert refusal.value.line == line
    assert cause in refusal.value.cause


def test_a_brief_with_no_folder_has_no_relative_repository():
    with pytest.raises(BadInput, match="request:2: `repo` must be a URL or an absolute path"):
        parse_brief("---\nrepo: ../x\n---\nHi", "request", None)


def test_briefs_with_no_file_or_title_get_their_own_keys():
    one, other = (parse_brief(text, "request", None) for text in ("Add tags.", "Add search."))
    assert (one.correlation_key, other.correlation_key) == ("pf-add-tags", "pf-add-search")


def test_python_takes_the_same_short_forms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    criteria = ["plain", {"text": "ui", "journey": [{"goto": "/"}, "reload"]}]
    brief = Brief(title="t", repo="r.git", after=[3], criteria=criteria)
    assert (brief.repo, brief.after) == (str(tmp_path / "r.git"), ("3",))
    assert [len(each.journey) for each in brief.criteria] == [0, 2]


def test_importing_loads_no_validator():
    code = "import sys, fleet.intake.brief; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jsonschema", "jsonschema_rs", "markdown_it", "celery"} & set(loaded)
