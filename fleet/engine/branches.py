"""An item's branches on the user's remote. Nothing goes there without passing the gates here."""

from collections.abc import Iterator

from sqlalchemy import Connection

from fleet.domain.build import Build
from fleet.domain.evidence import Finding
from fleet.domain.failure import MustWait, PersonNeeded, PushRefused
from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.domain.policy import treatment
from fleet.domain.work import WorkRecord
from fleet.engine.lease_holder import LeaseHolder
from fleet.engine.work import Work
from fleet.engine.work_storage import saved_branch
from fleet.git import pushing
from fleet.git.change.model import Change, Policy
from fleet.git.change.protected import push_refusals, refuse_protected
from fleet.git.checkout import Checkout
from fleet.git.clone import Clone
from fleet.git.rebase import Rebase
from fleet.ledger import documents, items, tables

_NAMED = 5


class BranchChanged(PersonNeeded):
    """What a person pushed to the item's branch cannot be combined with its newer work."""

    def __init__(self, branch: str, conflicts: list[str]) -> None:
        where = f" in {', '.join(conflicts)}" if conflicts else ""
        super().__init__(
            "branch_changed",
            f"Commits pushed to {branch} conflict with the item's newer work{where}. Fetch that "
            f"work from the item's `repo` and `branch`, merge it into {branch}, and push.",
        )


class Branches:
    """No method fetches. Each sees the remote as the checkout's repository last fetched it."""

    def __init__(self, holder: LeaseHolder, work: Work) -> None:
        self._holder, self._work = holder, work

    def refusals(self, checkout: Checkout) -> list[Finding]:
        """What bars the commits from the remote. An approval admits protected paths only."""
        item, gates = self._holder.item, checkout.executor.settings.gates
        found = push_refusals(
            Change(checkout, self._start, checkout.head, Policy(gates)), self._tips(checkout)
        )
        is_approved = item.approved and not item.cancel_requested
        admits = is_approved or treatment("protected_path", gates.levels) == "note"
        return [finding for finding in found if not (admits and finding.code == "protected_path")]

    def hides_protected_change(self, checkout: Checkout) -> bool:
        """Whether an unpushed commit changes a protected path that the whole change does not."""
        base, policy = str(self._holder.item.base_commit), Policy(checkout.executor.settings.gates)
        ever = checkout.history.changes_by_commit(checkout.head, [base, *self._tips(checkout)])
        shown = {path for file in checkout.changes(base) for path in (file.path, file.old_path)}
        return any(refuse_protected({file.path for file in ever} - shown, policy))

    def publish(self, checkout: Checkout, branch: str | None = None) -> bool:
        """Push the head to `branch`, or to the item's own. False if it is withheld."""
        repository, head, record = checkout.repository, checkout.head, self._work.record
        branch = branch or record.branch
        tip = repository.last_seen(branch)
        if tip != head:
            if why := self._objection(checkout, branch):
                checkout.executor.say(why)
                self._work.note(record.model_copy(update={"withheld": why}))
                return False
            if tip and branch not in record.pushed:
                self._set_aside(checkout, branch, tip)
            self.expect(branch, *filter(None, [tip]), head)
            _push(repository, branch, tip, head)
        shown = _expecting(record, branch, head).model_copy(update={"withheld": None})
        self._work.note(shown, branch=branch)
        return True

    def expect(self, branch: str, *commits: str) -> None:
        """Record that the branch holds nothing new while it is at one of these commits."""
        self._work.note(_expecting(self._work.record, branch, *commits))

    def take_in(self, checkout: Checkout) -> Checkout | None:
        """Save what people pushed to the item's branches as its work. None if there is nothing."""
        taken = None
        for branch, tip in list(self._changed(checkout.repository)):
            if (combined := self._combined(taken or checkout, branch, tip)) is None:
                self.expect(branch, tip)
                continue
            taken, item = combined, self._holder.item
            checkout.executor.say(f"took in the commits that were pushed to {branch}")
            base_tip = checkout.repository.last_seen(str(item.base))
            base = self._work.own_base(taken, base_tip) if base_tip else item.base_commit
            moved = {"upstream": None} if base != item.base_commit else {}
            record = _expecting(self._work.record, branch, tip)
            record = record.model_copy(update={"floor": taken.head, **moved})
            self._work.save(taken, record, base_commit=base, approved=False)
        return taken

    def remove(self, repository: Clone, *, but: str | None = None) -> None:
        """Delete the item's branches, less any that somebody has pushed to meanwhile."""
        record = self._work.record
        for branch, expected in record.pushed.items():
            if branch != but and (tip := repository.last_seen(branch)) in expected:
                pushing.delete_branch(repository, branch, str(tip))
        if but is None:
            repository.mirror.forget(saved_branch(self._holder.item))

    @property
    def _start(self) -> str:
        """The commit of the base branch on which the work, and all that it follows, is built."""
        return self._work.record.upstream or str(self._holder.item.base_commit)

    def _tips(self, checkout: Checkout) -> list[str]:
        branches = [*self._work.record.pushed, str(self._holder.item.base)]
        return list(filter(None, map(checkout.repository.last_seen, branches)))

    def _set_aside(self, checkout: Checkout, branch: str, tip: str) -> None:
        """Before a branch is taken over, give any commits of other people's a branch of theirs."""
        item, repository = self._holder.item, checkout.repository
        if checkout.is_ancestor(tip, "HEAD") or self._base_has(repository, tip):
            return
        if tip in self._holder.read(lambda db: _replaceable(db, item, branch)):
            return
        aside = f"{branch}-replaced-{tip[:8]}"
        _push(repository, aside, None, tip)
        remark = f"{branch} held other people's commits, which are now on the branch {aside}."
        repository.executor.say(remark)
        build = self._holder.read(lambda db: documents.find(db, item.id, Build)) or Build()
        remarks = tuple(dict.fromkeys((*build.remarks, remark)))
        self._work.note(build.model_copy(update={"remarks": remarks}))

    def _base_has(self, repository: Clone, commit: str) -> bool:
        """If the base branch is gone, it may have been renamed, so any branch will do."""
        tip = repository.last_seen(str(self._holder.item.base))
        return repository.is_ancestor(commit, tip) if tip else repository.is_on_remote(commit)

    def _objection(self, checkout: Checkout, branch: str) -> str | None:
        item, repository = self._holder.item, checkout.repository
        if branch in dict(self._changed(repository)):
            why = f"somebody has pushed to {branch}, and their commits are not taken in yet"
        elif not self._base_has(repository, self._start):
            why = f"it is built on commits that {item.base} no longer has"
        elif found := self.refusals(checkout):
            why = ", ".join(f"{each.code} ({each.subject})" for each in found[:_NAMED])
        elif leaks := self._work.record.leaks:
            why = ", ".join(f"secret_in_diff ({subject})" for subject in leaks[:_NAMED])
        else:
            return None
        return f"The work was not pushed to the repository: {why}. The fleet keeps it."

    def _changed(self, repository: Clone) -> Iterator[tuple[str, str]]:
        for branch, expected in self._work.record.pushed.items():
            if (tip := repository.last_seen(branch)) and tip not in expected:
                yield branch, tip

    def _combined(self, checkout: Checkout, branch: str, tip: str) -> Checkout | None:
        """The work with the person's commits on top. None if it or its base has them already."""
        expected = self._work.record.pushed[branch]
        base_tip = checkout.repository.last_seen(str(self._holder.item.base))
        if base_tip and checkout.is_ancestor(tip, base_tip):
            return None
        if tip != checkout.head and (
            checkout.head in expected or checkout.is_ancestor("HEAD", tip)
        ):
            return checkout.copy(tip)
        if checkout.is_ancestor(tip, "HEAD"):
            return None
        start = next((old for old in reversed(expected) if checkout.is_ancestor(old, tip)), None)
        if start is None:
            raise BranchChanged(branch, [])
        rebase = Rebase.on_copy(checkout, start, tip, checkout.head)
        if rebase.conflicts:
            raise BranchChanged(branch, rebase.conflicts)
        return rebase.checkout


def _push(repository: Clone, branch: str, expected: str | None, commit: str) -> None:
    pushed = pushing.push(repository, branch, expected, commit)
    if pushed.outcome == "stale":
        raise MustWait("branch_changed", pushed.detail, 0)
    if pushed.outcome == "refused":
        raise PushRefused(repository.executor.scrub(repository.url), branch, pushed.detail)


def _replaceable(db: Connection, item: Item, branch: str) -> set[str | None]:
    """Earlier revisions' commits that may be overwritten: merged, or with no person's work."""
    columns = tables.items.c
    earlier = items.where(db, columns.key == item.key, columns.repo == item.repo)
    records = documents.of_items(db, [other.id for other in earlier], WorkRecord)
    commits: set[str | None] = set()
    for other in earlier:
        record = records.get(other.id) or WorkRecord(branch=branch)
        if other.state is State.MERGED or not record.floor:
            commits |= {other.commit, *record.pushed.get(branch, ())}
    return commits


def _expecting(record: WorkRecord, branch: str, *commits: str) -> WorkRecord:
    return record.model_copy(update={"pushed": record.pushed | {branch: commits}})
