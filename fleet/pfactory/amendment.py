"""Adds a person's request for changes to the signed contract, and sends the work to a fixer."""

from datetime import UTC, datetime

from sqlalchemy import Connection

from fleet.domain.change_requests import ChangeRequests
from fleet.domain.contract import Contract, Lane
from fleet.domain.evidence import Finding, Handback
from fleet.domain.lifecycle import Stage, State
from fleet.engine.job import Job, StageResult
from fleet.ledger import documents


def amend(job: Job, asked: ChangeRequests) -> StageResult | None:
    """None if the contract holds every request already, or must be made anew."""
    is_signed = job.lease.read(lambda db: documents.stored(db, job.item.id, Contract))
    contract = job.documents.contract() if asked.requests and is_signed else None
    if contract is None or contract.change_requests == asked.texts:
        return None
    signed_at = datetime.now(UTC).isoformat(timespec="seconds")
    amended = contract.model_copy(update={"change_requests": asked.texts})
    finding = Finding(
        lane=Lane.STATIC,
        code="changes_requested",
        expected="the work as it is, with the change that a person asked for after reading it",
        observed=asked.requests[-1].text,
    )
    handback = Handback(
        correlation_key=job.item.key,
        commit=str(job.item.commit),
        source="person",
        findings=(finding,),
    )

    def record(db: Connection) -> None:
        documents.keep(db, job.item.id, amended.signed(job.settings.signing_key(), signed_at))
        documents.keep(db, job.item.id, handback)

    return StageResult(
        State.QUEUED, "changes_requested", stage=Stage.REPAIR, status="amended", writes=record
    )
