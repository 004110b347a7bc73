"""Items as users see them, gathered in a fixed number of queries."""

from collections.abc import Sequence

from sqlalchemy import Connection

from fleet.domain.attempt import Usage
from fleet.domain.brief import Brief
from fleet.domain.build import Build, Changes
from fleet.domain.change_requests import Answers, ChangeRequests, SinceRead
from fleet.domain.contract import Contract
from fleet.domain.criterion_results import criterion_results
from fleet.domain.damage import damaged_verdict, lost_repository
from fleet.domain.hosts import NetworkNotes
from fleet.domain.item import Item
from fleet.domain.keys import reference_to
from fleet.domain.lifecycle import Stage, State
from fleet.domain.report import ItemResult, Results, run_report
from fleet.domain.repository_url import without_password
from fleet.domain.verification import Verdict
from fleet.domain.work import SAVED_BRANCHES, WorkRecord
from fleet.ledger import attempts, clock, conflicts, documents, outgoing
from fleet.ledger.items import (
    is_lost,
    relatives,
    repos_with,
    standing_reverts,
    unmerged_prerequisites,
)

ASKED_CHARS = 1000
_AS_STORED = tuple(name for name in ItemResult.model_fields if name in Item._fields)


def results(db: Connection, spec_id: str, items: Sequence[Item], stall_s: float) -> Results:
    shown = item_results(db, items, stall_s)
    sent = outgoing.notifications_sent(db, [item.id for item in items])
    return Results(run_report=run_report(spec_id, shown, sent), items=shown)


def item_results(
    db: Connection, items: Sequence[Item], stall_s: float, *, in_full: bool = True
) -> tuple[ItemResult, ...]:
    """Unless `in_full`, no brief or contract is read, so `asked` and `criteria` stay empty."""
    records = _Records(db, items, in_full=in_full)
    return tuple(records.result(item, stall_s) for item in items)


class _Records:
    """What the ledger has about some items, each kind by the item's id."""

    def __init__(self, db: Connection, items: Sequence[Item], *, in_full: bool) -> None:
        ids = [item.id for item in items]
        self.in_full, self.now = in_full, clock.now(db)
        self.attempts = attempts.of_items(db, ids)
        self.verdicts = documents.last_verdicts(db, ids)
        self.builds = documents.of_items(db, ids, Build)
        self.changes = documents.of_items(db, ids, Changes)
        self.work = documents.of_items(db, ids, WorkRecord)
        self.networks = documents.of_items(db, ids, NetworkNotes)
        self.requests = documents.of_items(db, ids, ChangeRequests)
        self.since_read = documents.of_items(db, ids, SinceRead)
        self.briefs = documents.of_items(db, ids, Brief) if in_full else {}
        self.answers = documents.of_items(db, ids, Answers) if in_full else {}
        self.contracts = documents.of_items(db, ids, Contract) if in_full else {}
        self.conflicts = conflicts.repaired(db, items)
        self.follows = unmerged_prerequisites(db, ids)
        self.relatives = {other.id: other for other in relatives(db, items)}
        self.parts: dict[int, list[str]] = {}
        self.reverted_by = standing_reverts(db, ids)
        for other in self.relatives.values():
            if other.parent_id and other.latest:
                self.parts.setdefault(other.parent_id, []).append(other.key)
        self.repos = repos_with(db, {item.key for item in items})

    def result(self, item: Item, stall_s: float) -> ItemResult:
        is_gone = item.state is not State.CANCELLED and is_lost(item)
        damage = lost_repository(item) if is_gone else None
        stored = self.verdicts.get(item.id, {})
        if (verdict := documents.readable(Verdict, stored)) is None:
            damage = damage or damaged_verdict(item)
        if verdict is None or verdict.tree != item.tree:
            verdict, stored = None, {}  # It was about code that has changed since.
        held = self.work.get(item.id) if (item.branch or "").startswith(SAVED_BRANCHES) else None
        withheld = [held.withheld] if held and held.withheld else []
        age = max(0.0, self.now - item.active_at)
        turns, build = self.attempts[item.id], self.builds.get(item.id, Build())
        network, brief = self.networks.get(item.id, NetworkNotes()), self.briefs.get(item.id)
        remarks = (f"In the brief: {remark}" for remark in (brief.remarks if brief else ()))
        requests = self.requests.get(item.id, ChangeRequests())
        contract = self.contracts.get(item.id)
        return ItemResult(
            **{name: getattr(item, name) for name in _AS_STORED}
            | {"repo": (held and held.mirror) or without_password(item.repo)},
            last_activity_age_s=round(age, 1),
            quiet=item.state is State.RUNNING and age >= stall_s / 3,
            verification=stored.get("verification"),
            conformance=stored.get("conformance"),
            usage=sum((turn.usage for turn in turns), Usage()),
            artifacts=stored.get("artifacts", ()),
            attempts=tuple(turns),
            notes=(*stored.get("notes", ()), *build.notes, *network.notes, *withheld, *remarks),
            summary=build.summary,
            changes=self.changes.get(item.id, Changes()).files,
            concerns=stored.get("concerns", ()),
            faults=verdict.faults if verdict else (),
            damage=damage,
            sandbox=stored.get("sandbox"),
            start_command=stored.get("start_command"),
            follows=tuple(self.follows.get(item.id, ())),
            parent=self.relatives[item.parent_id].key if item.parent_id else None,
            parts=tuple(self.parts.get(item.id, ())),
            reverts=self.relatives[item.reverts_id].key if item.reverts_id else None,
            reverted_by=self.reverted_by.get(item.id),
            conflict=self.conflicts.get(item.id),
            change_requests=requests.texts,
            answers=tuple(text for _, text in self.answers.get(item.id, Answers()).pairs),
            since_read=self._since_read(item, requests),
            reference=reference_to(item.key, item.repo, self.repos.get(item.key, ())),
            superseded=not item.latest,
            asked=_opening(brief.text) if brief else None,
            criteria=criterion_results(contract, verdict) if self.in_full else (),
        )

    def _since_read(self, item: Item, asked: ChangeRequests) -> SinceRead | None:
        """A fixer that changed nothing saved nothing, so the commit is the one that was read."""
        if not asked.requests:
            return None
        read, found = asked.requests[-1].commit, self.since_read.get(item.id)
        if read == item.commit:
            is_back = item.stage is Stage.MERGE
            return SinceRead(read=read, commit=read, files=()) if is_back else None
        return found if found and found.read == read else None


def _opening(text: str) -> str | None:
    text = text.strip()
    return f"{text[:ASKED_CHARS].rstrip()}…" if text[ASKED_CHARS:] else text or None
