"""Different briefs never replace each other unasked."""

import json

import pytest

from fleet.domain.brief import Brief as StoredBrief
from fleet.intake.brief import Brief
from fleet.ledger import documents

pytestmark = pytest.mark.filterwarnings("ignore:No worker is alive")


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def submit(line, *paths):
    items = line.fleet.submit(*map(Brief.load, paths)).results().items
    return [(item.key, item.revision) for item in items]


@pytest.mark.parametrize(
    ("one", "other", "keys"),
    [
        ("## User story\nTags.", "## User story\nSearch.", ["pf-a", "pf-b"]),
        ("# Support C++", "# Support C#", ["pf-support-c-plus-plus", "pf-support-c-sharp"]),
        ("# Fix it\nTags.", "# Fix it\nSearch.", ["pf-fix-it", "pf-fix-it-2"]),
    ],
)
@pytest.mark.parametrize("together", [True, False])
def test_two_files_get_two_keys(line, tmp_path, one, other, keys, together):
    files = write(tmp_path, "a.md", one), write(tmp_path, "b.md", other)
    entered = submit(line, *files) if together else submit(line, files[0]) + submit(line, files[1])
    assert entered == [(key, 1) for key in keys]
    assert {item.state for item in line.fleet.status().items} == {"queued"}


def test_a_numbered_key_stays_with_its_file(line, tmp_path):
    submit(line, write(tmp_path, "a.md", "# Fix it\nTags."))
    second = write(tmp_path, "b.md", "# Fix it\nSearch.")
    assert submit(line, second) == submit(line, second) == [("pf-fix-it-2", 1)]
    assert submit(line, write(tmp_path, "b.md", "# Fix it\nMore.")) == [("pf-fix-it-2", 2)]
    with line.fleet.ledger.read() as db:
        stored = documents.find(db, line.fleet.find("pf-fix-it-2").id, StoredBrief)
    assert stored.correlation_key == "pf-fix-it-2"


def test_a_stated_key_asks_for_the_replacement(line, tmp_path):
    submit(line, write(tmp_path, "a.md", "# Fix it\nTags."))
    assert submit(line, write(tmp_path, "b.md", "---\nkey: pf-fix-it\n---\nX")) == [
        ("pf-fix-it", 2)
    ]


def test_submit_says_what_it_did_with_a_key(site, tmp_path):
    said = []
    for name, text in [("a.md", "Tags."), ("a.md", "Tags."), ("a.md", "More."), ("b.md", "Else.")]:
        done = site.cli("submit", write(tmp_path, name, f"# Fix it\n{text}"), "--json")
        assert len(json.loads(done.stdout)["items"]) == 1
        said += [line for line in done.stderr.splitlines() if line.startswith("pf-")]
    assert said == [
        "pf-fix-it: starting revision 2, which replaces the earlier brief's work.",
        "pf-fix-it-2: a different brief has the key pf-fix-it. "
        "To replace it, state `key: pf-fix-it`.",
    ]
