"""Conflicts with a moved base: what a resolution may do, and what it costs."""

import pytest

from fleet.domain.lifecycle import Stage
from fleet.git.change.model import Change, Policy
from fleet.git.change.resolution import base_change, resolution_lane
from fleet.git.checkout import Checkout
from fleet.testing import Turn
from tests.support.notes import NOTE, noted
from tests.support.owner import in_a_clone
from tests.support.repos import commit_files, git, make_executor, make_repo

pytestmark = pytest.mark.peer

ADDS_A_LINE = Turn(write=NOTE, shell="echo '- @KEY@' >> CHANGELOG.md")
KEEPS_BOTH = Turn(shell="sed -i '/^[<=>]\\{7\\}/d' CHANGELOG.md")


def in_review(machine, notes, *keys):
    line = machine()
    for key in keys:
        line.add(key, notes, noted(key))
        line.drive(key)
    return line


@pytest.mark.parametrize("rewritten", [False, True])
@pytest.mark.sample("True")
def test_lines_in_one_changelog_cost_one_repair_and_one_approval_each(
    machine, writer, notes, rewritten
):
    writer.rescript(coder=[ADDS_A_LINE], fixer=[KEEPS_BOTH])
    keys = ("one", "two", "three")
    line = in_review(machine, notes, *keys)
    if rewritten:
        in_a_clone(notes, "commit -q --amend -m Reworded")
    line.fleet.approve("one")
    line.drive("one")
    line.fleet.approve("two", "three")
    for _ in range(10):  # Each item gets a stage in turn, as it would from parallel workers.
        for key in keys:
            if line[key].state == "queued":
                line.step(key)
    assert [line[key].state for key in keys] == ["merged"] * 3
    assert [call.key for call in writer.calls("fixer")] == ["two", "three"]
    assert set(git(notes, "show", "main:CHANGELOG.md").split("\n- ")[1:]) == set(keys)
    assert git(notes, "rev-list", "--count", "main") == "4"


def test_a_resolution_that_drops_the_bases_line_goes_back_to_the_fixer(machine, writer, notes):
    own_side, both = "# Changes\n- one\n", "# Changes\n- half\n- one\n"
    fixes = [Turn(write={"CHANGELOG.md": text}) for text in (own_side, both)]
    writer.rescript(coder=[ADDS_A_LINE], fixer=fixes)
    line = in_review(machine, notes, "one")
    commit_files(notes, {"CHANGELOG.md": "# Changes\n- half\n"})
    line.fleet.approve("one")
    assert line.drive("one").state == "merged"
    [finding] = writer.calls("fixer")[1].handback["findings"]
    assert (finding["code"], "- half" in finding["observed"]) == ("base_change_dropped", True)
    assert git(notes, "show", "main:CHANGELOG.md") == both.strip()


@pytest.mark.parametrize("more", ["echo more >> one.txt", "echo new > new.txt", "chmod +x one.txt"])
@pytest.mark.sample("echo more >> one.txt")
def test_a_resolution_that_does_more_needs_a_new_approval(machine, writer, notes, more):
    writer.rescript(coder=[ADDS_A_LINE], fixer=[Turn(shell=f"{KEEPS_BOTH.shell}; {more}")])
    line = in_review(machine, notes, "one")
    commit_files(notes, {"CHANGELOG.md": "# Changes\n- half\n"})
    line.fleet.approve("one")
    assert line.drive("one").reason == "awaiting_review"


def test_a_cancel_withdraws_an_approval(machine, notes):
    line = in_review(machine, notes, "one")
    commit_files(notes, {"later.txt": "Meanwhile.\n"})
    line.fleet.approve("one")
    line.drive("one", until=Stage.VERIFY)
    line.fleet.cancel("one")
    line.fleet.retry("one")
    assert line.drive("one").reason == "awaiting_review"


HALF, DOUBLE = "def half(x):\n    return x / 2\n", "def double(x):\n    return x * 2\n"
RESOLUTIONS = {
    # The file at first, on the base, in the work, resolved; whether that is refused.
    "both functions": ("", HALF, DOUBLE, HALF + DOUBLE, False),
    "its own function only": ("", HALF, DOUBLE, DOUBLE, True),
    "one list, combined": ("[a]", "[a, half]", "[a, double]", "[a, double, half]", False),
    "one list, its own": ("[a]", "[a, half]", "[a, double]", "[a, double]", True),
    "one list, rewritten": ("[a]", "[a, half]", "[a, double]", "[double, a]", True),
    "a removal is undone": ("a\nb\n", "a\n", "a\nb\nc\n", "a\nb\nc\n", True),
    "a removal is kept": ("a\nb\n", "a\n", "a\nb\nc\n", "a\nc\n", False),
    "a deleted file is back": ("a\n", None, "a\nb\n", "a\nb\n", True),
    "a file that it never touched": ("a\n", "b\n", "a\n", "a\n", True),
}


@pytest.mark.parametrize("name", RESOLUTIONS)
def test_a_resolution_must_keep_what_the_base_did(tmp_path, name):
    *texts, refused = RESOLUTIONS[name]
    repo = make_repo(tmp_path / "repo.git", {"f": texts[0]})
    start = git(repo, "rev-parse", "main")
    own = commit_files(repo, {"f": texts[2]}, branch="own")
    moved = commit_files(repo, {"f": texts[1]})
    resolved = commit_files(repo, {"f": texts[3]}, branch="resolved")
    with make_executor(tmp_path) as executor:
        checkout = Checkout.clone(executor, repo, "resolved")
        change = Change(checkout, moved, resolved, Policy(executor.settings.gates))
        result = resolution_lane(change, base_change(checkout.history, start, own, moved))
    assert [finding.subject for finding in result.findings] == ["f"] * refused
