"""An epic: an item that the planner has split into parts, each of which is an item too."""

from pydantic import Field

from fleet.domain.document import Json, Stored

AWAITS_PARTS = "parts"
WAITING_FOR_PARTS = "It was split into parts, and waits for them."
PARTS_MERGED, PARTS_STOPPED = "parts_merged", "parts_stopped"
"""Beside `AWAITS_PARTS`, what an epic's issue is told."""
PARTS_CONFLICT = "dependency_conflicts"


class SharedPlan(Stored, stored_as="SharedPlan"):
    """The planner reads an epic once. The parent and each part keep their share of its plan."""

    plan: Json
    before: str = Field(description="The base branch's commit before any part.")
