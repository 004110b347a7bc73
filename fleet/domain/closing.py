"""Why an item can end without a change, and the claims that Fleet tries before it believes them."""

from typing import Literal

from pydantic import Field

from fleet.domain.document import Stored

ALREADY_DONE = "already_done"
DUPLICATE = "duplicate"
CLOSING_REASONS = (ALREADY_DONE, DUPLICATE)
MAX_CLAIM_CHARS = 2000


class BuildAnyway(Stored, stored_as="BuildAnyway"):
    """A person or a proof has overruled a claim, so the item is built and never closed."""


class Trial(Stored, stored_as="Trial"):
    """While an item has one, its verify stage only runs the proofs on the base."""

    claim: Literal["fault", "already_done", "duplicate"]
    by: Literal["planner", "builder"] = "planner"
    said: str = ""


class Tried(Stored, stored_as="Tried"):
    """How the last trial ended."""

    failures: tuple[str, ...] = Field((), description="What fails on the base, for the builder.")
    undecided: bool = Field(False, description="No proof spoke for or against `already_done`.")


class PlannedOrder(Stored, stored_as="PlannedOrder"):
    """The items that it follows only because its planner said so, by their ids."""

    after: tuple[int, ...] = ()
    duplicate_of: int | None = None
    said: str = ""
