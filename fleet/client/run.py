"""Work that was just submitted or steered, to be waited for."""

import contextlib
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from fleet.domain.item import Item
from fleet.domain.lifecycle import ACTIVE
from fleet.domain.report import ItemResult, Results, RunReport
from fleet.ledger import clock, history, items, results, waves
from fleet.ledger.database import Ledger, LedgerUnavailable
from fleet.settings import Settings

if TYPE_CHECKING:
    from fleet.client.supervisor import Supervisor

NOT_RUNNING = (
    "No worker is alive. The work is kept: start the fleet with `fleet up` or `fleet run`."
)
_POLL_S = 0.2


class FleetNotRunning(Exception):
    """No worker is alive, so waiting would never end."""


class Watched(Protocol):
    """What a run needs of the `Fleet` that made it."""

    settings: Settings
    ledger: Ledger
    supervisor: "Supervisor | None"

    def is_running(self) -> bool: ...

    def report(self, wave: str | None = None) -> Results: ...


class Run:
    """A wave; or, after a person's event, one item with everything that follows it."""

    def __init__(self, fleet: Watched, wave_id: str, item_id: int | None = None) -> None:
        self.fleet, self.wave_id, self._item_id = fleet, wave_id, item_id
        self._seen_at = time.monotonic()

    def wait(self, timeout: float | None = None) -> ItemResult:
        """Block until nothing is under way. Returns the first item; `results` has them all."""
        for _ in self.follow(timeout):
            pass
        return self.results().items[0]

    def follow(self, timeout: float | None = None) -> Iterator[list[Item]]:
        """The items, several times a second, until none is under way. Raises TimeoutError."""
        began = self._seen_at = time.monotonic()
        while True:
            with self._outlasting_outages():
                current = self._items()
                yield current
                if not any(item.state in ACTIVE for item in current):
                    return
                if not self.fleet.is_running():
                    raise FleetNotRunning(NOT_RUNNING)
            if self.fleet.supervisor and (fault := self.fleet.supervisor.fault):
                raise FleetNotRunning(fault)
            if timeout is not None and time.monotonic() - began > timeout:
                raise TimeoutError(f"Wave {self.wave_id} is still under way after {timeout:g} s.")
            time.sleep(_POLL_S)

    def activity(self, shown: list[Item]) -> list[tuple[Item, float, str]]:
        """Each item with the seconds since it last moved, and the last line of its log."""
        with contextlib.suppress(LedgerUnavailable), self.fleet.ledger.read() as db:
            now = clock.now(db)
            return [(item, now - item.active_at, history.last_line(db, item.id)) for item in shown]
        return []

    def results(self) -> Results:
        if self._item_id is None:
            return self.fleet.report(self.wave_id)
        shown = self._items()
        with self.fleet.ledger.read() as db:
            return results.results(db, self.wave_id, shown, self.fleet.settings.limits.stall_s)

    def report(self) -> RunReport:
        return self.results().run_report

    def _items(self) -> list[Item]:
        with self.fleet.ledger.read() as db:
            if self._item_id is None:
                return waves.members(db, self.wave_id)
            found = {self._item_id: items.get(db, self._item_id)}
            pending = list(found.values())
            while pending:
                later = [i for i in items.dependants(db, pending.pop()) if i.id not in found]
                found |= {item.id: item for item in later}
                pending += later
            return list(found.values())

    @contextlib.contextmanager
    def _outlasting_outages(self) -> Iterator[None]:
        """Ride out a ledger that is away for no longer than `stall_s`."""
        try:
            yield
            self._seen_at = time.monotonic()
        except LedgerUnavailable:
            if time.monotonic() - self._seen_at > self.fleet.settings.limits.stall_s:
                raise
