"""Everything that an item's page shows."""

from dataclasses import dataclass
from typing import NamedTuple

from fleet.client.fleet import Fleet
from fleet.domain.brief import Brief
from fleet.domain.contract import Contract
from fleet.domain.event import CompletionEvent
from fleet.domain.evidence import Handback
from fleet.domain.item import Item
from fleet.domain.lifecycle import STOPPED, State
from fleet.domain.question import Answers
from fleet.domain.report import ItemResult
from fleet.domain.verification import Trace, Verdict
from fleet.ledger import documents, history, results
from fleet.web.board import alert_of
from fleet.web.evidence import Exhibit, exhibits

LOG_CHARS = 200_000


class Step(NamedTuple):
    event: CompletionEvent
    took_s: float
    """Since the step before it, so with any time in the queue."""


@dataclass(frozen=True)
class ItemPage:
    row: Item
    item: ItemResult
    alert: str | None
    events: list[str]
    """What a person can do now."""
    brief: Brief | None
    answers: Answers
    timeline: list[Step]
    criteria: tuple[Trace, ...]
    verdict: Verdict | None
    """The last one. It may be about an earlier commit, and then `item.verification` is None."""
    handback: Handback | None
    exhibits: list[Exhibit]


def dossier_of(fleet: Fleet, row: Item) -> ItemPage:
    with fleet.ledger.read() as db:
        [item] = results.item_results(db, [row], fleet.settings.limits.stall_s)
        brief, answers = documents.find(db, row.id, Brief), documents.find(db, row.id, Answers)
        contract = documents.stored(db, row.id, Contract) or {}
        verdict, handback = documents.last_verdict(db, row.id), documents.find(db, row.id, Handback)
        ended = history.events_of(db, row.id)
    if verdict and item.verification:
        criteria = verdict.verification.traceability
    else:
        planned = [(each["id"], each["text"]) for each in contract.get("criteria", ())]
        asked = [("", each.text) for each in brief.criteria] if brief else []
        criteria = tuple(
            Trace(ac_id=name, ac_text=text, status="not_run", reason="Not verified yet.")
            for name, text in planned or asked
        )
    times = [row.created_at, *(event.time.timestamp() for event in ended)]
    return ItemPage(
        row=row,
        item=item,
        alert=alert_of(item),
        events=_possible_events(row),
        brief=brief,
        answers=answers or Answers(),
        timeline=[Step(event, max(times[n + 1] - times[n], 0)) for n, event in enumerate(ended)],
        criteria=criteria,
        verdict=verdict,
        handback=handback,
        exhibits=exhibits(row.artifact_prefix, verdict.artifacts if verdict else ()),
    )


def _possible_events(item: Item) -> list[str]:
    possible = {
        "approve": item.state is State.FINAL_REVIEW,
        "answer": item.state is State.HUMAN_REQUIRED,
        "retry": item.state in STOPPED,
        "cancel": item.state not in (State.MERGED, State.CANCELLED) and not item.cancel_requested,
    }
    return [event for event, fits in possible.items() if fits and item.latest]
