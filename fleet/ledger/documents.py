"""An item's documents, the newest of each kind, and its verdicts."""

from collections.abc import Collection
from typing import TypeVar

from pydantic import ValidationError
from sqlalchemy import Connection, func, insert, select

from fleet.domain.document import Document, Json, Stored
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.verification import Verdict
from fleet.ledger.database import replacing
from fleet.ledger.tables import documents, verifications

D = TypeVar("D", bound=Stored)
R = TypeVar("R", bound=Document)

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
    if body is None:
        return None
    if document := readable(kind, body):
        return document
    raise EnvironmentBlocked(
        "record_damaged",
        f"The item's {kind.stored_as} in the ledger is damaged. Restore the ledger from a backup, "
        "or make any edit to the brief and submit it again, which starts a new revision.",
    )


def readable(kind: type[R], body: object) -> R | None:
    """The stored document, or None if it is damaged."""
    try:
        return kind.model_validate(body)
    except ValidationError:
        return None


def of_items(db: Connection, item_ids: Collection[int], kind: type[D]) -> dict[int, D]:
    """By item, leaving out any that is damaged."""
    query = select(documents.c.item_id, documents.c.body).filter_by(kind=kind.stored_as)
    rows = db.execute(query.where(documents.c.item_id.in_(item_ids)))
    return {item_id: document for item_id, body in rows if (document := readable(kind, body))}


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
    """None if there is none, or it is damaged."""
    return readable(Verdict, last_verdicts(db, [item_id]).get(item_id))
