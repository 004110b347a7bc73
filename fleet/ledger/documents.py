"""An item's documents, the newest of each kind, and its verdicts."""

from collections.abc import Collection
from typing import TypeVar

from sqlalchemy import Connection, func, insert, select

from fleet.domain.document import Json, Stored
from fleet.domain.verification import Verdict
from fleet.ledger.database import replacing
from fleet.ledger.tables import documents, verifications

D = TypeVar("D", bound=Stored)

_ADD_VERDICT = insert(verifications).returning(verifications.c.id)


def keep(db: Connection, item_id: int, document: Stored) -> None:
    row = {"item_id": item_id, "kind": document.stored_as, "body": document.as_json()}
    db.execute(replacing(db.dialect.name, documents), row)


def stored(db: Connection, item_id: int, kind: type[Stored]) -> Json | None:
    body: Json | None = db.scalar(
        select(documents.c.body).filter_by(item_id=item_id, kind=kind.stored_as)
    )
    return body


def find(db: Connection, item_id: int, kind: type[D]) -> D | None:
    body = stored(db, item_id, kind)
    return None if body is None else kind.model_validate(body)


def of_items(db: Connection, item_ids: Collection[int], kind: type[D]) -> dict[int, D]:
    query = select(documents.c.item_id, documents.c.body).filter_by(kind=kind.stored_as)
    rows = db.execute(query.where(documents.c.item_id.in_(item_ids)))
    return {item_id: kind.model_validate(body) for item_id, body in rows}


def drop(db: Connection, item_id: int, *kinds: type[Stored]) -> None:
    named = documents.c.kind.in_([kind.stored_as for kind in kinds])
    db.execute(documents.delete().where(documents.c.item_id == item_id, named))


def add_verdict(db: Connection, item_id: int, verdict: Verdict) -> Json:
    """Store the verdict, and return the columns that tie the item to it."""
    passed = verdict.verdict == "pass"
    row = {"item_id": item_id, "tree": verdict.tree, "passed": passed, "verdict": verdict.as_json()}
    number = db.scalar(_ADD_VERDICT, row)
    return {"verification_id": number, "tree": verdict.tree, "verified": passed}


def last_verdicts(db: Connection, item_ids: Collection[int]) -> dict[int, Json]:
    newest = (
        select(func.max(verifications.c.id))
        .where(verifications.c.item_id.in_(item_ids))
        .group_by(verifications.c.item_id)
    )
    query = select(verifications.c.item_id, verifications.c.verdict)
    return {row[0]: row[1] for row in db.execute(query.where(verifications.c.id.in_(newest)))}


def last_verdict(db: Connection, item_id: int) -> Verdict | None:
    body = last_verdicts(db, [item_id]).get(item_id)
    return None if body is None else Verdict.model_validate(body)
