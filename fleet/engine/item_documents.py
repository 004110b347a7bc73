"""The documents that stages keep about one item, such as its brief and its contract."""

from typing import TypeVar

from fleet.domain.contract import Contract, open_contract
from fleet.domain.document import Stored
from fleet.engine.lease import Lease
from fleet.ledger import documents
from fleet.settings import Settings

D = TypeVar("D", bound=Stored)


class ItemDocuments:
    """Reads and writes them in the ledger, under the stage's lease."""

    def __init__(self, lease: Lease, settings: Settings) -> None:
        self._lease, self._settings = lease, settings

    def find(self, kind: type[D]) -> D | None:
        return self._lease.read(lambda db: documents.find(db, self._lease.item.id, kind))

    def keep(self, document: Stored) -> None:
        self._lease.write(lambda db: documents.keep(db, self._lease.item.id, document))

    def drop(self, kind: type[Stored]) -> None:
        self._lease.write(lambda db: documents.drop(db, self._lease.item.id, kind))

    def contract(self) -> Contract:
        """The contract, once its signature has been checked."""
        stored = self._lease.read(lambda db: documents.stored(db, self._lease.item.id, Contract))
        return open_contract(stored or {}, self._settings.signing_key())
