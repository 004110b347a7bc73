import pytest

from fleet.domain.commit_message import Style, combined, compose
from fleet.domain.contract import Contract

PLAIN, CONVENTIONAL = Style(), Style(conventional=True)


def message(own="", style=PLAIN, title="Halve numbers", **fields):
    return compose(own, Contract(correlation_key="7", feature=title, **fields), style, str)


@pytest.mark.parametrize(
    ("subjects", "files", "expected"),
    [
        (["feat(cart): add totals", "Initial commit"], [], True),
        (["Merge branch 'x'", "fix!: round down", "Tidy", "docs: add a guide"], [], True),
        (["Start"], [], False),
        (["Start"], ["commitlint.config.js"], True),
        (["net: close sockets", "io: add Copy"], [], False),
        (["Add a", "Add b", "fix: c", "Add d", "Start"], [], False),
    ],
)
def test_conventional_commits_are_told_from_the_history(subjects, files, expected):
    assert Style.of(subjects, files).conventional is expected


@pytest.mark.parametrize(
    ("fields", "subject"),
    [
        ({}, "Halve numbers"),
        (
            {"title": "007-half", "intent": "Add half() to\nmaths.py. Be quick."},
            "Add half() to maths.py",
        ),
        ({"title": "pet_store"}, "Implement pet store"),
        ({"style": CONVENTIONAL}, "feat: halve numbers"),
        ({"style": CONVENTIONAL, "title": "Fix the rounding."}, "fix: the rounding"),
        ({"style": CONVENTIONAL, "title": "CSV export"}, "feat: `CSV` export"),
        ({"style": CONVENTIONAL, "workflow_type": "refactor"}, "refactor: halve numbers"),
        ({"style": CONVENTIONAL, "own": "Add half"}, "feat: add half"),
        ({"style": CONVENTIONAL, "own": "\ufeff\r\nperf(maths): halve\r\n"}, "perf(maths): halve"),
    ],
)
def test_the_subject_fits_the_repository_and_is_no_file_name(fields, subject):
    assert message(**fields) == f"{subject}\n\nFleet-Key: 7"


def test_a_long_title_is_cut_at_a_word_and_kept_whole_in_the_body():
    subject, _, body = message(title="Halve " + "every number " * 12).partition("\n")
    assert len(subject) <= 72 and subject.endswith(("every", "number"))
    assert body.count("number") == 12 and max(map(len, body.split("\n"))) <= 72


def test_a_builder_closes_no_issue_skips_no_check_and_vouches_for_nobody():
    own = (
        "Add half [skip ci]\n\nFixes #12.\x1b\n\nSigned-off-by: Ada <a@b>\nCo-authored-by: M <m@n>"
    )
    assert message(own) == "Add half\n\nRefs #12.\n\nCo-authored-by: M <m@n>\nFleet-Key: 7"


def test_several_commits_become_one_message():
    commits = ["WIP\n", "test: cover half\n", "feat: add half\n\nWhy.\n\nRefs: 1\n", "fixup! x\n"]
    assert combined(commits) == "feat: add half\n\nWhy.\n\n- test: cover half\n\nRefs: 1"
    assert combined(["wip"]) == ""
