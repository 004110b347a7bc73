"""What an item is planned from, beside its brief."""

from fleet.domain.brief import Brief
from fleet.domain.change_requests import Answers, ChangeRequests
from fleet.engine.job import Job
from fleet.git.checkout import Checkout
from fleet.ledger import documents, items
from fleet.pfactory.planning import Planning
from fleet.project.environment import find_environment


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
