"""Nobody's commits are lost or brought back."""

import pytest

from fleet.cfactory import catching_up
from fleet.domain.lifecycle import Stage
from fleet.engine import stopped_work
from fleet.testing import Turn
from tests.support.notes import NOTE, noted
from tests.support.owner import branches, collect_garbage, everything, in_a_clone, squash_merge
from tests.support.repos import commit_files, git

pytestmark = pytest.mark.peer

CUSTOMERS = {"customers.csv": "Ada,secret address\n"}
REWRITES = {
    "the last commit is dropped": ["reset -q --hard HEAD~2"],
    "an earlier one is dropped": ["rebase -q --onto HEAD~2 HEAD~1"],
    "a new root": ["checkout -q --orphan new", "rm -qf customers.csv", "commit -q -m Anew"],
}


def with_customers(repo):
    commit_files(repo, CUSTOMERS)
    commit_files(repo, {"later.txt": "Later.\n"})


def reviewed(line, repo, *keys):
    for key in keys:
        line.add(key, repo, noted(key))
        assert line.drive(key).reason == "awaiting_review"
    return line.fleet.item(keys[0])


def approved(line, key):
    line.fleet.approve(key)
    return line.drive(key)


@pytest.mark.parametrize("rewrite", REWRITES)
@pytest.mark.sample("an earlier one is dropped")
def test_only_the_items_own_change_goes_onto_a_rewritten_base(machine, notes, rewrite):
    with_customers(notes)
    line = machine()
    line.add("one", notes, noted("one"))
    line.drive("one", until=Stage.BUILD)
    tip = in_a_clone(notes, *REWRITES[rewrite])
    collect_garbage(notes)
    assert line.drive("one").reason == "awaiting_review"
    item = approved(line, "one")
    assert (item.state, git(notes, "rev-parse", "main^@")) == ("merged", tip)
    assert git(notes, "diff", "--name-only", tip, "main") == "one.txt"
    assert git(notes, "rev-parse", "main^{tree}") == line["one"].tree
    assert "secret address" not in everything(notes)


def test_work_goes_on_when_no_machine_has_the_old_base_any_more(machine, writer, notes):
    with_customers(notes)
    writer.rescript(coder=[Turn(write=NOTE, shell="echo '- one' >> CHANGELOG.md")])
    builder = machine(merge="auto")
    builder.add("one", notes, noted("one"))
    builder.drive("one", until=Stage.VERIFY)
    in_a_clone(notes, "reset -q --hard HEAD~2")
    tip = commit_files(notes, {"CHANGELOG.md": "Title\n\nText\n\n# Changes\n"})
    collect_garbage(notes)
    machine("verifier").step("one")
    assert machine("lander").drive("one").state == "merged"
    assert git(notes, "show", "main:CHANGELOG.md") == "Title\n\nText\n\n# Changes\n- one"
    assert (git(notes, "rev-parse", "main^@"), len(writer.calls())) == (tip, 1)


def test_a_stopped_item_brings_no_dropped_commit_back_on_its_branch(machine, notes):
    with_customers(notes)
    line = machine()
    line.add("one", notes, noted("one"))
    line.drive("one", until=Stage.VERIFY)
    in_a_clone(notes, "reset -q --hard HEAD~2")
    line.fleet.cancel("one")
    stopped_work.publish_pending(line.runtime)
    assert branches(notes) == ["main"]
    assert "main no longer has" in line.fleet.item("one").notes[-1]


def test_a_dependant_takes_no_dropped_commit_from_the_work_it_follows(machine, notes):
    with_customers(notes)
    line = machine()
    reviewed(line, notes, "one")
    in_a_clone(notes, "reset -q --hard HEAD~2")
    line.add("two", notes, noted("two"), after=["one"])
    files = git(notes, "ls-tree", "--name-only", line.drive("two").branch).split()
    assert files == ["CHANGELOG.md", "one.txt", "two.txt"]


def test_a_reviewers_commit_is_verified_and_lands_under_their_name(machine, writer, notes):
    line = machine()
    item = reviewed(line, notes, "one")
    theirs = commit_files(notes, {"fix.txt": "Fixed.\n"}, "Fix a typo", branch=item.branch)
    item = approved(line, "one")
    assert (item.reason, item.commit, line.verifications("one")) == ("awaiting_review", theirs, 2)

    moved = commit_files(notes, {"later.txt": "Meanwhile.\n"})
    assert approved(line, "one").state == "merged"
    assert git(notes, "log", "-2", "--format=%an", "main").split() == ["Test", "Fleet"]
    assert git(notes, "log", "-1", "--format=%s", "main") == "Fix a typo"
    assert git(notes, "rev-parse", "main~2") == moved
    assert (branches(notes), len(writer.calls())) == (["main"], 1)


def test_a_repair_folds_no_reviewers_commit_away(machine, writer, notes):
    writer.rescript(coder=[Turn(write=NOTE)], fixer=[Turn(write=NOTE)])
    line = machine()
    item = reviewed(line, notes, "one")
    theirs = commit_files(notes, {"one.txt": "41\n", "fix.txt": "Kept.\n"}, branch=item.branch)
    assert approved(line, "one").reason == "awaiting_review"
    assert approved(line, "one").state == "merged"
    assert (git(notes, "rev-parse", "main^"), git(notes, "show", "main:one.txt")) == (theirs, "42")


def test_a_fix_pushed_to_a_stopped_items_branch_needs_no_fixer(machine, writer, notes):
    writer.rescript(coder=[Turn(write={"one.txt": "41\n"})], fixer=[Turn()])
    line = machine(merge="auto", limits={"max_attempts": 1})
    line.add("one", notes, noted("one"))
    theirs = commit_files(notes, {"one.txt": "42\n"}, branch=line.drive("one").branch)
    line.fleet.retry("one")
    assert (line.drive("one").state, git(notes, "rev-parse", "main")) == ("merged", theirs)
    assert writer.calls("fixer") == []


def test_a_push_that_crosses_a_rebase_is_combined_with_it(machine, notes):
    line = machine()
    item = reviewed(line, notes, "one")
    commit_files(notes, {"later.txt": "Meanwhile.\n"})
    line.fleet.approve("one")
    line.step("one")
    commit_files(notes, {"fix.txt": "Fixed.\n"}, branch=item.branch)
    assert line.drive("one").reason == "awaiting_review"
    assert {"fix.txt", "later.txt"} < set(git(notes, "ls-tree", "--name-only", item.branch).split())


@pytest.mark.parametrize("then", ["nothing", "the base had moved", "its lines are edited"])
@pytest.mark.sample("the base had moved")
def test_work_that_the_owner_squashed_by_hand_is_merged(machine, writer, notes, then):
    line = machine()
    item = reviewed(line, notes, "one")
    if then == "the base had moved":
        commit_files(notes, {"later.txt": "Meanwhile.\n"})
    squashed = squash_merge(notes, item.branch)
    tip = commit_files(notes, {"one.txt": "43\n"} if "edited" in then else {"more.txt": "More.\n"})
    git(notes, "branch", "-D", item.branch)
    collect_garbage(notes)
    item = approved(machine("other"), "one")
    assert (item.state, item.commit, len(writer.calls())) == ("merged", squashed, 1)
    assert git(notes, "rev-parse", "main") == tip
    assert git(notes, "rev-parse", f"{squashed}^{{tree}}") == line["one"].tree


def test_work_that_the_owner_folded_into_a_larger_commit_is_merged(machine, writer, notes):
    line = machine()
    reviewed(line, notes, "one")
    tip = commit_files(notes, {"one.txt": "42\n", "more.txt": "More.\n"})
    item = approved(line, "one")
    assert (item.state, item.commit, len(writer.calls())) == ("merged", tip, 1)
    assert branches(notes) == ["main"]


def test_the_bases_own_line_stays_intact(machine, notes):
    line = machine()
    reviewed(line, notes, "one", "two")
    landed = [approved(line, "one").commit, commit_files(notes, {"later.txt": "Meanwhile.\n"})]
    landed.append(approved(line, "two").commit)
    assert git(notes, "rev-list", "--first-parent", "--reverse", "main").split()[1:] == landed
    assert git(notes, "rev-list", "--merges", "main") == ""


def test_a_base_that_never_rests_ends_in_review(machine, notes, monkeypatch):
    monkeypatch.setattr(catching_up, "MAX_BASE_MOVES", 1)
    line = machine(merge="auto")
    line.add("one", notes, noted("one"))
    for number in range(2):
        line.drive("one", until=Stage.MERGE)
        commit_files(notes, {"busy.txt": f"{number}\n"})
        line.step("one")
    assert line.standing("one") == ("final_review", "base_too_busy")
    assert approved(line, "one").state == "merged"


@pytest.mark.parametrize("why", ["the same line elsewhere", "another reordering"])
def test_a_commit_that_only_looks_like_the_items_is_not_taken_for_it(machine, writer, notes, why):
    text = "a\nb\n1\n2\n3\n4\n5\n6\nc\nd\n"
    edits = {"the same line elsewhere": "{0}\nnew\n{1}", "another reordering": "{1}\n{0}"}
    own, theirs = (("\n".join(pair), edits[why].format(*pair)) for pair in ("ab", "cd"))
    commit_files(notes, {"list": text})
    writer.rescript(coder=[Turn(write={"list": text.replace(*own)})])
    line = machine()
    line.add("one", notes, {"text": "It is there", "check": "test -s list"})
    line.drive("one")
    commit_files(notes, {"list": text.replace(*theirs)})
    assert approved(line, "one").state == "merged"
    assert git(notes, "show", "main:list") == text.replace(*own).replace(*theirs).strip()


def test_another_branch_does_not_excuse_a_push_of_dropped_commits(machine, notes):
    with_customers(notes)
    line = machine()
    shown = reviewed(line, notes, "one").branch
    line.add("two", notes, noted("two"))
    line.drive("two", until=Stage.VERIFY)
    in_a_clone(notes, "reset -q --hard HEAD~2")
    line.fleet.cancel("two")
    stopped_work.publish_pending(line.runtime)
    assert branches(notes) == [shown, "main"]


def test_a_branch_that_was_reset_to_the_base_after_a_squash_is_no_new_work(machine, writer, notes):
    line = machine()
    branch = reviewed(line, notes, "one").branch
    squashed = squash_merge(notes, branch)
    git(notes, "branch", "-f", branch, commit_files(notes, {"later.txt": "Meanwhile.\n"}))
    item = approved(line, "one")
    assert (item.state, item.commit, len(writer.calls())) == ("merged", squashed, 1)
