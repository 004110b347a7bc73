"""kombu's SQLite transport, made quick to poll, safe to fork and bounded in size.

A damaged file is replaced by an empty one. That loses nothing: the sweep sends its messages again.
"""

import contextlib
import fcntl
import sqlite3
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import TRANSPORT_ALIASES, sqlalchemy
from sqlalchemy import NullPool, create_engine, exc, text

from fleet.engine.logging import log
from fleet.ledger import forks
from fleet.ledger.faults import is_damage
from fleet.settings import Settings

_WAITING = text(
    "SELECT 1 FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id"
    " WHERE name = :queue AND visible LIMIT 1"
)


class Channel(sqlalchemy.Channel):  # type: ignore[misc]
    def _engine_from_config(self) -> Any:
        url = self.connection.client.hostname
        return create_engine(url, poolclass=NullPool, connect_args={"timeout": 30})

    def _briefly(self, operation: Any, *arguments: Any) -> Any:
        with forks.in_use:
            try:
                return self._once(operation, *arguments)
            except exc.DatabaseError as error:
                if not is_damage(error):
                    raise
                self._replace_file(str(error.orig))
            return self._once(operation, *arguments)

    def _once(self, operation: Any, *arguments: Any) -> Any:
        try:
            return operation(*arguments)
        finally:
            if self._session:
                self._session.close()

    def _replace_file(self, cause: str) -> None:
        engine = self._engine_from_config()
        file = Path(engine.url.database)
        with Path(f"{file}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if damage(file):  # Another process may have replaced it already.
                log.warning("broker_file_replaced", file=str(file), cause=cause)
                Path(f"{file}-journal").unlink(missing_ok=True)
                file.unlink()
            sqlalchemy.metadata.create_all(engine)

    def _new_queue(self, queue: str, **_: Any) -> None:
        self._briefly(super()._new_queue, queue)

    def _put(self, queue: str, payload: Any, **_: Any) -> None:
        self._briefly(super()._put, queue, payload)

    def _purge(self, queue: str) -> Any:
        return self._briefly(super()._purge, queue)

    def _size(self, queue: str) -> Any:
        return self._briefly(super()._size, queue)

    def _get(self, queue: str) -> Any:
        return self._briefly(self._take, queue)

    def _take(self, queue: str) -> Any:
        """An idle poll takes no write lock, and delivered messages are not kept."""
        if self.session.scalar(_WAITING, {"queue": queue}) is None:
            raise Empty
        self.session.execute(text("DELETE FROM kombu_message WHERE NOT visible"))
        self.session.commit()
        return super()._get(queue)


class Transport(sqlalchemy.Transport):  # type: ignore[misc]
    Channel = Channel
    polling_interval = 0.1

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        """A worker acknowledges and notices a stop only between these calls, so keep them short."""
        super().drain_events(connection, timeout and min(timeout, self.polling_interval))


def file_of(settings: Settings) -> Path:
    return settings.home / "broker.db"


def damage(file: Path) -> str | None:
    """What is wrong with the broker's file, if it exists and SQLite finds it damaged."""
    if not file.exists():
        return None
    try:
        with forks.in_use, contextlib.closing(sqlite3.connect(file, timeout=30)) as db:
            [found] = db.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error) if is_damage(error) else None
    return None if found == "ok" else str(found)


def register() -> None:
    TRANSPORT_ALIASES["sqla"] = f"{__name__}:Transport"
