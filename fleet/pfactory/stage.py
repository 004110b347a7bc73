"""The plan stage: settle what the work starts from, then write and sign the contract."""

from datetime import UTC, datetime

from fleet.domain.brief import Brief
from fleet.domain.contract import Contract
from fleet.domain.failure import PersonNeeded
from fleet.domain.question import Answers
from fleet.engine.job import Job, StageResult
from fleet.git.checkout import Checkout
from fleet.git.remote import create_repository, default_branch, remote_head
from fleet.ledger import documents, items
from fleet.pfactory.planning import make_contract


def run(job: Job) -> StageResult:
    brief = job.documents.find(Brief)
    assert brief, "submitting stores the brief"
    checkout = _starting_point(job)
    job.baselines.get(brief.commands, checkout)
    contract = make_contract(
        job.bench,
        brief,
        checkout,
        job.crew,
        base=str(job.item.base),
        answers=(job.documents.find(Answers) or Answers()).pairs,
        now=datetime.now(UTC),
    )
    job.bench.say(f"signed a contract with {len(contract.criteria)} criteria")
    return job.passed(
        writes=lambda db: documents.keep(db, job.item.id, contract),
        evidence={"criteria": len(contract.criteria)},
    )


def _starting_point(job: Job) -> Checkout:
    """The base branch, with the delivered work that this item follows merged in."""
    bench, item = job.bench, job.item
    planned = job.lease.read(lambda db: documents.stored(db, item.id, Contract))
    if planned and item.commit and item.base_commit:
        return Checkout.clone(bench, item.repo, item.base_commit)
    base = item.base or ("main" if item.fleet_created else default_branch(bench, item.repo))
    if item.fleet_created or not remote_head(bench, item.repo, base):
        create_repository(bench, item.repo, base)
    checkout = Checkout.clone(bench, item.repo, base)
    tip = checkout.head
    for other in job.lease.read(lambda db: items.prerequisites(db, item)):
        if other.repo != item.repo or checkout.is_ancestor(str(other.commit), checkout.head):
            continue
        if conflicts := checkout.merge(str(other.commit), f"Merge {other.key}"):
            raise PersonNeeded(
                "dependency_conflicts",
                f"The work of {other.key} conflicts with what else this item starts from, in "
                f"{', '.join(conflicts)}. Approve the items that it follows, so that they are "
                f"combined. Then `fleet retry {item.key}`.",
            )
    if checkout.head != tip or item.commit:
        job.work.save(checkout, base=base, base_commit=checkout.head)
    job.lease.update(base=base, base_commit=checkout.head)
    return checkout
