"""The merge stage on a forge: deliver as a pull request, and have the forge merge it."""

from fleet.cfactory import checks, gate
from fleet.cfactory.landed import find_landed
from fleet.cfactory.landing import NO_INTENT, base_head, combine, queue_for_slot
from fleet.cfactory.proposal import (
    branch_of,
    known_pull,
    proposal_of,
    propose,
    respect_closure,
    take_in_commits,
)
from fleet.domain.failure import EnvironmentBlocked, MustWait
from fleet.domain.lifecycle import State
from fleet.engine.job import Job, StageResult
from fleet.forge import wording
from fleet.forge.address import Repository
from fleet.forge.api import ForgeRefused, ForgeUnavailable, RateLimited
from fleet.forge.client import Forge, Pull
from fleet.forge.kinds import connect
from fleet.git.checkout import Checkout
from fleet.git.remote import remote_head

_NOT_THIS_WAY = 405
_REFUSALS = (403, _NOT_THIS_WAY, 409, 422, 423)


def deliver(job: Job, repository: Repository) -> StageResult:
    try:
        with connect(repository, job.lease.moved) as forge:
            return _deliver(job, forge)
    except RateLimited as limit:
        raise MustWait("rate_limited", str(limit), limit.seconds) from None
    except ForgeUnavailable as outage:
        checks.pause(job, "forge_unavailable", str(outage))
        detail = f"{outage} It did not come back within forge_checks_s."
        raise EnvironmentBlocked("forge_unavailable", detail) from None


def _deliver(job: Job, forge: Forge) -> StageResult:
    pull = known_pull(job, forge)
    if pull and _is_watched(job, pull):
        # Most looks at running checks end here, before anything is cloned.
        if waiting := queue_for_slot(job):
            return waiting
        checks.await_checks(job, forge)
    checkout = job.work.checkout()
    tip = remote_head(job.bench, job.item.repo, branch_of(job.item))
    head = base_head(job, checkout)
    contract, verdict = gate.evidence(job, checkout)
    if landed_as := find_landed(job, checkout, pull, head):
        return landed_as
    job.lease.update(**NO_INTENT)
    job.lease.check()
    if pull and not pull.is_open:
        outcome = None if pull.merged_as else respect_closure(job, forge, pull)
        if isinstance(outcome, StageResult):
            return outcome
        pull = outcome
    if changed := take_in_commits(job, checkout, tip, head):
        return changed
    pull = propose(job, forge, checkout, verdict, pull, tip)
    return gate.held(job, contract, verdict) or _land(job, forge, checkout, pull, head)


def _is_watched(job: Job, pull: Pull) -> bool:
    item, proposal = job.item, proposal_of(job)
    unchanged = pull.is_open and pull.head == item.commit == proposal.commit
    return proposal.watched and unchanged and item.waited_s > 0 and not item.landing_commit


def _land(job: Job, forge: Forge, checkout: Checkout, pull: Pull, head: str) -> StageResult:
    if waiting := queue_for_slot(job):
        return waiting
    if not checkout.is_ancestor(head, checkout.head):
        return combine(job, checkout, head)
    if ending := checks.judge(job, forge):
        return ending
    methods = forge.merge_methods()
    # A forge pins a merge to the head alone, so the base is looked at last of all.
    head = base_head(job, checkout)
    if not checkout.is_ancestor(head, checkout.head):
        return combine(job, checkout, head)
    job.lease.update(landing_base=head, landing_commit=checkout.head)
    if job.item.cancel_requested:
        job.lease.update(**NO_INTENT)
        return StageResult(State.QUEUED)
    refusal = _merge(job, forge, pull, methods)
    pull, now = forge.pull(pull.number), base_head(job, checkout)
    if landed_as := find_landed(job, checkout, pull, now):
        return landed_as
    if refusal is None:
        detail = f"The forge agreed to merge {pull.url}, and has not done so."
        checks.pause(job, "forge_merge", detail)
        raise EnvironmentBlocked("merge_missing", detail)
    job.lease.update(**NO_INTENT)
    if now != head or forge.is_passing_refusal(refusal.status, refusal.said):
        checks.pause(job, "forge_merge", f"{pull.url} cannot be merged yet: {refusal.said}.")
    return _refused(forge, pull, refusal)


def _merge(job: Job, forge: Forge, pull: Pull, methods: list[str]) -> ForgeRefused | None:
    """A branch's rules may forbid a method that its repository allows. Then the next is tried."""
    item, refusals = job.item, []
    title = f"{wording.pull_title(job.bench.scrub(item.title))} (#{pull.number})"
    message = f"Fleet-Key: {item.key}\nVerified-Tree: {item.tree}"
    for method in methods:
        try:
            forge.merge(pull, str(item.commit), method, title, message)
        except ForgeRefused as refusal:
            if refusal.status not in _REFUSALS:
                raise
            if forge.is_passing_refusal(refusal.status, refusal.said):
                return refusal
            refusals.append(refusal)
            if refusal.status != _NOT_THIS_WAY:
                break
        else:
            return None
    said = "The repository allows no method of merging"
    return refusals[0] if refusals else ForgeRefused(_NOT_THIS_WAY, said, said)


def _refused(forge: Forge, pull: Pull, refusal: ForgeRefused) -> StageResult:
    if forge.protection(pull.base).enabled:
        detail = f"Branch protection on {pull.base} forbids merging {pull.url}: {refusal.said}."
        return StageResult(State.FINAL_REVIEW, "branch_protected", detail)
    detail = f"The forge refused to merge {pull.url}: {refusal.said}."
    return StageResult(State.FINAL_REVIEW, "merge_refused", detail)
