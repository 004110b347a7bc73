"""Drives the real stages against a forge."""

import yaml
from sqlalchemy import update

from fleet import Brief
from fleet.cfactory.notifier import Notifier
from fleet.cfactory.proposal import Proposal
from fleet.domain.lifecycle import State
from fleet.engine.submission import submit
from fleet.ledger import documents, tables
from tests.support.plain_counter import criterion
from tests.support.servers import eventually
from tests.support.stages import Stages


def issue_body(*more, name="answer"):
    """As a browser sends it, with CRLF."""
    front_matter = yaml.safe_dump({"criteria": [criterion(name), *more]})
    return f"---\n{front_matter}---\nAdd the answer.\n".replace("\n", "\r\n")


ANSWER = {"answer.txt": "42\n"}
QUICK_ISSUE = """---
criteria: [{text: It holds 42, check: grep -q 42 answer.txt}]
commands: {install: ":", test: ":"}
---
Add it."""
"""`ANSWER` meets it, with nothing to install."""


class ForgeLine(Stages):
    def __init__(self, home, forge, *agents, limits=(), **settings):
        limits = {"forge_grace_s": 0.001, **dict(limits)}
        super().__init__(home, *agents, forges=[forge.settings], limits=limits, **settings)

    def take(self, url):
        """Submit the issue, and return its key."""
        brief = Brief.load(url, self.fleet.settings)
        submit(self.runtime, [brief])
        return brief.correlation_key

    def look(self, key):
        """Let the item's wait be over, and go on."""
        if self[key].state is State.WAITING:
            self.age(key, due_at=100_000)
            self.sweep()
        return self.drive(key)

    def finish(self, key):
        return eventually(lambda: not (item := self.look(key)).active and item, interval=0.5)

    def end_grace(self, key):
        """As if the forge had had all the time to start its checks."""
        item = self[key]
        with self.ledger.write() as db:
            proposal = documents.find(db, item.id, Proposal)
            documents.keep(db, item.id, proposal.model_copy(update={"shown_at": 0}))

    def send_messages(self):
        with self.ledger.write() as db:
            waiting = update(tables.outgoing).where(tables.outgoing.c.due_at.is_not(None))
            db.execute(waiting.values(due_at=0))
        notifier = Notifier(self.runtime)
        for channel in notifier.forges:
            notifier.deliver(channel)
