"""The queue in which items wait to land in one repository."""

from fleet.domain.lifecycle import State
from fleet.engine.deadlines import landing_s
from fleet.engine.job import Job, StageResult
from fleet.ledger import slots


def queue_for_slot(job: Job) -> StageResult | None:
    """None once the item holds the slot. Time in this queue counts against no other wait."""
    seconds = landing_s(job.settings)
    if job.lease.write(lambda db: slots.take(db, job.item, seconds)):
        return None
    detail = "Another change is landing in this repository."
    return StageResult(State.WAITING, slots.WAIT_REASON, detail, changes={"due_in": seconds})
