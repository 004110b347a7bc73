"""The landing slot: one item at a time lands in a repository."""

from sqlalchemy import Connection, bindparam, select

from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.ledger import items
from fleet.ledger.clock import NOW
from fleet.ledger.database import upsert
from fleet.ledger.tables import items as item_table
from fleet.ledger.tables import landing_slots

WAIT_REASON = "landing_slot"

_GIVE_UP = landing_slots.delete().where(landing_slots.c.item_id == bindparam("item"))


def take(db: Connection, item: Item, seconds: float) -> bool:
    """Take or renew the slot for `seconds`. A slot whose deadline has passed counts as free."""
    held = {"item_id": item.id, "due_at": NOW + seconds}
    statement = upsert(db.dialect.name, landing_slots).values(repo=item.repo, **held)
    free = (landing_slots.c.item_id == item.id) | (landing_slots.c.due_at < NOW)
    taken = statement.on_conflict_do_update(index_elements=["repo"], set_=held, where=free)
    return db.scalar(taken.returning(landing_slots.c.item_id)) is not None


def give_up(db: Connection, item: Item) -> bool:
    return db.execute(_GIVE_UP, {"item": item.id}).rowcount > 0


def extend_all(db: Connection, seconds: float) -> None:
    db.execute(landing_slots.update().values(due_at=landing_slots.c.due_at + seconds))


def is_free(db: Connection, repo: str) -> bool:
    held = select(landing_slots).filter_by(repo=repo).where(landing_slots.c.due_at >= NOW)
    return db.execute(held).first() is None


def next_in_line(db: Connection, repo: str) -> Item | None:
    columns = item_table.c
    line = items.where(
        db, columns.state == State.WAITING, columns.reason == WAIT_REASON, columns.repo == repo
    )
    return min(line, key=lambda item: item.changed_at, default=None)
