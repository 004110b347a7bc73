"""The files and headings that the documentation points to exist."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SOURCE_PATH = re.compile(r"`((?:fleet|schemas|scripts|benchmarks)/[\w/.-]*(?:\.\w+|/))`")
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?[^)]*\)")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def broken_references(page):
    text = prose(page)
    broken = [path for path in SOURCE_PATH.findall(text) if not (ROOT / path).exists()]
    for name, anchor in LINK.findall(text):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}" if anchor else name)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_files_and_headings_that_exist(page):
    assert broken_references(page) == []


def test_a_missing_file_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# Top\n`fleet/gone.py` `fleet/app.py` [a](gone.md) [b](#top) [c](#bottom)\n")
    assert broken_references(page) == ["fleet/gone.py", "gone.md", "#bottom"]


def test_the_table_of_packages_is_the_order_that_import_linter_enforces():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    section = (ROOT / "docs/architecture.md").read_text().partition("## The code")[2]
    rows = re.findall(r"^\| (`.*?`) \|", section, re.MULTILINE)
    assert [row.replace("`", "").replace(",", " |") for row in rows] == layers
    packages = {path.parent.name for path in ROOT.glob("fleet/*/__init__.py")}
    assert packages - set(" ".join(layers).split()) == {"testing"}
