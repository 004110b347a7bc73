"""The merge stage for an epic: keeps each part on top of those before it, and ends the parent."""

from fleet.cfactory import gate
from fleet.cfactory.landed import merged
from fleet.domain.build import Build
from fleet.domain.change_requests import ChangeRequests
from fleet.domain.closing import ALREADY_DONE
from fleet.domain.epic import AWAITS_PARTS
from fleet.domain.lifecycle import Stage, State
from fleet.engine import base_branch
from fleet.engine.closing import close
from fleet.engine.handback import reject_conflicts
from fleet.engine.job import Job, StageResult
from fleet.engine.stacking import stack_on
from fleet.git.checkout import Checkout
from fleet.git.rebase import Rebase
from fleet.ledger import documents, items
from fleet.ledger.stacks import is_stale


def conclude(job: Job) -> StageResult:
    """For a parent with no work of its own. Its verified tree must be one of the base branch."""
    item, checkout = job.item, job.work.checkout()
    contract, verdict = gate.evidence(job, checkout)
    before = job.lease.read(lambda db: items.prerequisites(db, item))
    if unmerged := [other.key for other in before if other.state is not State.MERGED]:
        detail = f"It is done once {', '.join(unmerged)} has merged, if its criteria then hold."
        return StageResult(State.FINAL_REVIEW, AWAITS_PARTS, detail)
    tip = base_branch.base_tip(job.lease, checkout.repository)
    is_on_base = checkout.is_ancestor("HEAD", tip) and not job.work.record.follows
    if not is_on_base and checkout.tree(tip) != item.tree:
        detail = f"Its parts have merged, so its criteria are verified on {item.base}."
        return StageResult(State.QUEUED, "base_moved", detail, stage=Stage.PLAN, status="reverify")
    read = contract.model_copy(update={"change_requests": ()})  # They were read in the parts.
    if held := gate.hold(item, read, verdict, (), "auto"):
        return StageResult(State.FINAL_REVIEW, *held)
    if all(part.state is State.CLOSED for part in job.lease.read(lambda db: items.parts(db, item))):
        detail = f"No part needed a change, and its criteria hold on {item.base} at {tip[:12]}."
        return close(job, ALREADY_DONE, detail)
    if not is_on_base:
        job.work.note(job.work.record, commit=tip, base_commit=tip)
    return merged(job, checkout)


def restack(job: Job, checkout: Checkout, tip: str) -> StageResult | None:
    """Replay the item's own change on the work that it follows, if that was delivered anew."""
    item = job.item
    if not job.lease.read(lambda db: is_stale(db, item)):
        return None
    stack = stack_on(job.lease, checkout.copy(tip), str(item.base))
    if not stack.follows:  # All of it has merged, so the base branch is what it must be put on.
        job.work.note(job.work.record.model_copy(update={"follows": {}}))
        return None
    _pass_on_requests(job)
    rebase = Rebase.on_copy(checkout, str(item.base_commit), checkout.head, stack.checkout.head)
    if rebase.conflicts:
        return reject_conflicts(job, rebase.conflicts, rebase.onto, "the work that it follows")
    job.work.save_rebased(rebase, stack)
    detail = "The work that it follows has changed, so it is verified on top of that."
    return StageResult(State.QUEUED, "restacked", detail, stage=Stage.VERIFY, status="reverify")


def _pass_on_requests(job: Job) -> None:
    """So that a fixer adapts this part, and does not undo what a person asked of another."""
    item, build = job.item, job.documents.find(Build) or Build()
    root = job.lease.read(lambda db: items.get(db, item.parent_id or item.id))
    others = {each.id: each.key for each in job.lease.read(lambda db: items.parts(db, root))}
    asked = job.lease.read(
        lambda db: documents.of_items(db, others.keys() - {item.id}, ChangeRequests)
    )
    remarks = (
        f"A person asked for this change in {others[number]}, and it must stay: {text}"
        for number, requests in asked.items()
        for text in requests.texts
    )
    kept = tuple(dict.fromkeys((*build.remarks, *remarks)))
    job.documents.keep(build.model_copy(update={"remarks": kept}))
