"""The merge stage: deliver the verified commit, and land it if nothing holds it."""

from fleet.cfactory import gate
from fleet.cfactory.landing import land, settle
from fleet.domain.lifecycle import State
from fleet.engine.job import Ending, Job
from fleet.ledger import documents, items


def run(job: Job) -> Ending:
    checkout = job.checkout()
    if landed := settle(job, checkout):
        return landed
    job.lease.check()
    item, contract = job.item, job.contract()
    verdict = job.lease.read(lambda db: documents.last_verdict(db, item.id))
    verdict = gate.require_verified(contract, verdict, checkout.tree())
    follows = job.lease.read(lambda db: items.prerequisites(db, item))
    if held := gate.hold(item, contract, verdict, follows, job.settings.merge):
        return Ending(State.FINAL_REVIEW, *held)
    return land(job, checkout)
