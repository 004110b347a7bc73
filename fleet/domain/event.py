"""The CloudEvents 1.0 record of a stage's end."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from fleet.domain.attempt import Usage
from fleet.domain.document import Document, Json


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
