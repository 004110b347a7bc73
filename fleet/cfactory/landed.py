"""What a forge really put on the base, whoever asked it to merge."""

from itertools import count

from fleet.cfactory.checks import pause
from fleet.cfactory.landing import NO_INTENT, merged
from fleet.cfactory.proposal import Proposal, branch_of
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.lifecycle import Stage, State
from fleet.engine.job import Job, StageResult
from fleet.forge.client import Pull
from fleet.git.checkout import Checkout
from fleet.git.pushing import delete_branch
from fleet.ledger import items


def find_landed(
    job: Job, checkout: Checkout, pull: Pull | None, base_head: str
) -> StageResult | None:
    """None while the item has work that is not on the base."""
    commit = checkout.head
    if pull and pull.merged_as and _carried(checkout, pull, str(job.item.base)):
        return _confirm(job, checkout, pull, pull.merged_as, base_head)
    if checkout.tree(base_head) == job.item.tree:
        return _merged_as(job, checkout, base_head)
    if checkout.is_ancestor(commit, base_head):
        return _merged_as(job, checkout, commit)
    return None


def _carried(checkout: Checkout, pull: Pull, base: str) -> bool:
    """Whether the merged pull request held all of the work, which may have gone on since."""
    commit, known = checkout.head, (pull.head, str(pull.merged_as))
    went_on = commit not in known and any(checkout.is_ancestor(old, commit) for old in known)
    return pull.base == base and not went_on


def _confirm(job: Job, checkout: Checkout, pull: Pull, landed: str, base_head: str) -> StageResult:
    if not checkout.is_ancestor(landed, base_head):
        detail = f"{pull.url} was merged as {landed[:12]}, which is not on {pull.base}."
        pause(job, "forge_merge", detail)
        raise EnvironmentBlocked("merge_missing", detail)
    if checkout.tree(landed) == job.item.tree:
        return _merged_as(job, checkout, landed)
    work = job.item.branch
    start = _start_of(checkout, landed, str(job.item.base_commit))
    job.lease.update(commit=landed, base_commit=start, **items.UNVERIFIED, **NO_INTENT)
    job.documents.keep(Proposal())
    _delete_proposed(job, checkout)
    detail = f"{pull.url} was merged with a tree other than that of {work}, so that is verified."
    job.bench.say(detail)
    return StageResult(
        State.QUEUED, "landed_unverified", detail, stage=Stage.VERIFY, status="reverify"
    )


def _merged_as(job: Job, checkout: Checkout, landed: str) -> StageResult:
    """The ledger is told first: without its branches, a squashed commit cannot be cloned."""
    job.lease.update(commit=landed)
    _delete_proposed(job, checkout)
    return merged(job, checkout)


def _delete_proposed(job: Job, checkout: Checkout) -> None:
    branch = branch_of(job.item)
    if tip := checkout.repository.last_seen(branch):
        delete_branch(checkout.repository, branch, tip)


def _start_of(checkout: Checkout, landed: str, old_start: str) -> str:
    """The base as it was before the work: one commit back, or several after a rebase."""
    own = {change.path for change in checkout.changes(old_start)}
    result = checkout.copy(landed)
    earlier = (f"HEAD~{steps}" for steps in count(1))
    found = next(
        ref
        for ref in earlier
        if result.is_ancestor(ref, old_start) or own <= {c.path for c in result.changes(ref)}
    )
    return str(result.merge_base(found, found))
