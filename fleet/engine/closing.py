"""Ends an item that has nothing to deliver."""

from sqlalchemy import Connection

from fleet.domain.acceptance import Acceptance
from fleet.domain.closing import BuildAnyway, PlannedOrder, Trial, Tried
from fleet.domain.contract import Contract
from fleet.domain.item import Item
from fleet.domain.lifecycle import Stage, State
from fleet.engine import alerts
from fleet.engine.job import Job, StageResult
from fleet.ledger import attempts, documents, items


def close(job: Job, reason: str, evidence: str) -> StageResult:
    """Its issue gets the evidence, and stays open. A retry plans the item afresh."""

    def forget(db: Connection) -> None:
        documents.drop(db, job.item.id, Trial, Tried, Acceptance, Contract)
        if attempts.has_unjudged_build(db, job.item):
            attempts.judge(db, job.item, reason)
        if not job.item.must_cancel:
            alerts.tell_issue(db, job.settings, job.item._replace(reason=reason, detail=evidence))

    return StageResult(State.CLOSED, reason, evidence, stage=Stage.PLAN, writes=forget)


def overrule(db: Connection, item: Item) -> None:
    """A person's retry sets aside a closing, and an order that only the planner chose."""
    if item.state not in (State.CLOSED, State.SKIPPED):
        return
    order = documents.find(db, item.id, PlannedOrder) or PlannedOrder()
    if item.state is State.CLOSED or order.duplicate_of:
        documents.keep(db, item.id, BuildAnyway())
    items.unfollow(db, item, order.after)
    documents.drop(db, item.id, PlannedOrder)
