"""A function that is called at intervals on its own thread."""

import threading
from collections.abc import Callable

from fleet.engine.logging import log
from fleet.ledger.database import LedgerUnavailable


class Routine(threading.Thread):
    """Calls `duty` at once and then every `interval_s`, even if an earlier call raised."""

    def __init__(self, duty: Callable[[], None], interval_s: float) -> None:
        super().__init__(name=getattr(duty, "__name__", None), daemon=True)
        self.duty, self.interval_s = duty, interval_s
        self.stopped = threading.Event()
        self._last_round = False

    def run(self) -> None:
        self._once()
        while not self.stopped.wait(self.interval_s):
            self._once()
        if self._last_round:
            self._once()

    def finish(self, within_s: float) -> None:
        """Stop after one more round, waiting at most `within_s` for it."""
        self._last_round = True
        self.stopped.set()
        if self.is_alive():
            self.join(within_s)

    def _once(self) -> None:
        try:
            self.duty()
        except LedgerUnavailable as error:
            log.warning(error.reason, duty=self.name, cause=str(error))
        except Exception:
            log.exception("duty_failed", duty=self.name)
