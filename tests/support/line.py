"""The engine on a real ledger and broker, with the test in the workers' place."""

from queue import Empty
from typing import ClassVar

from sqlalchemy import update

from fleet import Fleet
from fleet.domain.brief import Brief
from fleet.domain.lifecycle import QUEUES, Stage, State
from fleet.domain.verification import Verdict, Verification
from fleet.engine.broker import ALL_QUEUES
from fleet.engine.execution import execute
from fleet.engine.job import StageResult
from fleet.engine.submission import submit
from fleet.engine.sweep import sweep
from fleet.ledger import documents, items, presence, tables
from fleet.settings import Settings


def verdict(outcome="pass", tree="tree"):
    block = Verification(
        target_level="VAL-1", achieved_level="VAL-1", levels=(), claim="Ran.", traceability=()
    )
    return Verdict(verdict=outcome, commit="commit", tree=tree, verification=block)


def succeed(job):
    """A stage that does nothing but its ledger writes."""
    item = job.item
    if item.stage is Stage.MERGE:
        return StageResult(State.MERGED)
    if item.stage is not Stage.VERIFY:
        return job.passed()
    return job.passed(
        changes={"commit": "commit"},
        writes=lambda db: items.amend(db, item, **documents.add_verdict(db, item.id, verdict())),
    )


class Line:
    gates: ClassVar = {}

    def __init__(self, home, **settings):
        settings.setdefault("gates", self.gates)
        self.fleet = Fleet(Settings.model_validate({"home": home, **settings}))
        self.runtime, self.ledger = self.fleet.runtime, self.fleet.ledger

    def submit(self, *keys, **fields):
        """A key may be `name<other,another`, for a brief that comes after others."""
        briefs = [
            Brief(key=name, text="Do it.", after=tuple(filter(None, after.split(","))), **fields)
            for name, _, after in (key.partition("<") for key in keys)
        ]
        return submit(self.runtime, briefs)

    def __getitem__(self, key):
        return self.fleet.find(key)

    def standing(self, key):
        return self[key].state, self[key].reason

    def work(self, key, work=succeed):
        item = self[key]
        return execute(self.runtime, item.stage, item.id, "worker", work)

    def advance(self, key, until=None):
        while self[key].stage != until and self.work(key):
            pass

    def claim(self, key, holder="worker"):
        item = self[key]
        with self.ledger.write() as db:
            return items.claim(db, item.id, item.stage, holder, 20, 1000)

    def age(self, key, **seconds):
        """Make the named times of the item that much older."""
        earlier = {name: tables.items.c[name] - by for name, by in seconds.items()}
        with self.ledger.write() as db:
            db.execute(update(tables.items).filter_by(id=self[key].id).values(earlier))

    def staff(self, *factories, concurrency=1):
        with self.ledger.write() as db:
            for factory in factories or QUEUES:
                presence.report(db, factory, QUEUES[factory], concurrency)

    def sweep(self):
        sweep(self.runtime)

    def depth(self, stage=Stage.PLAN):
        return self.runtime.broker.depths()[stage.queue]

    def drain(self):
        """Take every message out of the broker, and return them."""
        found = []
        with self.runtime.broker.app.connection_for_read() as connection:
            for name in ALL_QUEUES:
                queue = connection.SimpleQueue(
                    self.runtime.broker.app.amqp.queues[name], no_ack=True
                )
                try:
                    while True:
                        found.append(queue.get_nowait())
                except Empty:
                    queue.close()
        return found
