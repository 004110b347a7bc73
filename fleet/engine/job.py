"""What a stage works with, and the ways in which it can end."""

import contextlib
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import Connection

from fleet.agents.crew import Crew
from fleet.domain.baseline import Baseline
from fleet.domain.brief import Commands
from fleet.domain.contract import Contract, open_contract
from fleet.domain.document import Json, Stored, content_hash
from fleet.domain.item import Item
from fleet.domain.lifecycle import Stage, State
from fleet.engine.accounting import LedgerAccounts
from fleet.engine.lease import Lease
from fleet.engine.workspaces import workspace
from fleet.git.checkout import Checkout
from fleet.ledger import documents, facts, items
from fleet.project.baseline import measure_baseline
from fleet.sandbox.bench import Bench
from fleet.settings import Settings

D = TypeVar("D", bound=Stored)


@dataclass(frozen=True)
class StageResult:
    """`stage` is the one to run next. `changes` and `writes` commit with the move."""

    state: State
    reason: str | None = None
    detail: str | None = None
    stage: Stage | None = None
    status: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    writes: Callable[[Connection], object] | None = None
    evidence: Json | None = None


class Job:
    def __init__(self, lease: Lease, settings: Settings) -> None:
        self.lease, self.settings = lease, settings
        self.accounts = LedgerAccounts(lease, settings)
        self.cleanup = contextlib.ExitStack()
        self.lease_name = f"{lease.item.id}-{str(lease.item.lease_token)[:8]}"

    @property
    def item(self) -> Item:
        return self.lease.item

    @cached_property
    def bench(self) -> Bench:
        """Its package cache is the factory's own for this repository: sandboxes can write to it."""
        repo = hashlib.sha256(self.item.repo.encode()).hexdigest()[:12]
        root = self.cleanup.enter_context(workspace(self.settings, self.lease_name))
        bench = Bench(self.settings, root, self.lease, cache=f"{self.item.stage.factory}-{repo}")
        self.cleanup.enter_context(bench)
        bench.cache_dir.mkdir(parents=True, exist_ok=True)
        bench.cache_dir.touch()
        return bench

    @cached_property
    def crew(self) -> Crew:
        return Crew(self.bench, self.accounts)

    def passed(self, **options: Any) -> StageResult:
        """The stage succeeded, and the chain goes on."""
        return StageResult(
            State.QUEUED, stage=self.item.stage.remaining[1], status="completed", **options
        )

    def update(self, **changes: Any) -> None:
        self.lease.item = self.lease.write(lambda db: items.amend(db, self.item, **changes))

    def find(self, kind: type[D]) -> D | None:
        return self.lease.read(lambda db: documents.find(db, self.item.id, kind))

    def keep(self, document: Stored) -> None:
        self.lease.write(lambda db: documents.keep(db, self.item.id, document))

    def contract(self) -> Contract:
        stored = self.lease.read(lambda db: documents.stored(db, self.item.id, Contract))
        return open_contract(stored or {}, self.settings.signing_key())

    def checkout(self) -> Checkout:
        """A fresh clone of the item's work so far."""
        ref = self.item.commit or self.item.base_commit
        assert ref, "planning records the base commit"
        return Checkout.clone(self.bench, self.item.repo, ref)

    def save(self, checkout: Checkout, **changes: Any) -> None:
        """Push the checkout's head to this lease's own branch; only then tell the ledger."""
        head, before = checkout.head, self.item.branch
        if head == (self.item.commit or self.item.base_commit):
            return
        branch = f"fleet/{self.item.key}-{self.lease_name}"
        checkout.push(branch)
        self.update(branch=branch, commit=head, **items.UNVERIFIED, **changes)
        if before and before != branch:
            checkout.delete_branch(before)

    def baseline(self, commands: Commands, checkout: Checkout | None = None) -> Baseline:
        """How the base commit installs and tests, measured once for the whole fleet."""
        commit = str(self.item.base_commit)
        name = baseline_name(commit, commands)
        known = self.lease.read(lambda db: facts.find(db, name, Baseline))
        if known:
            return known
        base = (
            checkout.copy(commit)
            if checkout
            else Checkout.clone(self.bench, self.item.repo, commit)
        )
        measured = measure_baseline(self.bench, base, commands)
        self.lease.write(lambda db: facts.keep(db, name, measured))
        return measured


def baseline_name(commit: str, commands: Commands) -> str:
    return content_hash([commit, commands.as_json()])
