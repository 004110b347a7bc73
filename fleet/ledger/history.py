"""What happened to an item: its completion events and its log."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, insert, select

from fleet.domain.event import CompletionEvent
from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.ledger import items
from fleet.ledger.clock import NOW
from fleet.ledger.tables import events, logs
from fleet.ledger.tables import items as item_table

_ADD_EVENT = insert(events)
_ADD_LOG = insert(logs).values(at=NOW)


def add_event(db: Connection, item_id: int, event: CompletionEvent) -> None:
    db.execute(_ADD_EVENT, {"item_id": item_id, "body": event.as_json()})


def events_of(db: Connection, item_id: int) -> list[CompletionEvent]:
    bodies = db.scalars(select(events.c.body).filter_by(item_id=item_id).order_by(events.c.id))
    return [CompletionEvent.model_validate(body) for body in bodies]


def add_log(db: Connection, item_id: int, text: str) -> None:
    db.execute(_ADD_LOG, {"item_id": item_id, "text": text})


def log_of(db: Connection, item_id: int, after: int = 0) -> tuple[str, int]:
    """The log past the cursor `after`, and the cursor at its end."""
    query = select(logs.c.id, logs.c.text).filter_by(item_id=item_id).where(logs.c.id > after)
    rows = db.execute(query.order_by(logs.c.id)).all()
    return "".join(row.text for row in rows), rows[-1].id if rows else after


def log_tail(db: Connection, item_id: int, after: int, chars: int) -> tuple[str, int]:
    """As `log_of`, but only the last `chars` characters, with a line to say so."""
    query = select(logs.c.id, logs.c.text).filter_by(item_id=item_id).where(logs.c.id > after)
    text, cursor = "", after
    with db.execute(query.order_by(logs.c.id.desc()).execution_options(yield_per=100)) as rows:
        for row in rows:
            text, cursor = row.text + text, max(cursor, row.id)
            if len(text) > chars:
                return f"[`fleet logs` has the lines before these]\n{text[-chars:]}", cursor
    return text, cursor


def first_logged(db: Connection, item_id: int, words: str) -> float | None:
    first = select(func.min(logs.c.at)).where(logs.c.item_id == item_id)
    moment: float | None = db.scalar(first.where(logs.c.text.contains(words, autoescape=True)))
    return moment


def last_line(db: Connection, item_id: int) -> str:
    newest = select(logs.c.text).filter_by(item_id=item_id).order_by(logs.c.id.desc()).limit(1)
    return str(db.scalar(newest) or "").rstrip().rpartition("\n")[2]


def items_with_expired_log(db: Connection, before: float, settled: Iterable[State]) -> list[Item]:
    """Finished or superseded items that last changed before `before` and still have a log."""
    logged = select(logs.c.item_id).where(logs.c.at < before)
    over = item_table.c.state.in_(settled) | ~item_table.c.latest
    return items.where(db, item_table.c.id.in_(logged), item_table.c.changed_at < before, over)


def drop_log(db: Connection, item_id: int) -> None:
    db.execute(logs.delete().where(logs.c.item_id == item_id))
