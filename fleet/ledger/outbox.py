"""Messages for the outside world, written with the change that causes them and sent later."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from fleet.domain.document import Json
from fleet.domain.report import SentNotification
from fleet.ledger.clock import NOW
from fleet.ledger.database import upsert
from fleet.ledger.tables import items, outbox

LOG = "log"
WEBHOOK = "webhook"


class Letter(NamedTuple):
    id: int
    item_id: int
    channel: str
    body: Json
    tries: int


def post(db: Connection, item_id: int, channel: str, cause: str, once: str, body: Json) -> bool:
    """False if the channel already has a letter marked `once`. The log needs no courier."""
    timing = {"sent_at" if channel == LOG else "due_at": NOW}
    row = upsert(db.dialect.name, outbox).values(
        item_id=item_id, channel=channel, cause=cause, once=once, body=body, **timing
    )
    return db.scalar(row.on_conflict_do_nothing().returning(outbox.c.id)) is not None


def take(db: Connection, channel: str, retry_in_s: float) -> Letter | None:
    """The channel's oldest due letter. Unless it is closed, it comes due again by itself."""
    due = select(outbox.c.id).filter_by(channel=channel).where(outbox.c.due_at <= NOW)
    oldest = due.order_by(outbox.c.id).limit(1).with_for_update(skip_locked=True)
    taken = update(outbox).where(outbox.c.id == oldest.correlate(None).scalar_subquery())
    later = taken.values(tries=outbox.c.tries + 1, due_at=NOW + retry_in_s)
    row = db.execute(later.returning(*(outbox.c[name] for name in Letter._fields))).first()
    return Letter(*row) if row else None


def postpone(db: Connection, letter: Letter, seconds: float) -> None:
    db.execute(update(outbox).filter_by(id=letter.id).values(due_at=NOW + seconds))


def close(db: Connection, letter: Letter, *, sent: bool) -> None:
    done = update(outbox).filter_by(id=letter.id)
    db.execute(done.values(due_at=None, sent_at=NOW if sent else None))


def first_notified(db: Connection, item_id: int, cause: str) -> float | None:
    first = select(func.min(outbox.c.sent_at)).filter_by(item_id=item_id, cause=cause, channel=LOG)
    moment: float | None = db.scalar(first)
    return moment


def notifications_sent(db: Connection, item_ids: Collection[int]) -> list[SentNotification]:
    query = (
        select(items.c.key.label("task_id"), outbox.c.cause, outbox.c.channel)
        .join_from(outbox, items)
        .where(outbox.c.item_id.in_(item_ids), outbox.c.channel != WEBHOOK)
        .where(outbox.c.sent_at.is_not(None))
        .order_by(outbox.c.id)
    )
    return [SentNotification.model_validate(row._asdict()) for row in db.execute(query)]
