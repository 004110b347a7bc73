"""Everything that an item's page shows."""

from dataclasses import dataclass

from fleet.client.fleet import Fleet
from fleet.domain.brief import Brief, slug
from fleet.domain.change_requests import Answers
from fleet.domain.criterion_results import CriterionResult
from fleet.domain.epic import AWAITS_PARTS
from fleet.domain.event import Decision, EventName
from fleet.domain.evidence import Handback
from fleet.domain.item import Item
from fleet.domain.lifecycle import ACTIVE, DELIVERED, STOPPED, Stage, State
from fleet.domain.report import ItemResult, next_action
from fleet.domain.verification import Verdict
from fleet.ledger import clock, conflicts, documents, items, journal, results, search
from fleet.web.alerts import Alert, alert_of
from fleet.web.board import for_a_person, review_order
from fleet.web.decisions import question_id
from fleet.web.evidence import Exhibit, exhibits
from fleet.web.item_history import AttemptRecord, Step, attempts_of, timeline_of
from fleet.web.line_comments import Request, requests_of
from fleet.web.repositories import place_of, short_names

LOG_CHARS = 200_000


@dataclass(frozen=True)
class ItemPage:
    row: Item
    item: ItemResult
    repository: str
    alert: Alert | None
    brief: Brief | None
    answers: Answers
    verdict: Verdict | None
    """The last one. It may be about an earlier commit, and then `item.verification` is None."""
    handback: Handback | None
    exhibits: list[Exhibit]
    timeline: list[Step]
    attempts: list[AttemptRecord]
    decisions: int
    """How many people have made so far."""
    follows: list[Item]
    """What must merge before this item can."""
    relatives: list[Item]
    """Its parent or its parts, and its reverts or what it reverts."""
    others: list[Item]
    """The other items that need a person, the next one first."""
    requests: list[Request]
    overlaps: dict[Item, list[str]]
    """While it awaits approval: the items that it may conflict with, and in which files."""

    @property
    def exchanges(self) -> int:
        """Grows with each request for changes, and with each answer to one."""
        return sum(1 + (request.answer is not None) for request in self.requests)

    @property
    def events(self) -> list[EventName]:
        """What a person can do now."""
        row, in_review = self.row, self.row.state is State.FINAL_REVIEW
        awaits_forge = (row.state, row.stage) == (State.WAITING, Stage.MERGE)
        awaits_parts = row.reason == AWAITS_PARTS
        possible: dict[EventName, bool] = {
            "approve": in_review and not (self.follows or self.item.damage),
            "revise": (in_review or awaits_forge) and not (row.landing_commit or awaits_parts),
            "answer": row.state is State.HUMAN_REQUIRED,
            "retry": row.state in (*STOPPED, State.CLOSED),
            "cancel": row.state not in (State.MERGED, State.CANCELLED, State.CLOSED)
            and not row.cancel_requested,
        }
        return [event for event, fits in possible.items() if fits and row.latest]

    @property
    def can_revert(self) -> bool:
        reverts = (other for other in self.relatives if other.reverts_id == self.row.id)
        return self.row.state is State.MERGED and not any(
            o.state in ACTIVE | DELIVERED for o in reverts
        )

    @property
    def question(self) -> str:
        return question_id(self.row)

    @property
    def pull_request(self) -> str | None:
        """Its address, if that is safe as a link."""
        url = self.item.pull_request
        return url if url and url.startswith(("https://", "http://")) else None

    @property
    def advice(self) -> str | None:
        """The way on for a stopped item, since an answer or a retry alone may not be it."""
        return next_action(self.item) if self.row.state in STOPPED or self.item.parts else None

    @property
    def criteria(self) -> list[CriterionResult]:
        """What is not proven comes first. Until there is a plan, they are the brief's own."""
        if self.row.state is State.CLOSED:
            return []  # Nothing was built. Its detail says what ran on the base.
        stated = (
            CriterionResult(
                id="",
                text=each.text,
                added_by="the brief",
                status="not_run",
                how="Not planned yet.",
            )
            for each in (self.brief.criteria if self.brief else ())
        )
        return sorted(self.item.criteria or stated, key=lambda each: each.status == "passed")

    @property
    def rejection(self) -> Verdict | Handback | None:
        """What the work is still to be repaired for."""
        if self.item.delivered:
            return None
        if self.item.verification:
            if self.verdict and self.verdict.findings:
                return self.verdict
            if self.row.stage is not Stage.REPAIR:
                return None
        return self.handback if self.handback and self.handback.source != "person" else None

    def exhibit_at(self, location: str | None) -> Exhibit | None:
        return next((each for each in self.exhibits if each.location == location), None)

    def recordings_of(self, criterion: CriterionResult) -> list[Exhibit]:
        name = f"journey-{slug(criterion.id)}"
        return [each for each in self.exhibits if criterion.proofs and each.file.stem == name]

    @property
    def other_exhibits(self) -> list[Exhibit]:
        """Those that no criterion shows."""
        shown = {each for criterion in self.criteria for each in self.recordings_of(criterion)}
        return [each for each in self.exhibits if each not in shown]


def item_page_of(fleet: Fleet, row: Item) -> ItemPage:
    limits = fleet.settings.limits
    with fleet.ledger.read() as db:
        [item] = results.item_results(db, [row], limits.stall_s)
        verdict, decisions = (
            documents.last_verdict(db, row.id),
            journal.of_item(db, row.id, Decision),
        )
        others = [each for each in for_a_person(db, search.Query()) if each.id != row.id]
        return ItemPage(
            row=row,
            item=item,
            repository=short_names([place_of(row)])[place_of(row)],
            alert=alert_of(item, row, clock.now(db), limits),
            brief=documents.find(db, row.id, Brief),
            answers=documents.find(db, row.id, Answers) or Answers(),
            verdict=verdict,
            handback=documents.find(db, row.id, Handback),
            exhibits=exhibits(row.artifact_prefix, verdict.artifacts if verdict else ()),
            timeline=timeline_of(db, row, decisions),
            attempts=attempts_of(db, row),
            decisions=len(decisions),
            follows=[o for o in items.prerequisites(db, row) if o.state is not State.MERGED],
            relatives=items.relatives(db, [row]),
            requests=requests_of(db, row),
            overlaps=conflicts.overlapping(db, row) if row.state is State.FINAL_REVIEW else {},
            others=sorted(others, key=lambda other: review_order(other) < review_order(row)),
        )
