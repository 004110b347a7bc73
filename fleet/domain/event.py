"""What happened to an item: the record of a stage's end, and the entries of its journal."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from fleet.domain.attempt import Usage
from fleet.domain.document import Document, Json, Stored
from fleet.domain.lifecycle import Stage

EventName = Literal["cancel", "retry", "approve", "answer", "revise"]


class CompletionEvent(Document):
    id: str
    specversion: Literal["1.0"] = "1.0"
    source: str
    type: str
    time: datetime
    correlation_key: str
    service: str
    task_id: str
    phase: str
    status: str
    reason: str | None = None
    detail: str | None = None
    duration_s: float | None = Field(None, description="How long a worker held the stage.")
    usage: Usage | None = None
    evidence: Json | None = None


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
