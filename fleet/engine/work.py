"""An item's commits: how a stage gets them, and how it saves new ones."""

from typing import Any

from fleet.domain.failure import EnvironmentBlocked
from fleet.engine.lease import Lease
from fleet.git.checkout import Checkout
from fleet.git.pushing import delete_branch, push
from fleet.ledger import items
from fleet.sandbox.bench import Bench


class Work:
    def __init__(self, lease: Lease, bench: Bench) -> None:
        self._lease, self._bench = lease, bench

    def checkout(self, commit: str | None = None) -> Checkout:
        """A fresh clone at `commit`, or else of the item's work so far."""
        item = self._lease.item
        ref = commit or item.commit or item.base_commit
        assert ref, "planning records the base commit"
        return Checkout.clone(self._bench, item.repo, ref)

    def save(self, checkout: Checkout, **changes: Any) -> None:
        """Push the checkout's head to this lease's own branch; only then tell the ledger."""
        item = self._lease.item
        head, before = checkout.head, item.branch
        if head == (item.commit or item.base_commit):
            return
        branch = f"fleet/{item.key}-{self._lease.name}"
        expected = item.commit if before == branch else None
        pushed = push(checkout.repository, branch, expected, head)
        if pushed.outcome != "pushed":
            raise EnvironmentBlocked("push_failed", pushed.detail)
        self._lease.update(branch=branch, commit=head, **items.UNVERIFIED, **changes)
        if before and before != branch:
            delete_branch(checkout.repository, before, str(item.commit))
