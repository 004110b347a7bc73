"""Connections and transactions, on SQLite or PostgreSQL."""

import contextlib
import fcntl
import functools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from fleet.domain.failure import BadInput
from fleet.ledger import forks
from fleet.ledger.migration import is_current, upgrade

_OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)


class LedgerUnavailable(Exception):
    """The database cannot be reached. The transaction may be tried again."""


class Ledger:
    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        self._file = Path(self.engine.url.database or "") if self.engine.name == "sqlite" else None
        self._migrated = False
        forks.guard(self.engine)

    @contextlib.contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed when the block ends."""
        with self.read() as db, self._turn():
            try:
                yield db
                db.commit()
            finally:
                db.rollback()

    @contextlib.contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with forks.in_use if self._file else contextlib.nullcontext():
                self._migrate()
                with self.engine.connect() as db:
                    yield db
        except (exc.DBAPIError, exc.TimeoutError) as error:
            # PostgreSQL reports the end of a frozen worker's session as an internal error.
            cut_off = getattr(error, "connection_invalidated", False)
            if not (cut_off or isinstance(error, _OUTAGES)):
                raise
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise LedgerUnavailable(f"The ledger at {self.engine.url}: {cause}") from error

    def close(self) -> None:
        self.engine.dispose()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """Make SQLite's writers queue on a file lock.

        SQLite's own busy handler sleeps and retries, which can starve a writer.
        """
        if not self._file:
            yield
            return
        lock = os.open(f"{self._file}.lock", os.O_WRONLY | os.O_CREAT, 0o666)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        finally:
            os.close(lock)

    def _migrate(self) -> None:
        if self._migrated:
            return
        if self._file:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._turn(), self.engine.begin() as db:
            if not is_current(db):
                upgrade(db)
        self._migrated = True


def upsert(dialect: str, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


@functools.cache
def replacing(dialect: str, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that replaces the row with the same primary key."""
    statement = upsert(dialect, table)
    others = {c.name: statement.excluded[c.name] for c in table.columns if not c.primary_key}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)


def _engine(url: str) -> Engine:
    try:
        address = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise BadInput("`database_url` is not a URL") from None
    if address.get_backend_name() in ("postgresql", "postgres"):
        return create_engine(
            address.set(drivername="postgresql+psycopg"),
            connect_args={
                "connect_timeout": 5,
                "tcp_user_timeout": 30_000,
                # A frozen worker must not keep its row locks from the sweep.
                "options": "-c idle_in_transaction_session_timeout=10s",
            },
            json_serializer=_json,
            pool_pre_ping=True,
        )
    if address.get_backend_name() != "sqlite" or not address.database:
        raise BadInput("`database_url` must be postgresql://... or sqlite:///FILE")
    # The driver begins at the first write. Reads before it are safe, as writers take turns.
    engine = create_engine(
        address, connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"}, json_serializer=_json
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _json(value: Any) -> str:
    """Serialise a document.

    Bytes of a file name that are not UTF-8 become `?`, since no report could be written with them.
    """
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"
    )
