"""Both Celery variants get one Redis, SQLite and four workers of one process each."""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fleet import Brief, Fleet
from fleet.client.supervisor import Supervisor
from fleet.domain.lifecycle import Stage
from fleet.ledger import waves
from tests.support.servers import Redis, eventually

ITEMS, WARM_UP, ROUNDS = 500, 20, 3


def workers(settings, module):
    celery = [sys.executable, "-m", "celery", "-A", f"benchmarks.throughput.{module}", "worker"]
    quiet = ["--without-gossip", "--without-mingle", "-c", "1"]
    commands = {s: [*celery, *quiet, "-Q", s.queue, "-n", s] for s in Stage.PLAN.remaining}
    return Supervisor(settings, commands)


def rate(run):
    """Items a second, from the first submission to the last item's end."""
    run([f"warm{number}" for number in range(WARM_UP)])
    rates = []
    for turn in range(ROUNDS):
        began = time.monotonic()
        run([f"item{turn}-{number}" for number in range(ITEMS)])
        rates.append(ITEMS / (time.monotonic() - began))
    return statistics.median(rates)


def bare_rate(fleet):
    from benchmarks.throughput import bare, rows

    def run(keys):
        goal = rows.finished() + len(keys)
        bare.submit(keys)
        eventually(lambda: rows.finished() >= goal, 300, 0.05)

    with workers(fleet.settings, "bare"):
        return rate(run)


def engine_rate(fleet):
    def reported(wave):
        with fleet.ledger.read() as db:
            return waves.report(db, wave)

    def run(keys):
        wave = fleet.submit(*(Brief(key=key, text="Do nothing.") for key in keys)).wave_id
        assert len(eventually(lambda: reported(wave), 300, 0.05)["completed"]) == len(keys)

    with workers(fleet.settings, "engine") as fleet.supervisor:
        return rate(run)


def main():
    with tempfile.TemporaryDirectory() as home, Redis() as redis:
        root = os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])
        os.environ.update(FLEET_HOME=home, FLEET_BROKER_URL=redis.url, PYTHONPATH=root)
        fleet = Fleet()
        bare = bare_rate(fleet)
        print(f"bare chain: {bare:.0f} items/s")
        engine = engine_rate(fleet)
        print(f"engine: {engine:.0f} items/s, {engine / bare:.2f} times (target: at least 0.5)")
        if importlib.util.find_spec("dbos") is None:
            print("DBOS: not run; `pip install dbos` adds it")
            return
        with tempfile.TemporaryDirectory() as other:
            argv = [sys.executable, "-m", "benchmarks.throughput.durable", str(ITEMS)]
            printed = subprocess.check_output(argv, env=os.environ | {"FLEET_HOME": other})
        durable = float(printed.split()[-1])
        print(f"DBOS: {durable:.0f} items/s, {durable / bare:.2f} times")


main()
