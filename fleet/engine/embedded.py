"""kombu's SQLite transport, made quick to poll, safe to fork and bounded in size."""

from queue import Empty
from typing import Any

from kombu.transport import TRANSPORT_ALIASES, sqlalchemy
from sqlalchemy import NullPool, create_engine, text

from fleet.ledger import forks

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
                return operation(*arguments)
            finally:
                self.session.close()

    def _new_queue(self, queue: str, **_: Any) -> None:
        self._briefly(super()._new_queue, queue)

    def _put(self, queue: str, payload: Any, **_: Any) -> None:
        self._briefly(super()._put, queue, payload)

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


def register() -> None:
    TRANSPORT_ALIASES["sqla"] = f"{__name__}:Transport"
