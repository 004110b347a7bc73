"""Work items: every change of state is a compare-and-set against the transition table."""

import os
import secrets
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    bindparam,
    func,
    insert,
    select,
    update,
)

from fleet.domain.document import Json
from fleet.domain.item import Item
from fleet.domain.keys import key_of, pick, reference_to
from fleet.domain.lifecycle import ACTIVE, CLAIMABLE, TRANSITIONS, Stage, State
from fleet.ledger.clock import NOW
from fleet.ledger.tables import dependencies, items


class LeaseLost(Exception):
    """This worker no longer holds the item's lease, so it may not write to the item."""


class IllegalMove(Exception):
    """The transition table has no such move."""


UNVERIFIED = {"tree": None, "verification_id": None, "verified": None}
_AWAIT_NOTHING = (State.MERGED, State.CLOSED)

_ADD = (
    insert(items)
    .values(created_at=NOW, changed_at=NOW, active_at=NOW, due_at=NOW + bindparam("due_in"))
    .returning(items)
)
_CHANGE = update(items).where(items.c.id == bindparam("item")).returning(items)
_MOVE = _CHANGE.where(
    items.c.state == bindparam("was"),
    items.c.stage == bindparam("at"),
    items.c.lease_token.is_not_distinct_from(bindparam("token")),
).values(changed_at=NOW, active_at=NOW, due_at=NOW + bindparam("due_in"))
_CLAIM = _CHANGE.where(
    items.c.stage == bindparam("at"),
    (items.c.state == State.QUEUED.value) | (items.c.state == State.RECOVERING.value),
).values(
    changed_at=NOW,
    active_at=NOW,
    due_at=NOW + bindparam("lease_s"),
    deadline=NOW + bindparam("deadline_s"),
)
_HELD = _CHANGE.where(items.c.lease_token == bindparam("token"))
_HOLD = (
    select(items)
    .where(items.c.id == bindparam("item"), items.c.lease_token == bindparam("token"))
    .with_for_update(key_share=True)
)
_RENEW = _HELD.values(due_at=NOW + bindparam("lease_s"), active_at=NOW - bindparam("idle_s"))


def add(db: Connection, *, due_in: float, **values: Any) -> Item:
    return Item._make(db.execute(_ADD, values | {"due_in": due_in}).one())


def claim(
    db: Connection,
    item_id: int,
    stage: Stage,
    holder: str,
    lease_s: float,
    deadline_s: float,
    task_id: str | None = None,
) -> Item | None:
    """The item under a new lease, or None if it is not waiting for this stage."""
    values = {"item": item_id, "at": stage, "lease_s": lease_s, "deadline_s": deadline_s}
    lease = {"state": State.RUNNING, "lease_token": secrets.token_hex(16), "holder": holder}
    afresh = {"reason": None, "detail": None, "task_id": task_id}
    row = db.execute(_CLAIM, values | lease | afresh).first()
    return row and Item._make(row)


def renew(db: Connection, item: Item, lease_s: float, idle_s: float) -> Item:
    return _under_lease(db, _RENEW, item, {"lease_s": lease_s, "idle_s": idle_s, "excused": False})


def amend(db: Connection, item: Item, **changes: Any) -> Item:
    """Write under the item's lease. Until the transaction ends, nobody can take the lease away."""
    return _under_lease(db, _HELD.values(changes) if changes else _HOLD, item, {})


def _under_lease(db: Connection, statement: Executable, item: Item, values: Json) -> Item:
    row = db.execute(statement, values | {"item": item.id, "token": item.lease_token}).first()
    if row is None:
        raise LeaseLost(item.key)
    return Item._make(row)


def annotate(db: Connection, item: Item, **changes: Any) -> Item:
    """Update fields that the lease does not guard, such as a request to cancel."""
    return Item._make(db.execute(_CHANGE.values(changes), {"item": item.id}).one())


def move(
    db: Connection,
    item: Item,
    state: State,
    reason: str | None = None,
    detail: str | None = None,
    *,
    due_in: float = 0,
    **changes: Any,
) -> Item | None:
    """Change the item's state and end its lease.

    Nothing is written if its state, stage or lease has changed since it was read.
    """
    if state not in TRANSITIONS[item.state]:
        raise IllegalMove(f"{item.key}: {item.state} to {state}")
    seen = {"item": item.id, "was": item.state, "at": item.stage, "token": item.lease_token}
    released = {"lease_token": None, "holder": None, "deadline": None, "excused": False}
    moved = {"state": state, "reason": reason, "detail": detail}
    timing = {"due_in": due_in if state in ACTIVE else None}
    row = db.execute(_MOVE.values(released | moved | changes), seen | timing).first()
    return row and Item._make(row)


def excuse_running(db: Connection, grace_s: float, lost_s: float) -> None:
    """After an outage of `lost_s`, move each deadline back and allow `grace_s` for a renewal."""
    running = update(items).where(items.c.state == State.RUNNING)
    db.execute(running.values(excused=True, active_at=NOW, deadline=items.c.deadline + lost_s))
    db.execute(running.where(items.c.due_at < NOW + grace_s).values(due_at=NOW + grace_s))


def get(db: Connection, item_id: int, *, lock: bool = False) -> Item:
    query = select(items).where(items.c.id == item_id)
    return Item._make(db.execute(query.with_for_update(key_share=True) if lock else query).one())


def find(db: Connection, item_id: int) -> Item | None:
    return next(iter(where(db, items.c.id == item_id)), None)


def by_ids(db: Connection, item_ids: Collection[int]) -> list[Item]:
    return where(db, items.c.id.in_(item_ids))


_WITH_KEY = (
    select(items).where(items.c.key == bindparam("key"), items.c.latest).order_by(items.c.id)
)


def with_key(db: Connection, key: str) -> list[Item]:
    """The newest revision of the key in each repository that has it."""
    return [Item._make(row) for row in db.execute(_WITH_KEY, {"key": key})]


def newest_revision(db: Connection, key: str, origin: str) -> Item | None:
    """Also one that was superseded together with its parent."""
    found = where(db, items.c.key == key, items.c.origin == origin)
    return found[-1] if found else None


def repos_with(db: Connection, keys: Collection[str]) -> dict[str, list[str]]:
    """For each of the keys, the repositories that have it."""
    query = select(items.c.key, items.c.repo).where(items.c.key.in_(keys), items.c.latest)
    found: dict[str, list[str]] = {}
    for key, repo in db.execute(query):
        found.setdefault(key, []).append(repo)
    return found


def reference(db: Connection, item: Item) -> str:
    """The shortest name by which `named` finds the item."""
    return reference_to(item.key, item.repo, repos_with(db, [item.key]).get(item.key, ()))


def named(db: Connection, reference: str) -> Item:
    """The item that `key` or `repo#key` names."""
    found = with_key(db, key_of(reference)) if reference.isprintable() else []
    return pick(reference, {item.repo: item for item in found})


def in_states(db: Connection, states: Iterable[State]) -> list[Item]:
    return where(db, items.c.state.in_(states))


def claimable(db: Connection) -> list[Item]:
    return sorted(in_states(db, CLAIMABLE), key=lambda item: item.changed_at)


def current(db: Connection, finished: int) -> list[Item]:
    """Every unfinished item, and at most the newest `finished` items of each final state."""
    found = in_states(db, ACTIVE)
    for state in frozenset(State) - ACTIVE:
        newest = select(items).where(items.c.state == state, items.c.latest)
        found += map(Item._make, db.execute(newest.order_by(items.c.id.desc()).limit(finished)))
    return sorted(found, key=lambda item: item.id)


def changed_since(db: Connection, moment: float) -> list[Item]:
    """Also all that are under way. Of replaced revisions, only those that merged."""
    is_recent = (items.c.changed_at >= moment) | items.c.state.in_(ACTIVE)
    return where(db, is_recent, items.c.latest | (items.c.state == State.MERGED))


def count_by_state(db: Connection) -> dict[State, int]:
    """The number of items in each state.

    Superseded revisions are included, so that the query needs only the index.
    """
    counted = db.execute(select(items.c.state, func.count()).group_by(items.c.state))
    return dict.fromkeys(State, 0) | dict(counted.all())


def set_prerequisites(db: Connection, item: Item, after: Collection[int]) -> None:
    """An epic always follows its parts too."""
    after = {*after, *(part.id for part in parts(db, item))}
    db.execute(dependencies.delete().where(dependencies.c.item_id == item.id))
    db.execute(insert(dependencies), [{"item_id": item.id, "after_id": other} for other in after])


def followed_ids(db: Connection, item: Item) -> set[int]:
    return set(db.scalars(select(dependencies.c.after_id).filter_by(item_id=item.id)))


def follow(db: Connection, item: Item, after: Iterable[int]) -> None:
    for other in after:
        db.execute(insert(dependencies).values(item_id=item.id, after_id=other))


def unfollow(db: Connection, item: Item, after: Collection[int]) -> None:
    own = dependencies.c.item_id == item.id
    db.execute(dependencies.delete().where(own, dependencies.c.after_id.in_(after)))


def unmerged_prerequisites(db: Connection, item_ids: Collection[int]) -> dict[int, list[str]]:
    """For each of the items, the keys of those that it follows and that have not merged."""
    query = (
        select(dependencies.c.item_id, items.c.key)
        .join(items, items.c.id == dependencies.c.after_id)
        .where(dependencies.c.item_id.in_(item_ids), items.c.state.not_in(_AWAIT_NOTHING))
    )
    found: dict[int, list[str]] = {}
    for item_id, key in db.execute(query.order_by(items.c.id)):
        found.setdefault(item_id, []).append(key)
    return found


def prerequisites(db: Connection, item: Item) -> list[Item]:
    """The items that it follows. A closed one has no work, and stands for those that it follows."""
    found: dict[int, Item] = {}
    pending = [item.id]
    while pending:
        edges = select(dependencies.c.after_id).where(dependencies.c.item_id.in_(pending))
        met = [other for other in where(db, items.c.id.in_(edges)) if other.id not in found]
        found |= {other.id: other for other in met}
        pending = [other.id for other in met if other.state is State.CLOSED]
    return [other for _, other in sorted(found.items()) if other.state is not State.CLOSED]


_DEPENDANTS = (
    select(items)
    .join(dependencies, dependencies.c.item_id == items.c.id)
    .where(dependencies.c.after_id == bindparam("item"), items.c.latest)
    .order_by(items.c.id)
)


def dependants(db: Connection, item: Item) -> list[Item]:
    """The items that follow it, also by way of a closed one."""
    found: dict[int, Item] = {}
    pending = [item.id]
    while pending:
        for other in map(Item._make, db.execute(_DEPENDANTS, {"item": pending.pop()}).all()):
            if other.id not in found and other.state is State.CLOSED:
                pending.append(other.id)
            found[other.id] = other
    return list(found.values())


def parts(db: Connection, *parents: Item) -> list[Item]:
    return where(db, items.c.parent_id.in_([item.id for item in parents]))


def standing_reverts(db: Connection, ids: Collection[int]) -> dict[int | None, str]:
    """By item, the key of the merged revert that undid it, unless that was undone in turn."""
    reverts = where(db, items.c.reverts_id.in_(ids) & (items.c.state == State.MERGED))
    undone = standing_reverts(db, [each.id for each in reverts]) if reverts else {}
    return {each.reverts_id: each.key for each in reverts if each.id not in undone}


def relatives(db: Connection, among: Collection[Item]) -> list[Item]:
    """Their parents and parts, the items that they revert, and those that revert them."""
    ids = [item.id for item in among]
    named = {other for item in among for other in (item.parent_id, item.reverts_id) if other}
    return where(
        db, items.c.id.in_(named) | items.c.parent_id.in_(ids) | items.c.reverts_id.in_(ids)
    )


def all_dependants(db: Connection, roots: list[Item]) -> list[Item]:
    """Those that follow any of `roots`, directly or not."""
    seen, pending, found = {item.id for item in roots}, list(roots), []
    while pending:
        later = [item for item in dependants(db, pending.pop()) if item.id not in seen]
        seen |= {item.id for item in later}
        pending += later
        found += later
    return found


def where(db: Connection, *conditions: ColumnElement[bool]) -> list[Item]:
    found = map(Item._make, db.execute(select(items).where(*conditions)))
    return sorted(found, key=lambda item: item.id)


def is_lost(item: Item) -> bool:
    """Whether the item was planned in a local repository, and its folder now holds none."""
    place = item.repo.removeprefix("file://")
    if not (item.base_commit and place.startswith("/")):
        return False
    # As git does, also try the name with `.git` added.
    signs = (Path(f"{place}{end}", name) for end in ("", ".git") for name in ("HEAD", ".git"))
    return not any(map(os.path.exists, signs))
