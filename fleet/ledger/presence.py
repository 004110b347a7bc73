"""Which workers are alive."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from fleet.domain.health import Worker
from fleet.ledger.clock import NOW
from fleet.ledger.database import replacing
from fleet.ledger.tables import workers


def report(db: Connection, name: str, queues: Collection[str], concurrency: int) -> None:
    seen = {"queues": sorted(queues), "concurrency": concurrency, "seen_at": NOW}
    db.execute(replacing(db.dialect.name, workers).values(name=name, **seen))


def leave(db: Connection, name: str) -> None:
    db.execute(workers.delete().where(workers.c.name == name))


def alive(db: Connection, within_s: float) -> list[Worker]:
    rows = db.execute(select(workers).where(workers.c.seen_at > NOW - within_s))
    return [Worker.model_validate(row._asdict()) for row in rows]


def forget_silent(db: Connection, for_s: float) -> None:
    db.execute(workers.delete().where(workers.c.seen_at < NOW - for_s))
