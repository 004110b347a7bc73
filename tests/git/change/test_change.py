import tracemalloc

import pytest

from fleet.domain.failure import Interrupted
from fleet.git.change.model import Change, Policy
from fleet.git.change.protected import push_refusals
from fleet.git.checkout import Checkout
from fleet.tfactory.base_rules import without_new_suppressions
from fleet.tfactory.gates.diff import diff_gates
from tests.support.changes import TOKEN
from tests.support.repos import commit_files, git, make_executor, make_repo

WORKFLOW = ".github/workflows/ci.yml"


def change_of(tmp_path, base, *commits):
    repo = make_repo(tmp_path / "repo.git", base)
    start = git(repo, "rev-parse", "main")
    for files in commits:
        commit_files(repo, files)
    return change_between(tmp_path, repo, start)


def change_between(tmp_path, repo, base):
    executor = make_executor(tmp_path)
    checkout = Checkout.clone(executor, repo, "main")
    return Change(checkout, base, checkout.head, Policy(executor.settings.gates))


def signatures(findings):
    return [finding.signature.removeprefix("static:") for finding in findings]


def test_the_number_of_git_processes_does_not_grow_with_the_files(tmp_path, monkeypatch):
    processes = []
    for count in (2, 300):
        folder = tmp_path / str(count)
        base = {f"m{n}.py": f"a = {n}\n" for n in range(count)}
        change = change_of(folder, base, {path: f"{text}b = 1\n" for path, text in base.items()})
        with monkeypatch.context() as patch:
            patch.setenv("FLEET_TIMINGS", str(folder / "timings"))
            assert diff_gates(change).findings == ()
            assert all(edit.changes_source for edit in change.edits)
            assert {edit.added_lines for edit in change.edits} == {frozenset({2})}
            assert without_new_suppressions(change, "lint") == ({}, [])
            assert push_refusals(change) == []
        processes.append(len((folder / "timings").read_text().splitlines()))
    assert processes[0] == processes[1] < 15


def test_added_lines_are_those_that_are_new_in_more_than_their_indentation(tmp_path):
    long = "".join(f"line {n}\n" for n in range(20))
    files = {
        "indented.py": ("a()\nb()\n", "if x:\n    a()\n    b()\n", {1}),
        "inner space.py": ('a()\n" ".join(x)\n', 'a()\n"".join(x)\n', {2}),
        "crlf.py": ("a()\nb()\n", "a()\r\nc()\r\nb()\r\n", {2}),
        "shorter.py": ("a()\nb()\nc()", "a()\nc()\n", set()),
        "nul.js": ("a()\n", "a()\n//\0\nb()\n", {2, 3}),
        "looks like a patch": ("a\n", "a\n@@ -1 +1,9 @@\nindex 1..2\n", {2, 3}),
    }
    base = {path: texts[0] for path, texts in files.items()} | {"old.txt": long}
    edits = {path: texts[1] for path, texts in files.items()}
    edits |= {"old.txt": None, 'é"\n.txt': f"top\n{long}", "new.py": "x\ny\n"}
    found = {edit.path: edit.added_lines for edit in change_of(tmp_path, base, edits).edits}
    expected = {path: texts[2] for path, texts in files.items()}
    assert found == expected | {'é"\n.txt': {1}, "new.py": {1, 2}}


def test_a_large_file_is_searched_to_its_end_and_never_held_whole(tmp_path):
    size = 60 * 2**20
    change = change_of(tmp_path, {}, {"big.bin": b"\0" * size + f"\n{TOKEN}".encode()})
    tracemalloc.start()
    (finding,) = push_refusals(change)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert finding.observed == "line 2 of big.bin holds a credential (GitHub token)"
    assert peak < size / 2


def test_a_cancel_interrupts_the_gates(tmp_path):
    change = change_of(tmp_path, {}, {"a.py": "a = 1\n"})
    change.checkout.executor.watch.cancelled = True
    with pytest.raises(Interrupted):
        diff_gates(change)


def test_a_push_is_refused_for_what_a_later_commit_undid(tmp_path):
    planted = {WORKFLOW: "on: push\n", "a.txt": TOKEN}
    change = change_of(tmp_path, {}, planted, {WORKFLOW: None, "a.txt": "clean"})
    expected = [f"protected_path:{WORKFLOW}", "secret_in_diff:history"]
    assert signatures(push_refusals(change)) == expected


def test_commits_that_the_remote_has_already_are_not_judged_again(tmp_path):
    change = change_of(tmp_path, {}, {WORKFLOW: "on: push\n", "a.txt": TOKEN}, {"b.txt": "work"})
    assert len(push_refusals(change)) == 2
    assert push_refusals(change, [git(change.checkout.repository.url, "rev-parse", "main~")]) == []


@pytest.mark.parametrize(("strategy", "refused"), [("ort", False), ("ours", True)])
def test_a_merge_may_bring_the_bases_protected_change_but_not_drop_it(tmp_path, strategy, refused):
    repo = make_repo(tmp_path / "repo.git", {WORKFLOW: "old\n"})
    moved = commit_files(repo, {WORKFLOW: "new\n"}, branch="moved")
    commit_files(repo, {"a.txt": "work\n"})
    git(tmp_path, "clone", "-q", repo, "clone")
    git(tmp_path / "clone", "merge", "-s", strategy, "-m", "Merge", moved)
    git(tmp_path / "clone", "push", "-q")
    found = signatures(push_refusals(change_between(tmp_path, repo, moved)))
    assert found == [f"protected_path:{WORKFLOW}"] * refused
