"""How an item came to be where it is: its timeline, and each run of an agent."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from fleet.domain.attempt import Attempt
from fleet.domain.event import CompletionEvent
from fleet.domain.evidence import Handback
from fleet.domain.item import Item
from fleet.domain.journal import Decision, SavedCommit
from fleet.domain.lifecycle import Stage
from fleet.ledger import attempts, history, journal


class Step(NamedTuple):
    """The end of a stage, or a person's decision."""

    at: float
    ended: CompletionEvent | None = None
    decision: Decision | None = None
    waited_s: float | None = None
    """How long the item had waited for the decision."""


class AttemptRecord(NamedTuple):
    id: int
    started_at: float
    attempt: Attempt
    commit: str | None
    rejections: list[Handback]

    @property
    def builds(self) -> bool:
        return self.attempt.role in ("coder", "fixer")

    @property
    def result(self) -> str:
        """An agent that finished has not succeeded until its work has passed."""
        if self.attempt.signature:
            return "rejected"
        if self.attempt.outcome == "done" and self.builds:
            return self.attempt.verdict or "not_verified_yet"
        if self.attempt.outcome == "impossible":
            return "asked"
        return self.attempt.outcome or "running"


def timeline_of(
    db: Connection, item: Item, decisions: Sequence[journal.Entry[Decision]]
) -> list[Step]:
    steps = [Step(event.time.timestamp(), event) for event in history.events_of(db, item.id)]
    for entry in decisions:
        # Of the events in the same millisecond, only a cancellation's own follows the decision.
        is_cancel = entry.body.event == "cancel"
        place = sum(step.at < entry.at + (-0.0005 if is_cancel else 0.0005) for step in steps)
        waited_s = max(entry.at - steps[place - 1].at, 0) if place and not is_cancel else None
        steps.insert(place, Step(entry.at, decision=entry.body, waited_s=waited_s))
    return steps


def attempts_of(db: Connection, item: Item) -> list[AttemptRecord]:
    commits = {
        entry.attempt: entry.body.commit
        for entry in journal.of_item(db, item.id, SavedCommit)
        if entry.body.stage in (Stage.BUILD, Stage.REPAIR)
    }
    rejections = journal.of_item(db, item.id, Handback)
    return [
        AttemptRecord(
            *run, commits.get(run.id), [each.body for each in rejections if each.attempt == run.id]
        )
        for run in attempts.runs_of(db, item.id)
    ]
