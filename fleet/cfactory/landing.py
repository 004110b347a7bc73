"""Puts a verified commit on the base branch: one at a time, and exactly once."""

from fleet.domain.contract import Lane
from fleet.domain.evidence import Finding
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.lifecycle import Stage, State
from fleet.engine.deadlines import landing_s
from fleet.engine.handback import reject
from fleet.engine.job import Job, StageResult
from fleet.git import pushing
from fleet.git.checkout import Checkout
from fleet.git.remote import checked_out_at, remote_head
from fleet.ledger import items, slots

NO_INTENT = {"landing_base": None, "landing_commit": None}
_RACES = 5


def settle(job: Job, checkout: Checkout) -> StageResult | None:
    """Ask the remote what became of a landing that an earlier holder began."""
    if not job.item.landing_commit:
        return None
    if checkout.is_ancestor(job.item.landing_commit, base_head(job, checkout)):
        return merged(job, checkout)
    job.lease.update(**NO_INTENT)
    return None


def land(job: Job, checkout: Checkout) -> StageResult:
    item, commit, base = job.item, checkout.head, str(job.item.base)
    users_tree = checked_out_at(job.bench, item.repo, base)
    if users_tree and not item.approved:
        detail = f"{base} is checked out in {users_tree}, which only `fleet approve` touches."
        return StageResult(State.FINAL_REVIEW, "base_checked_out", detail)
    if waiting := queue_for_slot(job):
        return waiting
    for _ in range(_RACES):
        head = base_head(job, checkout)
        if checkout.is_ancestor(commit, head):
            return merged(job, checkout)
        if not checkout.is_ancestor(head, commit):
            return combine(job, checkout, head)
        job.lease.update(landing_base=head, landing_commit=commit)
        if job.item.cancel_requested:
            return StageResult(State.QUEUED, writes=lambda db: items.amend(db, item, **NO_INTENT))
        if users_tree:
            push = pushing.fast_forward(checkout.repository, users_tree, head, commit)
        else:
            push = pushing.land(checkout.repository, base, head, commit)
        if push.outcome == "pushed":
            return merged(job, checkout)
        if landed := settle(job, checkout):
            return landed
        if push.outcome == "refused":
            return StageResult(State.FINAL_REVIEW, "push_refused", push.detail)
    return StageResult(
        State.FINAL_REVIEW, "push_refused", f"{base} moved during each of {_RACES} pushes."
    )


def queue_for_slot(job: Job) -> StageResult | None:
    """None once the item holds the slot. Time in this queue counts against no other wait."""
    seconds = landing_s(job.settings)
    if job.lease.write(lambda db: slots.take(db, job.item, seconds)):
        return None
    detail = "Another change is landing in this repository."
    return StageResult(State.WAITING, slots.WAIT_REASON, detail, changes={"due_in": seconds})


def base_head(job: Job, checkout: Checkout) -> str:
    head = remote_head(job.bench, job.item.repo, str(job.item.base))
    if head is None:
        raise EnvironmentBlocked("base_missing", f"{job.item.repo} has no branch {job.item.base}.")
    checkout.repository.fetch()
    return head


def combine(job: Job, checkout: Checkout, head: str) -> StageResult:
    """The base has moved. What would land is a new tree, which is verified first."""
    base = job.item.base
    if conflicts := checkout.merge(head, f"Merge {base} into {job.item.key}"):
        findings = [
            Finding(
                lane=Lane.STATIC,
                code="merge_conflict",
                subject=f"{path}@{head[:8]}",
                sent=f"a merge of {base}, which has moved",
                expected="both sides' changes, with no conflict markers",
                observed=f"{path} has conflict markers",
            )
            for path in conflicts
        ]
        return reject(job, findings, merge_commit=head)
    job.work.save(checkout, base_commit=head)
    return reverify(job)


def reverify(job: Job) -> StageResult:
    detail = f"{job.item.base} has moved, so the combined tree is verified."
    return StageResult(State.QUEUED, "base_moved", detail, stage=Stage.VERIFY, status="reverify")


def merged(job: Job, checkout: Checkout) -> StageResult:
    item = job.item
    if item.branch:
        pushing.delete_branch(checkout.repository, item.branch, checkout.head)
    return StageResult(
        State.MERGED,
        changes={"branch": item.base, **NO_INTENT},
        evidence={"commit": item.commit, "tree": item.tree},
    )
