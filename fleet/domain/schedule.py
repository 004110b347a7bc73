"""What is remembered of a schedule, and what users see of it."""

from datetime import datetime

from pydantic import Field

from fleet.domain.document import Document, Stored

SCHEDULES_TASK = "cfactory.schedules"


class ScheduleRecord(Stored, stored_as="ScheduleRecord"):
    settled_at: float
    """No run is owed for any time up to this one."""
    last_run: str | None = None
    remark: str | None = None
    problem: str | None = None
    told: tuple[str, ...] = ()
    """The channels that have heard of the problem, each with the time of the run."""


class ScheduleStatus(Document):
    cron: str
    brief: str
    repo: str | None
    next_run: datetime = Field(description="In the past while a run is owed.")
    last_run: str | None = Field(description="The item that it last submitted.")
    remark: str | None = Field(description="Why its last run was left out.")
    problem: str | None = Field(description="Why the run that is owed cannot be submitted.")


class Schedules(Document):
    schedules: tuple[ScheduleStatus, ...]
