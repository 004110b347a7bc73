"""Whether the fleet itself is in working order."""

from typing import ClassVar

from pydantic import Field

from fleet.domain.attempt import ProviderHealth, Usage
from fleet.domain.document import Document, Stored
from fleet.domain.failure import DiskFull


class Worker(Document):
    name: str
    queues: tuple[str, ...]
    concurrency: int
    seen_at: float


class SweepMemory(Stored, stored_as="SweepMemory"):
    """When the last sweep ran, and when each queue was last seen to have a working consumer."""

    NAME: ClassVar[str] = "last"

    at: float
    served_at: dict[str, float] = Field(default_factory=dict)


class FactoryHealth(Document):
    name: str
    workers: int
    queued: int
    running: int


class FleetHealth(Document):
    now: float
    factories: tuple[FactoryHealth, ...]
    providers: tuple[ProviderHealth, ...]
    last_sweep_age_s: float | None
    sweep_overdue: bool
    usage_last_day: Usage
    full_disk: str | None = Field(None, description="A folder on a full disk of this machine.")

    @property
    def running(self) -> bool:
        return any(factory.workers for factory in self.factories)

    @property
    def problems(self) -> tuple[str, ...]:
        if self.full_disk:
            return (DiskFull(self.full_disk).detail,)
        if not self.running:
            return ("No worker is alive. Start the fleet with `fleet up` or `fleet run`.",)
        found = [f"No {f.name} worker is alive." for f in self.factories if not f.workers]
        if self.sweep_overdue:
            found.append("The fleet's self-check is overdue, so nothing is recovered.")
        return tuple(found)
