"""Background tasks that a worker runs on its own threads, without beat or the broker."""

import contextlib
import os
import signal
import time

from fleet.engine import lease, stopped_work, workspaces
from fleet.engine.routine import Routine
from fleet.engine.runtime import Runtime
from fleet.engine.sweep import is_due, sweep
from fleet.ledger import presence
from fleet.ledger.database import LedgerUnavailable
from fleet.settings import STOP_GRACE_S, SUPERVISOR_VARIABLE


class Housekeeping:
    def __init__(self, runtime: Runtime, name: str, queues: list[str], concurrency: int) -> None:
        self.runtime, self.name, self.queues, self.concurrency = runtime, name, queues, concurrency
        limits = runtime.settings.limits
        self._reporting = Routine(self.report, limits.lease_s / 4)
        self._pushing = Routine(self.push_stopped_work, limits.sweep_s)
        self.routines = [
            self._reporting,
            Routine(self.stand_in_for_beat, limits.sweep_s / 4),
            Routine(self.tidy, limits.lease_s),
            self._pushing,
        ]

    def start(self) -> None:
        for routine in self.routines:
            routine.start()

    def stop(self) -> None:
        self._pushing.finish(10)  # The watchdog may just have stopped a wave's last item.
        for routine in self.routines:
            routine.stopped.set()
        self._reporting.finish(5)
        with contextlib.suppress(LedgerUnavailable), self.runtime.ledger.write() as db:
            presence.leave(db, self.name)

    def report(self) -> None:
        with self.runtime.ledger.write() as db:
            presence.report(db, self.name, self.queues, self.concurrency)

    def stand_in_for_beat(self) -> None:
        if not lease.shutting_down() and is_due(self.runtime):
            sweep(self.runtime)

    def tidy(self) -> None:
        workspaces.remove_abandoned(self.runtime.settings)
        workspaces.remove_unused_caches(self.runtime.settings)
        stopped_work.remove_unused_mirrors(self.runtime)

    def push_stopped_work(self) -> None:
        stopped_work.publish_pending(self.runtime)


def follow_supervisor() -> None:
    """Stop this process when the `fleet run` or `fleet up` that started it is gone."""
    if not (parent := os.environ.get(SUPERVISOR_VARIABLE)):
        return

    def stop_if_orphaned() -> None:
        if os.getppid() != int(parent):
            os.kill(os.getpid(), signal.SIGTERM)
            # Celery does not act on that while it retries a reply to a broker that is gone.
            time.sleep(STOP_GRACE_S)
            os.kill(os.getpid(), signal.SIGKILL)

    Routine(stop_if_orphaned, 0.5).start()
