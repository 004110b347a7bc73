"""Records what a release stores, and what it makes public. README.md says how to run it.

This program runs on the release's own code and test helpers, not on today's.
"""

import json
import multiprocessing
import re
import runpy
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fleet import Brief
from fleet.cfactory.proposal import Proposal
from fleet.domain.lifecycle import Stage, State
from fleet.engine.submission import submit
from fleet.ledger import documents
from fleet.testing import ScriptedAgent, Turn
from tests.support.counter import BASE, criterion, feature
from tests.support.repos import git, make_repo
from tests.support.servers import Postgres, eventually
from tests.support.stages import Stages

SIGNING_KEY = "made-up-key-of-the-release-test"
ACCEPTANCE = {
    "criterion": "AC-2",
    "behaviour": "new",
    "input": "review.ANSWER",
    "expected": "an even number",
    "command": 'python -c "import review; assert review.ANSWER % 2 == 0"',
}
SCRIPTS = {
    "review": {"tester": [Turn(outbox={"acceptance.json": {"tests": [ACCEPTANCE]}})]},
    "asked": {"coder": [Turn(say="Which number?", exit=65)]},
    "looping": {"coder": [Turn(write=feature(1))], "fixer": [Turn(write=feature(2))]},
    "repairing": {"coder": [Turn(write=feature(1))]},
    "building": {"coder": [Turn(write={"building.py": "ANSWER = 42\n"}, exit=3), Turn(hang=True)]},
}


def crash(job):
    raise RuntimeError("a fault of the fleet's own")


def fill(root, database_url):
    """Drive one item to each state, and return the line."""
    repo = make_repo(root / "kit.git", BASE)
    (root / "home").mkdir()
    (root / "home/signing.key").write_text(SIGNING_KEY)
    agent = ScriptedAgent(root / "agent", coder=[Turn(write=feature())], by_key=SCRIPTS)
    line = Stages(root / "home", agent, database_url=database_url, limits={"no_worker_s": 0.1})

    def start(key, *more, until=None, **fields):
        line.add(key, repo, criterion(key), *more, **fields)
        line.drive(key, until=until)

    start("merged")
    line.fleet.approve("merged")
    line.drive("merged")
    with line.ledger.write() as db:  # Only a forge makes the release store this document.
        documents.keep(db, line["merged"].id, Proposal(commit=line["merged"].commit, shown_at=1))

    start("blocked", until=Stage.MERGE)
    start("skipped", after=["blocked"])
    for _ in range(2):
        line.sweep()
        time.sleep(0.2)

    start("review", "The answer is even")
    start("asked")
    start("looping")
    start("failed", until=Stage.VERIFY)
    while line["failed"].state is not State.FAILED:
        line.work("failed", crash)
    start("cancelled", until=Stage.BUILD)
    line.fleet.cancel("cancelled")
    start("repairing", until=Stage.REPAIR)
    line.work("repairing", crash)
    submit(line.runtime, [Brief(key="queued", title="A new project", text="Do it.")])

    start("building", until=Stage.BUILD)
    start("waiting", after=["building"])
    worker = multiprocessing.get_context("fork").Process(target=line.step, args=["building"])
    worker.start()
    eventually(lambda: sum(call.key == "building" for call in agent.calls()) == 2)
    worker.kill()
    worker.join()
    return line


def record(folder, database_url, dump):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        line = fill(root, database_url)
        shown = line.fleet.status().model_dump(mode="json")["items"]
        texts = {
            "ledger.sql": dump(root),
            "remote.fast-export": git(root / "kit.git", "fast-export", "--all") + "\n",
            "status.jsonl": "".join(json.dumps(item) + "\n" for item in shown),
        }
    for file, text in texts.items():
        for path, mark in ((root, "@ROOT@"), (sys.prefix, "@PYTHON@"), (Path.cwd(), "@FLEET@")):
            text = text.replace(str(path), mark)
        (folder / file).write_text(text, encoding="utf-8")


def dump_sqlite(root):
    return "\n".join(sqlite3.connect(root / "home/ledger.db").iterdump()) + "\n"


def dump_postgresql(server, url):
    argv = [server.programs / "pg_dump", "--inserts", "--no-owner", url]
    noise = r"(?m)^(--.*|\\(un)?restrict .*|SET transaction_timeout .*|)\n(?=[-\\\nA-Z]|\Z)"
    return re.sub(noise, "", subprocess.check_output(argv, text=True))


def main(target):
    names = runpy.run_path(str(Path(__file__).with_name("public_names.py")))
    target.mkdir(parents=True, exist_ok=True)
    (target / "public-names.txt").write_text("\n".join(sorted(names["names"]())) + "\n")
    calls = (f"{name}({text})\n" for name, text in sorted(names["signatures"]().items()))
    (target / "signatures.txt").write_text("".join(calls))
    record(target / "sqlite", None, dump_sqlite)
    with Postgres() as server:
        url = server.new_database()
        record(target / "postgresql", url, lambda _: dump_postgresql(server, url))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
