"""Entries of an item's journal: what happened to it that its present state no longer shows."""

from typing import Literal

from fleet.domain.document import Stored
from fleet.domain.lifecycle import Stage

EventName = Literal["cancel", "retry", "approve", "answer", "revise"]


class Decision(Stored, stored_as="Decision"):
    """What a person did. `text` is their answer or their request for changes."""

    event: EventName
    text: str = ""
    commit: str | None = None


class SavedCommit(Stored, stored_as="SavedCommit"):
    """A version of the item's work. Each replaces the one before it on the item's branch."""

    commit: str
    base: str
    stage: Stage


class Recovery(Stored, stored_as="Recovery"):
    """Why a stage had to run again."""

    stage: Stage
    reason: str
    detail: str
