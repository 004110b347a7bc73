"""An item's commits: how a stage gets them, and how it saves new ones."""

import contextlib
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from fleet.domain.build import Changes
from fleet.domain.change_requests import ChangeRequests, SinceRead
from fleet.domain.document import Stored
from fleet.domain.event import SavedCommit
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.work import WorkPack, WorkRecord
from fleet.engine import work_storage
from fleet.engine.lease_holder import LeaseHolder
from fleet.engine.stacking import Stack, stack_on
from fleet.git.change.lines import changes_between
from fleet.git.change.model import Change, Policy
from fleet.git.change.resolution import base_change
from fleet.git.change.secrets import secrets
from fleet.git.checkout import Checkout
from fleet.git.rebase import Rebase
from fleet.ledger import documents, items, journal
from fleet.sandbox.executor import Executor
from fleet.sandbox.uninterrupted import uninterrupted


class Work:
    """The item's change is what lies between its `base_commit` and its `commit`.

    Nothing here writes to the user's remote, and to save needs no network.
    """

    def __init__(self, holder: LeaseHolder, executor: Executor) -> None:
        self._holder, self._executor = holder, executor
        self._rebase: Rebase | None = None
        self._stack: Stack | None = None

    @property
    def record(self) -> WorkRecord:
        item = self._holder.item
        found = self._holder.read(lambda db: documents.find(db, item.id, WorkRecord))
        return found or WorkRecord(branch=f"fleet/{item.key}-{self._holder.name}")

    def note(self, *stored: Stored, entries: Sequence[Stored] = (), **columns: Any) -> None:
        """Write documents, entries of the journal and the item's columns in one transaction."""

        def write(db: Connection) -> None:
            for document in stored:
                documents.keep(db, self._holder.item.id, document)
            for entry in entries:
                journal.add(db, self._holder.item.id, entry)
            if columns:
                self._holder.item = items.annotate(db, self._holder.item, **columns)

        self._holder.write(write)

    def checkout(self, commit: str | None = None) -> Checkout:
        """A fresh checkout of the item's work so far, or of an earlier `commit`."""
        checkout, base = work_storage.check_out(self._executor, self._holder)
        if base != self._holder.item.base_commit:
            self._executor.say(f"the old base is lost, so the work goes on from {base[:12]}")
            record = self.record.model_copy(update={"upstream": None})
            self.save(checkout, record, base_commit=base)
        return checkout.copy(commit) if commit and commit != checkout.head else checkout

    def own_base(self, checkout: Checkout, tip: str) -> str:
        """The item's base commit; or a later one, if somebody has merged the base into the work."""
        base = str(self._holder.item.base_commit)
        shared = checkout.merge_base(tip, "HEAD")
        if shared and shared != base:
            is_newer = checkout.is_ancestor(base, shared) or not checkout.is_ancestor(base, "HEAD")
            return shared if is_newer else base
        return base

    def floor(self, checkout: Checkout) -> str:
        """The commit after which all commits are the fleet's own, and may be squashed."""
        floor = self.record.floor
        is_kept = floor and checkout.is_ancestor(floor, "HEAD")
        return str(floor if is_kept else self._holder.item.base_commit)

    def open_conflict(self, checkout: Checkout) -> None:
        """Merge the newest files that it builds on into the work tree. `save` ends the rebase."""
        branch = str(self._holder.item.base)
        onto = checkout.repository.resolve(branch)
        if self.record.follows:
            self._stack = stack_on(self._holder, checkout.copy(onto), branch)
            onto = self._stack.checkout.head
        base = self.own_base(checkout, onto)
        self.note(base_change(checkout.history, base, checkout.head, onto))
        self._rebase = Rebase(checkout, base, onto)

    def follow_base(self, checkout: Checkout) -> Checkout:
        """The work on the base branch's newest commit. After a conflict it stays where it is."""
        checkout.repository.fetch()
        tip = checkout.repository.last_seen(str(self._holder.item.base))
        if tip is None or self.record.upstream or (base := self.own_base(checkout, tip)) == tip:
            return checkout
        rebase = Rebase.on_copy(checkout, base, checkout.head, tip)
        if rebase.conflicts or rebase.checkout.head == tip:
            return checkout
        self.save_rebased(rebase)
        return rebase.checkout

    def save(self, checkout: Checkout, record: WorkRecord | None = None, **columns: Any) -> None:
        """Store the checkout's head as the item's commit. It must then be verified anew."""
        item = self._holder.item
        with uninterrupted(self._executor):
            if self._rebase:
                self._rebase.finish()
                self.save_rebased(self._rebase, self._stack)
                self._rebase = None
            elif record or columns or checkout.head != (item.commit or item.base_commit):
                self._store(checkout, record or self.record, columns)

    def save_rebased(self, rebase: Rebase, stack: Stack | None = None) -> None:
        """Without `stack`, the work is now on the base branch itself."""
        record = self.record
        floor = rebase.checkout.head if record.floor else None
        under = stack.placement if stack and stack.follows else {"upstream": None, "follows": {}}
        record = record.model_copy(update={"floor": floor, **under})
        self._store(rebase.checkout, record, {"base_commit": rebase.onto})

    def _since_read(self, checkout: Checkout, own: Changes) -> list[SinceRead]:
        """Files that only the base's moving changed are left out."""
        item, repository = self._holder.item, checkout.repository
        asked = self._holder.read(lambda db: documents.find(db, item.id, ChangeRequests))
        if not (asked and repository.has(read := asked.requests[-1].commit)):
            return []
        paths = {*asked.requests[-1].paths, *(each.path for each in own.files)}
        changed = changes_between(repository, read, checkout.head).files
        files = tuple(each for each in changed if each.path in paths)
        return [SinceRead(read=read, commit=checkout.head, files=files)]

    def _store(self, checkout: Checkout, record: WorkRecord, columns: dict[str, Any]) -> None:
        item = self._holder.item._replace(**columns)
        repository, head = checkout.repository, checkout.head
        base, branch = str(item.base_commit), work_storage.saved_branch(item)
        leaks = secrets(Change(checkout, base, head, Policy(self._executor.settings.gates)))
        record = WorkRecord(
            **record.model_dump(include={"branch", "pushed", "upstream", "follows", "floor"}),
            mirror=str(repository.mirror.path),
            leaks=tuple(finding.subject for finding in leaks),
        )
        before = self._holder.read(lambda db: documents.find(db, item.id, WorkPack))
        pack = work_storage.store(repository, item, head)
        changes = changes_between(repository, base, head)
        stored = record, pack, changes, *self._since_read(checkout, changes)
        replaced = before if before and before.commit != head else None
        entries: list[Stored] = [SavedCommit(commit=head, base=base, stage=item.stage)]
        if replaced and replaced.is_in_ledger and not self.record.leaks:
            entries.append(replaced)
        self.note(
            *stored, entries=entries, branch=branch, commit=head, **items.UNVERIFIED, **columns
        )
        if replaced:
            work_storage.discard(self._executor, item, replaced)
        with contextlib.suppress(EnvironmentBlocked):  # The next checkout puts it there.
            repository.mirror.keep(repository.path, head, branch)
