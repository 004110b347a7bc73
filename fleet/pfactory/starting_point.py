"""What an item starts from: its base, the unmerged work that it follows, and people's answers."""

from fleet.domain.brief import Brief
from fleet.domain.change_requests import Answers, ChangeRequests
from fleet.engine.base_branch import follow_rename, note_default
from fleet.engine.job import Job
from fleet.engine.stacking import stack_on
from fleet.git.checkout import Checkout
from fleet.git.remote import create_repository, default_branch, remote_head
from fleet.ledger import documents, items
from fleet.pfactory.planning import Planning
from fleet.project.environment import find_environment


def starting_point(job: Job) -> Checkout:
    """Recorded only when it is whole. An item that has work of its own keeps the one it had."""
    item = job.item
    if item.has_own_work:
        return job.work.checkout().copy(job.item.base_commit)
    tip = base_checkout(job)
    stack = stack_on(job.lease, tip, str(job.item.base))
    checkout = stack.checkout
    if checkout.head == tip.head and not item.commit:
        job.lease.update(base_commit=tip.head)
    else:
        record = job.work.record.model_copy(update=stack.placement)
        job.work.save(checkout, record, base_commit=checkout.head)
    return checkout


def base_checkout(job: Job) -> Checkout:
    """The newest commit of the base branch, whose name the item has from now on."""
    base = _base_branch(job)
    checkout = Checkout.clone(job.executor, job.item.repo, base)
    job.lease.update(base=base)
    return checkout


def _base_branch(job: Job) -> str:
    """It is created if the repository is empty, or is the fleet's own and does not exist yet."""
    executor, item = job.executor, job.item
    if item.fleet_created:
        create_repository(executor, item.repo, item.base or "main")
    default = default_branch(executor, item.repo)
    note_default(job.lease, default)
    if not remote_head(executor, item.repo, item.base or default):
        create_repository(executor, item.repo, item.base or default)
        if item.base:
            follow_rename(job.lease, executor)
    return job.item.base or default


def planning_of(job: Job, brief: Brief, checkout: Checkout) -> Planning:
    """What was asked of a part may have changed what its parent's criteria should expect."""
    family = [*job.lease.read(lambda db: items.parts(db, job.item)), job.item]
    ids = [each.id for each in family]
    asked = job.lease.read(lambda db: documents.of_items(db, ids, ChangeRequests))
    return Planning(
        job.executor,
        brief,
        checkout,
        job.dispatcher,
        base=str(job.item.base),
        answers=(job.documents.find(Answers) or Answers()).pairs,
        environment=find_environment(job.executor, job.item.repo, checkout, brief.commands),
        change_requests=tuple(
            text for _, each in sorted(asked.items()) for text in each.for_agents
        ),
    )
