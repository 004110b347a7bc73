"""The real stages on the real engine, run in the test's own process in an order that it picks."""

import importlib

from fleet import Brief
from fleet.domain.lifecycle import CLAIMABLE
from fleet.engine.submission import submit
from tests.support.line import Line


class Stages(Line):
    def __init__(self, home, *agents, **settings):
        super().__init__(home, providers=[agent.provider for agent in agents], **settings)

    def add(self, key, repo, *criteria, **fields):
        submit(self.runtime, [Brief(key=key, title=key, repo=repo, criteria=criteria, **fields)])

    def step(self, key):
        stage = importlib.import_module(f"fleet.{self[key].stage.factory}.stage")
        self.work(key, stage.run)

    def drive(self, key, until=None):
        """Run stages until the item stops, waits, or is queued for the stage `until`."""
        while self[key].state in CLAIMABLE and self[key].stage != until:
            self.step(key)
        return self.fleet.item(key)

    def verifications(self, key):
        return sum(event.phase == "verify" for event in self.fleet.events(key))
