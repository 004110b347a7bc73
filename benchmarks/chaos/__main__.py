"""Runs many briefs on Redis and PostgreSQL while faults strike at random.

Run `python -m benchmarks.chaos`. The stages are real and the agent is scripted. The seed fixes the
order, victims and lengths of the faults; what each one interrupts depends on the machine.
"""

import argparse
import contextlib
import ctypes
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.chaos.audit import audit, repeated_runs
from benchmarks.chaos.faults import GitServer, Mischief
from benchmarks.chaos.work import make_work
from fleet import Fleet
from fleet.domain.lifecycle import ACTIVE
from fleet.ledger import items
from fleet.ledger.database import LedgerUnavailable
from fleet.settings import Settings
from tests.support.servers import Postgres, Redis

LIMITS = {"lease_s": 8, "sweep_s": 1, "stall_s": 120}
NO_PROGRESS_S = 240
ALL_WELL = (
    "Each merged once, with a verified tree. No remote got an ungated commit, no dropped commit "
    "came back, and no finished agent run was repeated."
)
DISK_BYTES = 256 * 1024**2
_SET_CHILD_SUBREAPER = 36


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
    with (
        tempfile.TemporaryDirectory() as folder,
        Redis() as redis,
        Postgres() as postgres,
        GitServer(Path(folder)) as remote,
    ):
        os.environ["TMPDIR"] = folder  # A killed worker cannot remove its own files.
        briefs, agent = make_work(remote.folder, remote.url, options.briefs, chance)
        settings = {
            "home": options.disk,
            "broker_url": redis.url,
            "database_url": postgres.new_database(),
            "merge": "auto",
            "limits": LIMITS,
            "providers": [agent.provider],
        }
        began = time.monotonic()
        with Fleet.local(Settings.model_validate(settings)) as fleet:
            fleet.submit(*briefs)
            servers = {"redis": redis, "postgres": postgres, "git": remote}
            mischief = Mischief(chance, options.every_s, fleet, servers)
            mischief.start()
            try:
                see_through(fleet, len(briefs))
            finally:
                mischief.over.set()
                mischief.join()
        seconds, faults = time.monotonic() - began, audit(fleet, remote.folder)
        faults += repeated_runs(fleet, agent)
        turns = [turn for brief in briefs for turn in fleet.item(brief.key).attempts]
        states = Counter(fleet.find(brief.key).state for brief in briefs)
        events = [event for brief in briefs for event in fleet.events(brief.key)]
        fleet.ledger.close()
    recoveries = Counter(event.reason for event in events if event.status == "recovering")
    print(f"Seed {options.seed}: {len(briefs)} briefs in {seconds:.0f} s: {tally(states)}")
    print(f"Faults ({mischief.done.total()}): {tally(mischief.done)}")
    print(f"Running stages that were recovered: {tally(recoveries)}")
    print(f"Waits: {tally(Counter(e.reason for e in events if e.status == 'waiting'))}")
    print(f"Agent runs: {tally(Counter(str(turn.outcome) for turn in turns))}")
    print(f"Handbacks: {sum(event.status == 'rejected' for event in events)}")
    print(*faults or [ALL_WELL], sep="\n")
    sys.exit(int(bool(faults)))


def on_a_disk_of_its_own() -> int:
    """Start again with a small tmpfs for the fleet's home, which no other program can see."""
    with tempfile.TemporaryDirectory() as disk:
        mounts = ["--dev-bind", "/", "/", "--size", str(DISK_BYTES), "--tmpfs", disk]
        again = [sys.executable, "-m", __package__, *sys.argv[1:], "--disk", disk]
        return subprocess.call(["bwrap", "--die-with-parent", *mounts, *again])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--briefs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every-s", type=float, default=6, help="the mean time between faults")
    parser.add_argument("--disk", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.disk:
        return on_a_disk_of_its_own()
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
