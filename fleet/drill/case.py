"""One fault's work item, and what the ledger says became of it. Times are Unix seconds."""

import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fleet.domain.brief import Brief, BriefCriterion
from fleet.domain.event import CompletionEvent
from fleet.domain.lifecycle import ACTIVE, State
from fleet.domain.report import ItemResult
from fleet.drill.site import Missed, Site
from fleet.ledger import history, outgoing
from fleet.testing.scripted import Script

ANSWER = {"answer.txt": "42\n"}


class Catch(NamedTuple):
    """When the fault struck, when the fleet saw it, and when the item had ended as it should."""

    struck: float
    detected: float
    recovered: float


@dataclass(frozen=True)
class Fault:
    """`judge` raises Missed unless the fleet did what `promise` says."""

    name: str
    promise: str
    judge: "Callable[[Case], Catch]"
    script: Script
    """What every provider does, unless it has one of its `own`."""
    own: Mapping[str, Script] = field(default_factory=dict)
    inject: "Callable[[Case], None]" = lambda case: case.submit()
    base: Mapping[str, str] = field(default_factory=lambda: {"question.txt": "6 * 7\n"})
    test_command: str | None = None
    good: Mapping[str, str | None] = field(default_factory=lambda: ANSWER)
    """Files that the base branch must hold once the item has merged. None: must not."""

    @property
    def key(self) -> str:
        return self.name.replace(" ", "-")


class Case:
    def __init__(self, site: Site, fault: Fault) -> None:
        self.site, self.fleet, self.fault, self.key = site, site.fleet, fault, fault.key
        self.repo = site.repository(self.key, fault.base)
        self.briefs: list[Brief] = []
        self.struck = self.seen = 0.0
        """When the drill struck, and when it saw an answer that the ledger does not keep."""

    def submit(self, *followers: str) -> None:
        """Submit the fault's brief, and briefs with these keys that come after it."""
        criterion = BriefCriterion(text="The answer is 42", check="grep -qx 42 answer.txt")
        stated = {
            "title": self.fault.name.capitalize(),
            "repo": self.repo,
            "criteria": [criterion],
            "commands": {"test": self.fault.test_command},
        }
        self.briefs = [
            Brief.model_validate(stated | {"key": self.key}),
            *(Brief.model_validate(stated | {"key": k, "after": [self.key]}) for k in followers),
        ]
        self.strike()
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            self.fleet.submit(*self.briefs)

    def strike(self) -> None:
        self.struck = time.time()

    def has_ended(self) -> bool:
        return self.fleet.find(self.key).state not in ACTIVE

    @property
    def item(self) -> ItemResult:
        return self.fleet.item(self.key)

    def called(self) -> float:
        """When an agent first began on the item."""
        calls = [call for agent in self.site.agents.values() for call in agent.calls()]
        times = [call.at for call in calls if call.key == self.key]
        expect(times, "no agent was called")
        return min(times)

    def event(self, what: str, matches: Callable[[CompletionEvent], object]) -> float:
        times = [event.time.timestamp() for event in self.fleet.events(self.key) if matches(event)]
        expect(times, f"the ledger has no {what}")
        return times[0]

    def rejected(self, evidence: str) -> float:
        """When the work was first handed back with this finding or ruling."""
        return self.event(
            f"rejection for {evidence}",
            lambda event: event.status == "rejected" and evidence in str(event.evidence),
        )

    def notified(self, cause: str) -> float:
        with self.fleet.ledger.read() as db:
            moment = outgoing.first_notified(db, self.fleet.find(self.key).id, cause)
        if moment is None:
            raise Missed(f"nobody was notified of {cause}")
        return moment

    def logged(self, words: str) -> float:
        with self.fleet.ledger.read() as db:
            moment = history.first_logged(db, self.fleet.find(self.key).id, words)
        if moment is None:
            raise Missed(f"its log has no {words}")
        return moment

    def ended(self, state: State) -> float:
        item = self.item
        why = f" ({item.reason})" if item.reason else ""
        expect(item.state is state, f"it ended {item.state}{why}, not {state}")
        return self.event(f"{state} event", lambda event: event.status == state)

    def merged(self, *, tier: int = 1) -> float:
        """When it merged: once, on this tier, and with the right files."""
        moment = self.ended(State.MERGED)
        merges = sum(event.status == State.MERGED for event in self.fleet.events(self.key))
        expect(merges == 1, f"it merged {merges} times")
        expect(self.item.tier == tier, f"it ended on tier {self.item.tier}, not {tier}")
        found = self.site.on_main(self.repo, list(self.fault.good))
        expect(found == self.fault.good, "faulty work reached the base branch")
        return moment


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Missed(otherwise)
