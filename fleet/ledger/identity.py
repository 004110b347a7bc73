"""The name that tells this ledger's fleet from any other."""

import secrets

from fleet.domain.document import Stored
from fleet.ledger import facts
from fleet.ledger.database import Ledger, upsert
from fleet.ledger.tables import facts as fact_table

_NAME = "own"


class Identity(Stored, stored_as="Identity"):
    id: str


def fleet_id(ledger: Ledger) -> str:
    """Made on first use. Every machine gets the same one, however it spells the ledger's URL."""
    with ledger.read() as db:
        if known := facts.find(db, _NAME, Identity):
            return known.id
    with ledger.write() as db:
        made = Identity(id=secrets.token_hex(6))
        row = {"kind": made.stored_as, "name": _NAME, "body": made.as_json()}
        db.execute(upsert(db.dialect.name, fact_table).on_conflict_do_nothing(), row)
        if known := facts.find(db, _NAME, Identity):
            return known.id
        facts.keep(db, _NAME, made)  # The stored one is damaged.
        return made.id
