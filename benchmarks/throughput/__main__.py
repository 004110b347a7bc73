"""Both Celery variants get one Redis, SQLite and four workers of one process each.

Usage: python -m benchmarks.throughput [ITEMS ROUNDS]
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from fleet import Brief, Fleet
from fleet.client.supervisor import Supervisor
from fleet.domain.lifecycle import Stage
from fleet.ledger import waves
from tests.support.servers import Redis, eventually

ITEMS, ROUNDS = map(int, sys.argv[1:] or (500, 7))
WARM_UP = 20


def workers(settings, module):
    celery = [sys.executable, "-m", "celery", "-A", f"benchmarks.throughput.{module}", "worker"]
    quiet = ["--without-gossip", "--without-mingle", "-c", "1"]
    commands = {s: [*celery, *quiet, "-Q", s.queue, "-n", s] for s in Stage.PLAN.remaining}
    return Supervisor(settings, commands)


def rate(run, prefix, count=ITEMS):
    """Items a second, from the first submission to the last item's end."""
    began = time.monotonic()
    run([f"{prefix}-{number}" for number in range(count)])
    return count / (time.monotonic() - began)


def run_bare(keys):
    from benchmarks.throughput import bare, rows

    goal = rows.finished() + len(keys)
    bare.submit(keys)
    eventually(lambda: rows.finished() >= goal, 60, 0.05)


def run_engine(fleet, keys):
    def reported():
        with fleet.ledger.read() as db:
            return waves.report(db, wave)

    wave = fleet.submit(*(Brief(key=key, text="Do nothing.") for key in keys)).wave_id
    assert len(eventually(reported, 60, 0.05)["completed"]) == len(keys)


def rates_in_turn(fleet):
    """The bare chain's and the engine's, round by round, so that both meet the same machine."""
    runs = (run_bare, partial(run_engine, fleet))
    with workers(fleet.settings, "bare"), workers(fleet.settings, "engine") as fleet.supervisor:
        for run in runs:
            rate(run, "warm", WARM_UP)
        return [[rate(run, f"round{turn}") for run in runs] for turn in range(ROUNDS)]


def main():
    with tempfile.TemporaryDirectory() as home, Redis() as redis:
        root = os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])
        os.environ.update(FLEET_HOME=home, FLEET_BROKER_URL=redis.url, PYTHONPATH=root)
        rounds = rates_in_turn(Fleet())
        bare, engine = map(statistics.median, zip(*rounds, strict=True))
        ratios = [ours / theirs for theirs, ours in rounds]
        print(f"bare chain: {bare:.0f} items/s")
        print(
            f"engine: {engine:.0f} items/s, {statistics.median(ratios):.2f} times "
            f"({min(ratios):.2f} to {max(ratios):.2f})"
        )
        if importlib.util.find_spec("dbos") is None:
            print("DBOS: not run; `pip install dbos` adds it")
            return
        with tempfile.TemporaryDirectory() as other:
            argv = [sys.executable, "-m", "benchmarks.throughput.durable", str(ITEMS)]
            printed = subprocess.check_output(argv, env=os.environ | {"FLEET_HOME": other})
        durable = float(printed.split()[-1])
        print(f"DBOS: {durable:.0f} items/s, {durable / bare:.2f} times")


main()
