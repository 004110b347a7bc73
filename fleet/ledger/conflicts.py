"""Which items have met in the same files, and which may yet."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, select

from fleet.domain.build import Changes
from fleet.domain.event import Decision, SavedCommit
from fleet.domain.evidence import Handback
from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.domain.report import Conflict
from fleet.ledger import documents, journal
from fleet.ledger.items import all_dependants
from fleet.ledger.tables import items

_COMPARED = 200


def repaired(db: Connection, shown: Sequence[Item]) -> dict[int, Conflict]:
    """By item: the conflicts of work that waits for review, since a person last decided on it."""
    waiting = {item.id: item for item in shown if item.state is State.FINAL_REVIEW}
    conflicts: dict[int, list[journal.Entry[Handback]]] = {}
    for entry in journal.of_items(db, waiting, Handback):
        if entry.body.merge_commit:
            conflicts.setdefault(entry.item_id, []).append(entry)
    found = {number: _conflict(db, waiting[number], met) for number, met in conflicts.items()}
    return {number: conflict for number, conflict in found.items() if conflict}


def overlapping(db: Connection, item: Item) -> dict[Item, list[str]]:
    """The items that change files of `item` too, with those files.

    They wait for review, are approved, or have merged since the commit that `item` builds on.
    """
    own = documents.find(db, item.id, Changes) or Changes()
    unmerged = items.c.state.not_in((State.MERGED, State.CANCELLED)) & items.c.latest
    next_to_land = unmerged & ((items.c.state == State.FINAL_REVIEW) | items.c.approved)
    merged = _merged_since(db, item, str(item.base_commit))
    others = [*_beside(db, item, merged), *_beside(db, item, next_to_land)]
    shared = _changing(db, others, {each.path for each in own.files})
    return {other: paths for other, paths in shared.items() if not _are_stacked(db, item, other)}


def _are_stacked(db: Connection, one: Item, other: Item) -> bool:
    """Whether either was built on top of the other."""
    return one.base_commit == other.commit or any(
        follower.id == later.id
        for earlier, later in ((one, other), (other, one))
        for follower in all_dependants(db, [earlier])
    )


def _conflict(
    db: Connection, item: Item, entries: list[journal.Entry[Handback]]
) -> Conflict | None:
    decisions = journal.of_item(db, item.id, Decision)
    reviews = [each for each in decisions if each.body.event in ("approve", "revise")]
    if not (entries := [each for each in entries if not reviews or each.at > reviews[-1].at]):
        return None
    before = entries[0].body.commit
    bases = {e.body.commit: e.body.base for e in journal.of_item(db, item.id, SavedCommit)}
    subjects = (finding.subject for entry in entries for finding in entry.body.findings)
    paths = dict.fromkeys(subject.rpartition("@")[0] for subject in subjects)
    in_time = _merged_since(db, item, bases.get(before, "")) & (
        items.c.changed_at <= entries[-1].at
    )
    return Conflict(
        paths=tuple(paths),
        met=tuple(other.key for other in _changing(db, _beside(db, item, in_time), paths)),
        before=before,
        was_approved=bool(reviews) and reviews[-1].body.event == "approve",
    )


def _merged_since(db: Connection, item: Item, base: str) -> ColumnElement[bool]:
    """Where no item made `base`, the nearest that is known is when `item` was submitted."""
    merged = (items.c.state == State.MERGED) & (items.c.changed_at > item.created_at)
    if maker := _beside(db, item, merged & (items.c.commit == base)):
        return merged & (items.c.changed_at > maker[0].changed_at)
    return merged


def _beside(db: Connection, item: Item, condition: ColumnElement[bool]) -> list[Item]:
    others = select(items).filter_by(repo=item.repo, base=item.base).where(items.c.id != item.id)
    newest = others.where(condition).order_by(items.c.changed_at.desc()).limit(_COMPARED)
    return [*map(Item._make, db.execute(newest))]


def _changing(db: Connection, others: list[Item], paths: Collection[str]) -> dict[Item, list[str]]:
    changes = documents.of_items(db, [other.id for other in others], Changes)
    shared = {
        other: [each.path for each in changes.get(other.id, Changes()).files if each.path in paths]
        for other in sorted(others)
    }
    return {other: files for other, files in shared.items() if files}
