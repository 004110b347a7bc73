"""A short run of the chaos benchmark, and its audit's refusals."""

import random
import subprocess
import sys

import pytest

from benchmarks.chaos import work
from benchmarks.chaos.audit import audit, repeated_runs
from fleet.domain.lifecycle import Stage
from fleet.ledger import items
from tests.conftest import ROOT
from tests.support.line import Line
from tests.support.repos import commit_files, git


@pytest.mark.peer
def test_every_brief_merges_once_while_everything_is_killed_and_frozen():
    argv = [sys.executable, "-m", "benchmarks.chaos", "--briefs", "9", "--every-s", "4"]
    done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]
    assert "merged 9" in done.stdout and "No process is left" in done.stdout
    assert "killed" in done.stdout and "frozen" in done.stdout
    assert all(fault in done.stdout for fault in ("git killed", "disk filled", "base rewritten"))


def test_the_audit_names_what_is_unmerged_unverified_wrong_or_nobodys(tmp_path):
    [brief], _ = work.make_work(tmp_path, str(tmp_path), 1, random.Random(1))
    line = Line(tmp_path / "home")
    line.submit("wrong", "unmerged", repo=brief.repo)
    line.advance("wrong", until=Stage.MERGE)
    with line.ledger.write() as db:
        landed = commit_files(brief.repo, {"wrong.txt": "41\n"})
        items.annotate(db, line["wrong"], commit=landed)
    line.work("wrong")
    stray = commit_files(brief.repo, {"stray.txt": ""})
    assert audit(line.fleet, tmp_path) == [
        "unmerged is queued (None): None",
        "wrong landed a tree that has no passed verification",
        "wrong is not right on the base branch",
        f"{brief.repo} moved to {stray}, which is no merged item's",
    ]


@pytest.mark.parametrize("kind", work.UNGATED)
def test_the_audit_finds_an_ungated_commit_on_a_branch_that_is_gone(tmp_path, kind):
    [brief], _ = work.make_work(tmp_path, str(tmp_path), 1, random.Random(1))
    line = Line(tmp_path / "home")
    line.submit("a", repo=brief.repo)
    commit_files(brief.repo, work.UNGATED[kind], branch="fleet/a")
    git(brief.repo, "branch", "-D", "fleet/a")
    assert audit(line.fleet, tmp_path)[1:] == [f"{brief.repo} received a commit with a {kind}"]


def test_the_audit_finds_a_dropped_file_that_came_back_and_a_repeated_run(tmp_path):
    [brief], agent = work.make_work(tmp_path, str(tmp_path), 1, random.Random(1))
    line = Line(tmp_path / "home")
    line.submit("a", repo=brief.repo)
    dropped = git(brief.repo, "show", "--format=", "--name-only", "main")
    assert work.move_base(brief.repo) == "rewritten"
    assert audit(line.fleet, tmp_path)[1:] == []
    commit_files(brief.repo, {dropped: "Ann\n"})
    assert f"has {dropped} again" in audit(line.fleet, tmp_path)[-1]
    (agent.folder / "finished-a").write_text("xx")
    assert repeated_runs(line.fleet, agent) == ["a had 2 finished agent runs, and needed 1"]
