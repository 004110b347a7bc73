"""A work item as the ledger holds it. Times are seconds on the database's clock."""

from typing import NamedTuple

from fleet.domain.kind import Kind
from fleet.domain.lifecycle import Stage, State


class Item(NamedTuple):
    id: int
    key: str
    origin: str
    """The repository that the brief named; empty where the fleet creates one."""
    revision: int
    latest: bool
    digest: str
    title: str
    wave_id: str
    state: State
    stage: Stage
    reason: str | None
    detail: str | None
    tier: int
    repo: str
    base: str | None
    base_commit: str | None
    """The commit that the work builds on: the base branch plus the work of items in `after`."""
    branch: str | None
    commit: str | None
    tree: str | None
    verification_id: int | None
    verified: bool | None
    pull_request: str | None
    approved: bool
    cancel_requested: bool
    landing_base: str | None
    landing_commit: str | None
    lease_token: str | None
    holder: str | None
    excused: bool
    """The ledger was out of reach during this lease, so its expiry is not the stage's fault."""
    due_at: float | None
    """When the watchdog must next check the item. It is set in every state that is not final."""
    deadline: float | None
    recoveries: int
    retries: int
    waited_s: float
    created_at: float
    changed_at: float
    active_at: float
    task_id: str | None = None
    """The Celery task that last claimed the item."""
    kind: Kind = Kind.FEATURE
    parent_id: int | None = None
    """The item that this one is a part of."""
    reverts_id: int | None = None
    """The merged item that this one takes back."""
    search_text: str = ""
    """Its key, its title and its repository's name, as the board's search compares them."""

    @property
    def fleet_created(self) -> bool:
        return not self.origin

    @property
    def has_own_work(self) -> bool:
        return self.commit not in (None, self.base_commit)

    @property
    def must_cancel(self) -> bool:
        """A cancel waits while a landing is under way, until the remote has said how that ended."""
        return self.cancel_requested and not self.landing_commit

    @property
    def artifact_prefix(self) -> str:
        return f"{self.key}/{self.id}"
