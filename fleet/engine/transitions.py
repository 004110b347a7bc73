"""Changes an item's state and applies all the consequences, in one transaction."""

from collections import deque
from typing import Any

from sqlalchemy import Connection

from fleet.domain.attempt import Usage
from fleet.domain.direct_change import ApprovedByAsking
from fleet.domain.document import Json
from fleet.domain.epic import AWAITS_PARTS, PARTS_CONFLICT, WAITING_FOR_PARTS
from fleet.domain.event import Recovery
from fleet.domain.evidence import Handback
from fleet.domain.failure import RATE_LIMITED
from fleet.domain.file_edits import ApprovedChange
from fleet.domain.item import Item
from fleet.domain.lifecycle import ACTIVE, CLAIMABLE, DELIVERED, STOPPED, Stage, State
from fleet.domain.plain_words import in_state
from fleet.domain.report import RunReport
from fleet.engine import alerts, deadlines, review_notice
from fleet.engine.item_settings import Submitter
from fleet.engine.logging import log
from fleet.ledger import documents, items, journal, results, slots, waves
from fleet.ledger.stacks import is_stale
from fleet.settings import Settings

MAX_RECOVERIES = 3
AWAITS_DEPENDENCY = "dependency"
AWAITS_MERGED_DEPENDENCY = "dependency_not_merged"
AWAITS_OTHERS = (AWAITS_DEPENDENCY, AWAITS_PARTS)

_IN_REVIEW = ("awaiting_review", "concerns", "unproven_criteria", AWAITS_MERGED_DEPENDENCY)

BEYOND_CANCELLING = frozenset({State.MERGED, State.CLOSED, State.CANCELLED})
_LANDING = (Stage.REPAIR, Stage.VERIFY, Stage.MERGE)
_NOTIFIED = frozenset({State.HUMAN_REQUIRED, State.BLOCKED_ENVIRONMENT, State.FAILED})


class Transitions:
    """The state changes of one transaction.

    `ready` collects the items whose Celery chain must be sent after the commit.
    """

    def __init__(
        self, db: Connection, settings: Settings, submitter: Submitter | None = None
    ) -> None:
        self.db, self.settings = db, settings
        self.submitter = submitter or Submitter(lambda: settings)
        self._ready: dict[int, Item] = {}
        self._ended = False

    @property
    def ready(self) -> list[Item]:
        return list(self._ready.values())

    def start(self, item: Item) -> None:
        self._ready[item.id] = item

    def move(
        self,
        item: Item,
        state: State,
        reason: str | None = None,
        detail: str | None = None,
        **options: Any,
    ) -> Item | None:
        """Change the item's state, or return None if it has changed since it was read.

        `options` are as for `_one`.
        """
        moved = self._one(item, state, reason, detail, **options)
        if moved and not {item.state, state} <= ACTIVE:
            self.reconsider(items.dependants(self.db, moved))
        if moved and reason == AWAITS_PARTS:
            self.reconsider(items.parts(self.db, moved))
        if moved and reason in (*_IN_REVIEW, AWAITS_PARTS):
            # What it follows may have moved since the stage looked, or be moving just now.
            for other in items.prerequisites(self.db, moved):
                items.get(self.db, other.id, lock=True)
            self.reconsider([items.get(self.db, moved.id)])
        return moved

    def reconsider(self, followers: list[Item]) -> None:
        """Start, skip or resume items, according to the state of the items that they depend on."""
        pending = deque(followers)
        while pending:
            if followed := self._follow(pending.popleft()):
                pending += items.dependants(self.db, followed)

    def recover(self, item: Item, reason: str, detail: str, *, counted: bool) -> None:
        """Run the item's stage again, unless it has used up its recoveries."""
        if item.must_cancel:
            self.cancel(item)
            return
        if counted and item.recoveries >= MAX_RECOVERIES:
            cause = f"The {item.stage} stage was recovered {MAX_RECOVERIES} times. Last: {detail}"
            self.move(item, State.FAILED, reason, cause)
        else:
            fault = Recovery(stage=item.stage, reason=reason, detail=detail)
            journal.add(self.db, item.id, fault)
            self.move(item, State.RECOVERING, reason, detail, recoveries=item.recoveries + counted)

    def stop(self, item: Item) -> None:
        """Cancel an item.

        A running stage is asked to stop, so that it saves its work first. If a merge has begun, the
        remote is first asked whether it arrived.
        """
        if item.state is not State.RUNNING and not item.landing_commit:
            self.cancel(item)
            return
        items.annotate(self.db, item, cancel_requested=True)
        if item.state in STOPPED or item.state is State.WAITING:
            self.move(item, State.QUEUED)

    def stop_parts(self, item: Item) -> None:
        for part in items.parts(self.db, item):
            if (now := items.get(self.db, part.id, lock=True)).state not in BEYOND_CANCELLING:
                self.stop(now)

    def cancel(self, item: Item) -> None:
        if item.latest:
            why = "cancelled_by_user", "A person cancelled it."
        else:
            why = "superseded", "The brief was edited and resubmitted."
        if self.move(item, State.CANCELLED, *why):
            withdraw_approval(self.db, item)
            self.stop_parts(item)

    def hand_on_slot(self, repo: str) -> None:
        waiter = slots.next_in_line(self.db, repo)
        if waiter and self._one(waiter, State.QUEUED):
            slots.take(self.db, waiter, deadlines.landing_s(self.settings))

    def write_reports(self, *, always: bool = False) -> None:
        """Store the report of every wave that has become idle."""
        for wave_id in waves.unreported(self.db) if always or self._ended else ():
            waves.close(self.db, wave_id, self._report(wave_id))

    def _report(self, wave_id: str) -> Json | None:
        """An idle wave's report, once its work for review has been announced.

        Every state change and sweep calls this, so a damaged record is logged and not raised.
        """
        try:
            members = waves.members(self.db, wave_id)
            review_notice.announce(self.db, self.settings, wave_id, members)
            found = results.results(self.db, wave_id, members, self.settings.limits.stall_s)
            return _checked(found.run_report)
        except (ValueError, LookupError, TypeError):
            log.exception("report_not_written", wave=wave_id)
            return None

    def _one(
        self,
        item: Item,
        state: State,
        reason: str | None = None,
        detail: str | None = None,
        *,
        status: str | None = None,
        usage: Usage | None = None,
        evidence: Json | None = None,
        **changes: Any,
    ) -> Item | None:
        if state in CLAIMABLE:
            changes.setdefault("due_in", self.settings.limits.sweep_s)
        if state not in ACTIVE:
            changes["cancel_requested"] = False
        moved = items.move(self.db, item, state, reason, detail, **changes)
        if moved is None:
            return None
        self._ready.pop(item.id, None)
        if state in CLAIMABLE:
            self._ready[item.id] = moved
        if item.state is State.RUNNING or state in STOPPED:
            status = status or state
            alerts.record_completion(self.db, self.settings, item, moved, status, usage, evidence)
        if state in _NOTIFIED and reason:
            once = f"item {item.id} {moved.retries} {reason}"
            alerts.notify(self.db, self.settings, moved, reason, detail or reason, once)
        if state is State.HUMAN_REQUIRED:
            alerts.tell_issue(self.db, self.settings, moved)
        if state in (State.MERGED, State.SKIPPED):
            alerts.tell_of_parts(self.db, self.settings, moved)
        if item.stage in _LANDING and not self._lands(moved) and slots.give_up(self.db, item):
            self.hand_on_slot(item.repo)
        if item.state not in ACTIVE:
            waves.reopen(self.db, item.id)
        self._ended |= state not in ACTIVE
        return moved

    def _lands(self, item: Item) -> bool:
        """Whether the item keeps the landing slot, if it has it.

        It does while a conflict is repaired, since the next landing would cause the next conflict.
        """
        if item.state not in ACTIVE or item.stage not in _LANDING:
            return False
        if item.stage is not Stage.REPAIR:
            return True
        handback = documents.find(self.db, item.id, Handback)
        return item.reason != RATE_LIMITED and bool(handback and handback.merge_commit)

    def _follow(self, item: Item) -> Item | None:
        if item.state is State.CLOSED:
            return self._doubt(item)
        awaits_parts = item.state is State.SKIPPED or item.reason in (AWAITS_PARTS, PARTS_CONFLICT)
        if awaits_parts and items.parts(self.db, item):
            return self._follow_parts(item)
        if self._must_restack(item):
            return self._one(item, State.QUEUED)
        unstarted = item.state is State.SKIPPED or item.reason == AWAITS_DEPENDENCY
        if not unstarted and item.reason != AWAITS_MERGED_DEPENDENCY:
            return None
        before = items.prerequisites(self.db, item)
        if not unstarted:
            merged = all(other.state is State.MERGED for other in before)
            return self._one(item, State.QUEUED) if merged else None
        if lost := [in_state(other.key, other.state) for other in before if other.state in STOPPED]:
            if item.state is State.SKIPPED:
                return None
            detail = f"It follows work that was not delivered: {', '.join(lost)}."
            return self._one(item, State.SKIPPED, "dependency_not_delivered", detail)
        if pending := [other.key for other in before if other.state not in DELIVERED]:
            if item.state is State.WAITING:
                return None
            return self._one(item, State.WAITING, AWAITS_DEPENDENCY, waiting_for(pending))
        return self._one(item, State.QUEUED)

    def _must_restack(self, item: Item) -> bool:
        in_review = item.state is State.FINAL_REVIEW and item.reason in _IN_REVIEW
        return in_review and is_stale(self.db, item)

    def _follow_parts(self, parent: Item) -> Item | None:
        """Each time that its parts are all delivered, a parent is verified on them together."""
        before, again = items.prerequisites(self.db, parent), Stage.PLAN
        has_landed = all(other.state is State.MERGED for other in before)
        if parent.reason == PARTS_CONFLICT:  # Landing them resolves it.
            return self._one(parent, State.QUEUED) if has_landed else None
        if lost := [in_state(other.key, other.state) for other in before if other.state in STOPPED]:
            if parent.state is State.SKIPPED:
                return None
            detail = f"Not all of its parts were delivered: {', '.join(lost)}."
            return self._one(parent, State.SKIPPED, "dependency_not_delivered", detail, stage=again)
        if any(other.state not in DELIVERED or self._must_restack(other) for other in before):
            if parent.state is State.WAITING:
                return None
            return self._one(parent, State.WAITING, AWAITS_PARTS, WAITING_FOR_PARTS, stage=again)
        if parent.state is State.FINAL_REVIEW and not (has_landed or is_stale(self.db, parent)):
            return None
        return self._one(parent, State.QUEUED, stage=again)

    def _doubt(self, closed: Item) -> Item | None:
        """An item that was closed on the strength of unmerged work is not done if that stops.

        If a change to that work is asked for, the item is tried again on the result.
        """
        before = items.prerequisites(self.db, closed)
        if lost := [in_state(other.key, other.state) for other in before if other.state in STOPPED]:
            detail = f"It was closed for work that was not delivered: {', '.join(lost)}."
            return self._one(
                closed, State.SKIPPED, "dependency_not_delivered", detail, stage=Stage.PLAN
            )
        if anew := [o.key for o in before if o.state in ACTIVE and o.stage is Stage.PLAN]:
            reason = AWAITS_PARTS if items.parts(self.db, closed) else AWAITS_DEPENDENCY
            return self._one(closed, State.WAITING, reason, waiting_for(anew), stage=Stage.PLAN)
        return None


def _checked(report: RunReport) -> Json:
    """The report as it is stored, which must be what its published schema describes."""
    import jsonschema_rs

    stored = report.model_dump(mode="json")
    jsonschema_rs.validate(RunReport.model_json_schema(mode="serialization"), stored)
    return stored


def waiting_for(keys: list[str]) -> str:
    return f"Waiting for {', '.join(keys)} to be delivered."


def withdraw_approval(db: Connection, item: Item) -> None:
    """Also forget what was approved, or the same change would count as approved again."""
    items.annotate(db, item, approved=False)
    documents.drop(db, item.id, ApprovedChange, ApprovedByAsking)
