"""Runs many briefs on Redis and PostgreSQL while every process is killed or frozen at random.

Run `python -m benchmarks.chaos`. The stages are real and the agent is scripted. The seed fixes the
order, victims and lengths of the faults; what each one interrupts depends on the machine.
"""

import argparse
import contextlib
import ctypes
import multiprocessing
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path

import psutil
from sqlalchemy import select

from fleet import Brief, Fleet
from fleet.domain.lifecycle import ACTIVE, QUEUES, State
from fleet.ledger import items, tables
from fleet.ledger.database import LedgerUnavailable
from fleet.settings import Settings
from fleet.testing import ScriptedAgent, Turn
from tests.support.repos import git, make_repo
from tests.support.servers import Postgres, Redis

LIMITS = {"lease_s": 8, "sweep_s": 1, "stall_s": 120}
VICTIMS = (*QUEUES, "beat", "redis", "postgres")
BRIEFS_A_REPOSITORY = 3
WRONG_AT_FIRST = 0.1
FREEZE_S, DOWN_S = (2, 12), (0.5, 4)
NO_PROGRESS_S = 240
_SET_CHILD_SUBREAPER = 36


class Mischief(threading.Thread):
    """Deals out shuffled rounds of every fault. A fault may begin while others last."""

    def __init__(self, chance: random.Random, every_s: float, fleet: Fleet, servers: dict) -> None:
        super().__init__()
        self.chance, self.every_s, self.fleet, self.servers = chance, every_s, fleet, servers
        self.done: Counter[str] = Counter()
        self.over = threading.Event()
        self._lasting: dict[str, threading.Thread] = {}

    def run(self) -> None:
        faults = [(harm, victim) for harm in (self.kill, self.freeze) for victim in VICTIMS]
        while not self.over.is_set():
            for harm, victim in self.chance.sample(faults, len(faults)):
                pause_s = self.chance.uniform(0.5, 1.5) * self.every_s
                length_s = self.chance.uniform(*(DOWN_S if harm == self.kill else FREEZE_S))
                if self.over.wait(pause_s):
                    break
                if victim in self._lasting:
                    self._lasting[victim].join()
                self._lasting[victim] = threading.Thread(target=harm, args=(victim, length_s))
                self._lasting[victim].start()
        for fault in self._lasting.values():
            fault.join()

    def kill(self, victim: str, down_s: float) -> None:
        """The fleet's supervisor restarts its own processes, and must see to their children."""
        family = self._family(victim)
        server = self.servers.get(victim)
        for process in family if server else family[:1]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.done[f"{victim} killed"] += bool(family)
        if server:
            server.process.wait()
            psutil.wait_procs(family[1:])
        self.over.wait(down_s)
        if server:
            server.start()

    def freeze(self, victim: str, length_s: float) -> None:
        family = self._family(victim)
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()
        self.done[f"{victim} frozen"] += bool(family)
        self.over.wait(length_s)
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()

    def _family(self, victim: str) -> list[psutil.Process]:
        """The victim, which is a child of this process, and then its own children."""
        server = self.servers.get(victim)
        pid = server.process.pid if server else self.fleet.supervisor.pids.get(victim)
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in psutil.Process().children():
                if child.pid == pid:
                    return [child, *child.children()]
        return []


def make_work(folder: Path, count: int, chance: random.Random) -> tuple[list[Brief], dict]:
    """Briefs that each ask for one file, and the agent, which gets some wrong at first."""
    briefs = []
    for number in range(count):
        key, repo = f"part-{number}", folder / f"repo-{number // BRIEFS_A_REPOSITORY}.git"
        if not repo.exists():
            make_repo(repo, {"question.txt": "6 * 7\n"})
            git(repo, "config", "core.logAllRefUpdates", "true")
        criterion = {"text": f"{key}.txt holds 42", "check": f"grep -qx 42 {key}.txt"}
        briefs.append(Brief(key=key, title=key, repo=str(repo), criteria=[criterion]))
    right, wrong = (Turn(write={"@KEY@.txt": f"{answer}\n"}) for answer in (42, 41))
    careless = chance.sample(briefs, round(count * WRONG_AT_FIRST))
    by_key = {brief.key: {"coder": [wrong]} for brief in careless}
    agent = ScriptedAgent(folder / "agent", by_key=by_key, coder=[right], fixer=[right])
    return briefs, agent.provider


def see_through(fleet: Fleet, count: int) -> None:
    """Return when nothing is under way, or when no stage has been completed for too long."""
    last, moved_at, told_at = None, time.monotonic(), time.monotonic()
    while time.monotonic() - moved_at < NO_PROGRESS_S:
        time.sleep(1)
        with contextlib.suppress(LedgerUnavailable), fleet.ledger.read() as db:
            stages = {item.key: item.stage for item in items.in_states(db, ACTIVE)}
            if not stages:
                return
            if stages != last:
                last, moved_at = stages, time.monotonic()
            if time.monotonic() - told_at > 20:
                told_at = time.monotonic()
                at = tally(Counter(stages.values()))
                print(f"{count - len(stages)} of {count} ended; {at}", file=sys.stderr)


def audit(fleet: Fleet) -> list[str]:
    """What is wrong, by the ledger and by every value that each base branch ever had."""
    with fleet.ledger.read() as db:
        everything = items.where(db)
        passed = select(tables.verifications.c["item_id", "tree"]).filter_by(passed=True)
        verified = {tuple(row) for row in db.execute(passed)}
    faults, by_repo = [], defaultdict(list)
    for item in everything:
        if item.state is State.MERGED:
            by_repo[item.repo].append(item)
        else:
            faults.append(f"{item.key} is {item.state} ({item.reason}): {item.detail}")
    for repo in {item.repo for item in everything}:
        landed = Counter(git(repo, "reflog", "--format=%H", "main").split())
        for item in by_repo[repo]:
            events = sum(event.status == "merged" for event in fleet.events(item.key))
            if (pushes := landed.pop(item.commit, 0), events) != (1, 1):
                faults.append(f"{item.key} landed {pushes} times, with {events} merged events")
            if (item.id, git(repo, "rev-parse", f"{item.commit}^{{tree}}")) not in verified:
                faults.append(f"{item.key} landed a tree that has no passed verification")
            if git(repo, "ls-tree", "main", f"{item.key}.txt") == "" or (
                git(repo, "show", f"main:{item.key}.txt") != "42"
            ):
                faults.append(f"{item.key} is not right on the base branch")
        faults += [f"{repo} moved to {commit}, which is no merged item's" for commit in landed]
    return faults


def leftovers() -> list[str]:
    """Name and end whatever still runs below this process."""
    _, alive = psutil.wait_procs(psutil.Process().children(recursive=True), timeout=15)
    found = []
    for process in alive:
        with contextlib.suppress(psutil.NoSuchProcess):
            found.append(f"process {process.pid} was left: {' '.join(process.cmdline())[:200]}")
            process.kill()
    return found


def tally(counts: Counter) -> str:
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items())) or "none"


def endure(options: argparse.Namespace) -> None:
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as folder, Redis() as redis, Postgres() as postgres:
        os.environ["TMPDIR"] = folder  # A killed worker cannot remove its own files.
        briefs, provider = make_work(Path(folder), options.briefs, chance)
        settings = {
            "home": Path(folder, "home"),
            "broker_url": redis.url,
            "database_url": postgres.new_database(),
            "merge": "auto",
            "limits": LIMITS,
            "providers": [provider],
        }
        began = time.monotonic()
        with Fleet.local(Settings.model_validate(settings)) as fleet:
            fleet.submit(*briefs)
            servers = {"redis": redis, "postgres": postgres}
            mischief = Mischief(chance, options.every_s, fleet, servers)
            mischief.start()
            try:
                see_through(fleet, len(briefs))
            finally:
                mischief.over.set()
                mischief.join()
        seconds, faults = time.monotonic() - began, audit(fleet)
        states = Counter(fleet.find(brief.key).state for brief in briefs)
        events = [event for brief in briefs for event in fleet.events(brief.key)]
        fleet.ledger.close()
    recoveries = Counter(event.reason for event in events if event.status == "recovering")
    print(f"Seed {options.seed}: {len(briefs)} briefs in {seconds:.0f} s: {tally(states)}")
    print(f"Faults ({mischief.done.total()}): {tally(mischief.done)}")
    print(f"Running stages that were recovered: {tally(recoveries)}")
    print(f"Handbacks: {sum(event.status == 'rejected' for event in events)}")
    print(*faults or ["Each merged once, with a verified tree."], sep="\n")
    sys.exit(int(bool(faults)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--briefs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every-s", type=float, default=6, help="the mean time between faults")
    options = parser.parse_args()
    # This process stands in for init: it adopts the run's orphans, and reaps those that end.
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    run = multiprocessing.get_context("fork").Process(target=endure, args=(options,))
    run.start()
    while (ended := os.wait())[0] != run.pid:
        pass
    left = leftovers()
    print(*left or ["No process is left."], sep="\n")
    return int(bool(ended[1] or left))


if __name__ == "__main__":
    sys.exit(main())
