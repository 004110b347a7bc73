"""The merge stage: deliver the verified commit, and land it if nothing holds it."""

from fleet.cfactory import gate
from fleet.cfactory.landing import land, reverify, settle
from fleet.engine.job import Job, StageResult
from fleet.forge.address import locate


def run(job: Job) -> StageResult:
    if job.item.verification_id is None and not job.item.landing_commit:
        return reverify(job)  # An earlier holder saved a combined tree, and got no further.
    if repository := locate(job.settings, job.item.repo):
        from fleet.cfactory.delivery import deliver

        return deliver(job, repository)
    checkout = job.work.checkout()
    if landed := settle(job, checkout):
        return landed
    job.lease.check()
    return gate.held(job, *gate.evidence(job, checkout)) or land(job, checkout)
