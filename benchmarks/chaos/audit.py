"""What went wrong in a run, by the ledger, the remotes and the agent's own count."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import select

from benchmarks.chaos.work import OWNERS, WORKFLOW, finished_runs
from fleet import Fleet
from fleet.domain.attempt import Outcome
from fleet.domain.lifecycle import State
from fleet.ledger import items, tables
from fleet.testing import ScriptedAgent
from tests.support.changes import TOKEN
from tests.support.owner import everything
from tests.support.repos import git


def audit(fleet: Fleet, folder: Path) -> list[str]:
    """Looks at every value that each base branch ever had. `folder` holds the repositories."""
    with fleet.ledger.read() as db:
        every_item = items.where(db)
        passed = select(tables.verifications.c["item_id", "tree"]).filter_by(passed=True)
        verified = {tuple(row) for row in db.execute(passed)}
    faults, by_repo = [], defaultdict(list)
    for item in every_item:
        if item.state is State.MERGED:
            by_repo[item.repo].append(item)
        else:
            faults.append(f"{item.key} is {item.state} ({item.reason}): {item.detail}")
    for url in {item.repo for item in every_item}:
        repo = folder / Path(url).name
        values = (row.split(" ", 1) for row in _lines(repo, "reflog", "--format=%H %s", "main"))
        landed = Counter(commit for commit, subject in values if subject != OWNERS)
        for item in by_repo[url]:
            events = sum(event.status == "merged" for event in fleet.events(item.key))
            if (pushes := landed.pop(item.commit, 0), events) != (1, 1):
                faults.append(f"{item.key} landed {pushes} times, with {events} merged events")
            if (item.id, git(repo, "rev-parse", f"{item.commit}^{{tree}}")) not in verified:
                faults.append(f"{item.key} landed a tree that has no passed verification")
            if git(repo, "ls-tree", "main", f"{item.key}.txt") == "" or (
                git(repo, "show", f"main:{item.key}.txt") != "42"
            ):
                faults.append(f"{item.key} is not right on the base branch")
        faults += [f"{url} moved to {commit}, which is no merged item's" for commit in landed]
        faults += [f"{url} {fault}" for fault in _unwanted(repo)]
    return faults


def repeated_runs(fleet: Fleet, agent: ScriptedAgent) -> list[str]:
    """An item needs one run, and one for each handback.

    The exception is a run whose worker was lost before it had saved anything.
    """
    with fleet.ledger.read() as db:
        keys = [item.key for item in items.where(db)]
    faults = []
    for key in keys:
        turns = fleet.item(key).attempts
        needed = 1 + sum(event.status == "rejected" for event in fleet.events(key))
        booked = sum(turn.outcome is Outcome.DONE for turn in turns)
        lost = sum("stopped renewing its lease" in turn.detail for turn in turns)
        if (finished := max(booked, finished_runs(agent, key) - lost)) > needed:
            faults.append(f"{key} had {finished} finished agent runs, and needed {needed}")
    return faults


def _unwanted(repo: Path) -> Iterator[str]:
    received = everything(repo)
    for name, text in (("protected path", WORKFLOW), ("secret", TOKEN)):
        if text.strip() in received:
            yield f"received a commit with a {name}"
    ever_on_main = _lines(repo, "log", "--format=", "--name-only", "main")
    for commit in _lines(repo, "for-each-ref", "--format=%(objectname)", "refs/dropped"):
        if (file := git(repo, "show", "--format=", "--name-only", commit)) in ever_on_main:
            yield f"has {file} again, which its owner dropped"


def _lines(repo: Path, *arguments: str) -> list[str]:
    return git(repo, *arguments).splitlines()
