"""An item's commits: how a stage gets them, and how it saves new ones."""

from typing import Any

from fleet.engine.lease import Lease
from fleet.git.checkout import Checkout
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
        checkout.push(branch)
        self._lease.update(branch=branch, commit=head, **items.UNVERIFIED, **changes)
        if before and before != branch:
            checkout.delete_branch(before)
