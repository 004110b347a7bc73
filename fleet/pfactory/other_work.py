"""The repository's other work: shown to the planner, who can name a duplicate or an order."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from fleet.domain.brief import Brief
from fleet.domain.closing import PlannedOrder
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.item import Item
from fleet.domain.lifecycle import ACTIVE, DELIVERED, SUCCEEDED, State
from fleet.engine.job import Job, StageResult
from fleet.engine.transitions import AWAITS_DEPENDENCY, waiting_for
from fleet.forge.address import locate
from fleet.forge.api import ForgeUnavailable
from fleet.forge.kinds import connect
from fleet.ledger import documents, items, tables
from fleet.pfactory.plan import Plan

MAX_SHOWN = 50
_LINE_CHARS, _TEXT_CHARS = 300, 20_000


class OtherWork(NamedTuple):
    """`items` are those that a plan may name, by key. `texts` are for the planner to read."""

    items: Mapping[str, Item] = {}
    texts: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        return [" ".join(text.split())[:_LINE_CHARS] for text in self.texts]


def other_work(job: Job) -> OtherWork:
    found, briefs = job.lease.read(lambda db: _nameable(db, job.item))
    texts = [
        _text(f"{each.key} ({each.state}): {each.title}.", _asked(briefs.get(each.id)))
        for each in found
    ]
    texts += _pull_requests(job, {each.pull_request for each in (*found, job.item)})
    return OtherWork({each.key: each for each in found}, tuple(texts))


def follow(job: Job, plan: Plan, others: OtherWork) -> StageResult | None:
    """Has the item wait for the work that its plan names. None if there is nothing to wait for.

    A duplicate waits too: it is not done until its original has been delivered.
    """
    named = [others.items[key] for key in plan.after]
    named = [each for each in named if each.state is not State.MERGED]
    original = others.items[plan.duplicate_of] if plan.duplicate_of else None
    if not (named or original):
        return None
    awaited = job.lease.write(lambda db: _order(db, job.item, named, original, plan.reason))
    return _wait(job) if awaited else None


def await_original(job: Job) -> StageResult | None:
    """For a duplicate whose original is under way again, as after an approval."""
    original = _original(job)
    return _wait(job) if original and original.state in ACTIVE else None


def _wait(job: Job) -> StageResult:
    """It is planned again either way, since it starts from other work now."""
    before = job.lease.read(lambda db: items.prerequisites(db, job.item))
    if not (pending := [each.key for each in before if each.state not in DELIVERED]):
        return StageResult(State.QUEUED, status="ordered")
    detail = f"{waiting_for(pending)} The planner chose this order."
    changes = {"due_in": job.settings.limits.sweep_s}
    return StageResult(State.WAITING, AWAITS_DEPENDENCY, detail, changes=changes)


def duplicated(job: Job) -> str | None:
    """Says which item this one duplicates, if that has been delivered as the planner saw it."""
    order = job.documents.find(PlannedOrder)
    if not (order and (original := _original(job)) and original.state in SUCCEEDED):
        return None
    said = f" The planner says: {order.said}" if order.said else ""
    return f"It duplicates {original.key} ({original.title}).{said}"


def _original(job: Job) -> Item | None:
    order = job.documents.find(PlannedOrder)
    if not (order and (number := order.duplicate_of)):
        return None
    original = job.lease.read(lambda db: items.get(db, number))
    return original if original.latest else None


def _order(db: Connection, item: Item, after: list[Item], original: Item | None, said: str) -> bool:
    """Two planners may name each other's items at once. The first to get here wins."""
    named = {each.id: each for each in (*after, *filter(None, [original]))}
    for number in sorted(named):
        items.get(db, number, lock=True)
    circular = {each.id for each in items.all_dependants(db, [item])}
    new = named.keys() - circular - items.followed_ids(db, item)
    original = original if original and original.id not in circular else None
    if not (new or original):
        return False
    items.follow(db, item, new)
    known = documents.find(db, item.id, PlannedOrder) or PlannedOrder()
    order = PlannedOrder(
        after=(*known.after, *sorted(new)),
        duplicate_of=original.id if original else None,
        said=said,
    )
    documents.keep(db, item.id, order)
    return True


def _nameable(db: Connection, item: Item) -> tuple[list[Item], dict[int, Brief]]:
    """Those nearest in time, less its own family, what follows it, and what was taken back."""
    columns = tables.items.c
    found = items.where(
        db, columns.repo == item.repo, columns.latest, columns.state.in_(ACTIVE | DELIVERED)
    )
    barred = {item.id, item.parent_id, *(each.id for each in items.all_dependants(db, [item]))}
    barred |= {each.reverts_id for each in found}
    found = [
        each
        for each in found
        if each.id not in barred and each.parent_id != item.id and each.base in (None, item.base)
    ]
    nearest = sorted(found, key=lambda each: abs(each.id - item.id))[:MAX_SHOWN]
    nearest.sort(key=lambda each: each.id)
    return nearest, documents.of_items(db, [each.id for each in nearest], Brief)


def _pull_requests(job: Job, own: set[str | None]) -> list[str]:
    if not (repository := locate(job.settings, job.item.repo)):
        return []
    try:
        with connect(repository) as forge:
            pulls = [pull for pull in forge.open_pulls() if pull.url not in own]
    except (ForgeUnavailable, EnvironmentBlocked) as error:
        job.executor.say(f"The open pull requests could not be read: {error}")
        return ["The open pull requests could not be read."]
    return [
        _text(f"open pull request {pull.number}: {pull.title}.", pull.body)
        for pull in pulls[-MAX_SHOWN:]
    ]


def _asked(brief: Brief | None) -> str:
    return " ".join([brief.text, *(each.text for each in brief.criteria)]) if brief else ""


def _text(head: str, text: str) -> str:
    return f"{head}\n\n{text[:_TEXT_CHARS]}"
