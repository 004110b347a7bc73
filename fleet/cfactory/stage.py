"""The merge stage: deliver the verified commit, and land it if nothing holds it."""

from fleet.cfactory import gate
from fleet.cfactory.landing import land, settle
from fleet.engine.job import Ending, Job
from fleet.forge.address import locate


def run(job: Job) -> Ending:
    if repository := locate(job.settings, job.item.repo):
        from fleet.cfactory.delivery import deliver

        return deliver(job, repository)
    checkout = job.checkout()
    if landed := settle(job, checkout):
        return landed
    job.lease.check()
    return gate.held(job, *gate.evidence(job, checkout)) or land(job, checkout)
