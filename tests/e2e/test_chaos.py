"""A short run of the chaos benchmark, and its audit's refusals."""

import random
import subprocess
import sys

import pytest

from benchmarks import chaos
from fleet.domain.lifecycle import Stage
from fleet.ledger import items
from tests.conftest import ROOT
from tests.support.line import Line
from tests.support.repos import commit_files


@pytest.mark.peer
def test_every_brief_merges_once_while_everything_is_killed_and_frozen():
    argv = [sys.executable, "-m", "benchmarks.chaos", "--briefs", "12", "--every-s", "4"]
    done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]
    assert "merged 12" in done.stdout and "No process is left" in done.stdout
    assert "killed" in done.stdout and "frozen" in done.stdout


def test_the_audit_names_what_is_unmerged_unverified_wrong_or_nobodys(tmp_path):
    [brief], _ = chaos.make_work(tmp_path, 1, random.Random(1))
    line = Line(tmp_path / "home")
    line.submit("wrong", "unmerged", repo=brief.repo)
    line.advance("wrong", until=Stage.MERGE)
    with line.ledger.write() as db:
        landed = commit_files(brief.repo, {"wrong.txt": "41\n"})
        items.annotate(db, line["wrong"], commit=landed)
    line.work("wrong")
    stray = commit_files(brief.repo, {"stray.txt": ""})
    assert chaos.audit(line.fleet) == [
        "unmerged is queued (None): None",
        "wrong landed a tree that has no passed verification",
        "wrong is not right on the base branch",
        f"{brief.repo} moved to {stray}, which is no merged item's",
    ]
