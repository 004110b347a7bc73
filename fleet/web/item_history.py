"""How an item came to be where it is: its timeline, and each run of an agent."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from fleet.domain.attempt import Attempt
from fleet.domain.event import CompletionEvent, Decision, SavedCommit
from fleet.domain.evidence import Handback
from fleet.domain.item import Item
from fleet.domain.lifecycle import Stage
from fleet.ledger import attempts, history, journal

_BUILDING = (Stage.BUILD, Stage.REPAIR)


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
    began_at: str | None
    """The commit that it started from, unless that was the base."""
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
    saved, rejections = (
        journal.of_item(db, item.id, SavedCommit),
        journal.of_item(db, item.id, Handback),
    )

    def record(run: attempts.Run) -> AttemptRecord:
        earlier = [each.body.commit for each in saved if (each.attempt or 0) < run.id]
        own = [e.body for e in saved if e.attempt == run.id and e.body.stage in _BUILDING]
        # A later move onto another base is not this run's doing.
        commits = [each.commit for each in own if each.base == own[0].base]
        return AttemptRecord(
            *run,
            commit=commits[-1] if commits else None,
            began_at=earlier[-1] if earlier else None,
            rejections=[each.body for each in rejections if each.attempt == run.id],
        )

    return [*map(record, attempts.runs_of(db, item.id))]
