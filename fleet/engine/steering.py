"""What a person can do to an item. Callers name an event; they never set a state."""

import re
from collections.abc import Sequence

from fleet.domain.acceptance import Acceptance
from fleet.domain.attempt import ProviderHealth
from fleet.domain.build import Changes
from fleet.domain.change_requests import Answers, ChangeRequest, ChangeRequests
from fleet.domain.contract import Contract, open_contract
from fleet.domain.damage import BAD_SIGNATURE, KEY_UNUSABLE
from fleet.domain.direct_change import MAX_RULE_CHARS, ApprovedByAsking
from fleet.domain.epic import AWAITS_PARTS, WAITING_FOR_PARTS
from fleet.domain.escalation import Rejections
from fleet.domain.event import Decision, EventName
from fleet.domain.failure import BadInput, Halt
from fleet.domain.item import Item
from fleet.domain.lifecycle import STOPPED, Stage, State
from fleet.domain.plain_words import in_state
from fleet.domain.work import BaseMoves, RetryOnNewBase
from fleet.engine import item_settings
from fleet.engine.closing import overrule
from fleet.engine.transitions import (
    AWAITS_DEPENDENCY,
    BEYOND_CANCELLING,
    Transitions,
    waiting_for,
    withdraw_approval,
)
from fleet.ledger import attempts, documents, facts, history, items, journal

MAX_ANSWER_CHARS = 20_000
_FAULTS_OF_THE_BASE = (
    "base_install_failed",
    "standard_unusable",
    "check_hung",
    "command_hung",
    "missing_tool",
)
_EARLIER_STAGE = {
    "no_criteria": Stage.PLAN,
    "standards_not_applied": Stage.PLAN,
    "standards_not_met": Stage.PLAN,
    "not_verified": Stage.VERIFY,
}
"""Where a retry starts if the stopped stage would only find the same fault in the same document."""


class NotNow(BadInput):
    """The item is not in a state that takes this event."""


def stop(transitions: Transitions, item: Item) -> None:
    """Cancel an item, and its parts."""
    if item.state in BEYOND_CANCELLING:
        raise NotNow(f"{item.key} is already {item.state}.")
    if item.latest:  # Otherwise a new revision is stopping it.
        _record(transitions, item, "cancel")
    transitions.stop(item)


def without_parts(chosen: Sequence[Item]) -> list[Item]:
    """What is done to a parent reaches its parts by itself."""
    ids = {item.id for item in chosen}
    return [item for item in chosen if item.parent_id not in ids]


def retry(transitions: Transitions, item: Item) -> None:
    """Run the stopped stage again, with the retry limits reset and the providers probed again."""
    db = transitions.db
    if item.parent_id and (parent := items.get(db, item.parent_id)).state is State.CANCELLED:
        raise NotNow(f"{item.key} is a part of {parent.key}, which is cancelled. Retry that.")
    if item.state is State.CLOSED and (parts := items.parts(db, item)):
        for each in parts:  # The parent, and a part that follows another, wait again by themselves.
            if (now := items.get(db, each.id)).state is State.CLOSED:
                _retry(transitions, now)
        return
    if item.state in STOPPED and items.parts(db, item):
        if not item.has_own_work and item.stage is not Stage.REPAIR:
            items.annotate(db, item, stage=Stage.PLAN)
        while part := _next_to_retry(transitions, item):
            _retry(transitions, part)
        if (item := items.get(db, item.id)).state not in STOPPED:
            return
    _retry(transitions, item)


def _next_to_retry(transitions: Transitions, parent: Item) -> Item | None:
    stopped = {
        each.id: each for each in items.parts(transitions.db, parent) if each.state in STOPPED
    }
    for part in stopped.values():
        if not any(other.id in stopped for other in items.prerequisites(transitions.db, part)):
            return part
    return None


def _retry(transitions: Transitions, item: Item) -> None:
    if item.state not in STOPPED | {State.CLOSED}:
        raise NotNow(f"{_standing(item)}; only a stopped item can be retried.")
    overrule(transitions.db, item)
    if item.reason in _FAULTS_OF_THE_BASE and item.stage is Stage.VERIFY:
        documents.keep(transitions.db, item.id, RetryOnNewBase())
    if stage := _EARLIER_STAGE.get(item.reason or ""):
        item = items.annotate(transitions.db, item, stage=stage)
    if item.reason in (BAD_SIGNATURE, KEY_UNUSABLE) and not _key_opens_contract(transitions, item):
        if item.stage in (Stage.VERIFY, Stage.MERGE):
            attempts.judge(
                transitions.db, item, None
            )  # Its build is finished, and is verified again.
        documents.drop(transitions.db, item.id, Acceptance, Contract)
        item = items.annotate(transitions.db, item, stage=Stage.PLAN)
    before = items.prerequisites(transitions.db, item) if item.stage is Stage.PLAN else []
    if stopped := [other.key for other in before if other.state in STOPPED]:
        raise NotNow(f"{item.key} follows {', '.join(stopped)}. Retry that, and this follows.")
    for name, health in facts.by_name(transitions.db, ProviderHealth).items():
        if health.status in ("unauthenticated", "unavailable"):
            facts.drop(transitions.db, name, ProviderHealth)
    _record(transitions, item, "retry")
    if before and items.parts(transitions.db, item):
        _restart(transitions, item, State.WAITING, AWAITS_PARTS, WAITING_FOR_PARTS)
    elif before:
        detail = waiting_for([other.key for other in before])
        waiting = _restart(transitions, item, State.WAITING, AWAITS_DEPENDENCY, detail)
        transitions.reconsider([waiting] if waiting else [])
    else:
        _restart(transitions, item, State.QUEUED)


def retry_together(transitions: Transitions, chosen: Sequence[Item]) -> None:
    """An item that was skipped for another of `chosen` follows that one by itself."""
    ids = {item.id for item in chosen}
    for item in without_parts(chosen):
        before = items.prerequisites(transitions.db, item)
        if not (item.state is State.SKIPPED and any(other.id in ids for other in before)):
            retry(transitions, item)


def approve(
    transitions: Transitions,
    item: Item,
    commit: str | None = None,
    *,
    together: Sequence[Item] = (),
) -> None:
    """`commit` is the one that the person read. Items approved `together` land in their order."""
    if item.state is not State.FINAL_REVIEW:
        raise NotNow(f"{_standing(item)}; only work that is ready for review can be approved.")
    _require_commit(item, commit)
    before = items.prerequisites(transitions.db, item)
    before = [other for other in before if other.id not in {each.id for each in together}]
    if unmerged := [other.key for other in before if other.state is not State.MERGED]:
        raise NotNow(f"{item.key} follows {', '.join(unmerged)}, which must be merged first.")
    documents.drop(transitions.db, item.id, BaseMoves)
    _record(transitions, item, "approve")
    transitions.move(item, State.QUEUED, approved=True)


def revise(
    transitions: Transitions,
    item: Item,
    text: str,
    commit: str | None = None,
    *,
    rule: str | None = None,
) -> None:
    """Send delivered work back to a fixer, by way of PFactory, which signs the words."""
    awaits_forge = (item.state, item.stage) == (State.WAITING, Stage.MERGE)
    if not (item.state is State.FINAL_REVIEW or awaits_forge) or item.landing_commit:
        raise NotNow(f"{_standing(item)}; only work that is ready for review can be revised.")
    _require_commit(item, commit)
    _require_words(text, "A request for changes")
    if rule is not None:
        require_rule(rule)
    known = documents.find(transitions.db, item.id, ChangeRequests) or ChangeRequests()
    files = (documents.find(transitions.db, item.id, Changes) or Changes()).files
    paths = tuple(each.path for each in files)
    request = ChangeRequest(text=text.strip(), commit=str(item.commit), paths=paths, rule=rule)
    documents.keep(transitions.db, item.id, ChangeRequests(requests=(*known.requests, request)))
    withdraw_approval(transitions.db, item)
    _record(transitions, item, "revise", text)
    _restart(transitions, items.get(transitions.db, item.id), State.QUEUED, stage=Stage.PLAN)


def look_again(transitions: Transitions, item: Item) -> None:
    """Have the merge stage find out what a person did on the forge. This approves nothing."""
    transitions.move(item, State.QUEUED, stage=Stage.MERGE)


def answer(transitions: Transitions, item: Item, text: str) -> None:
    """The answer becomes part of the contract, so the item is planned again. Its work is kept."""
    if item.state is not State.HUMAN_REQUIRED:
        raise NotNow(f"{_standing(item)}, and has asked no question.")
    _require_words(text, "An answer")
    known = documents.find(transitions.db, item.id, Answers) or Answers()
    documents.keep(
        transitions.db, item.id, Answers(pairs=(*known.pairs, (item.detail or "", text)))
    )
    documents.drop(transitions.db, item.id, Acceptance, ApprovedByAsking)
    _record(transitions, item, "answer", text)
    if attempts.has_unjudged_build(transitions.db, item):
        attempts.judge(transitions.db, item, "replanned")
    _restart(transitions, items.annotate(transitions.db, item, stage=Stage.PLAN), State.QUEUED)


def _standing(item: Item) -> str:
    return in_state(item.key, item.state)


def _record(transitions: Transitions, item: Item, event: EventName, text: str = "") -> None:
    journal.add(
        transitions.db, item.id, Decision(event=event, text=text.strip(), commit=item.commit)
    )
    if event != "cancel":
        _renew_settings(transitions, item)


def _renew_settings(transitions: Transitions, item: Item) -> None:
    """The item and those that follow it take their own project's settings as they are now."""
    db, submitter = transitions.db, transitions.submitter
    for each in (item, *items.all_dependants(db, [item])):
        if each.state is not State.MERGED and submitter.owns(db, each):
            submitter.give(db, each)
    if (record := item_settings.stored(db, item)) and not submitter.owns(db, item):
        history.add_log(db, item.id, f"note: it keeps its settings, from {record.project}.\n")


def _key_opens_contract(transitions: Transitions, item: Item) -> bool:
    """A missing key is not made here, since the workers may be on other machines."""
    if not transitions.settings.key_file.exists():
        return False
    try:
        stored = documents.stored(transitions.db, item.id, Contract) or {}
        open_contract(stored, transitions.settings.signing_key())
    except Halt:
        return False
    return True


def require_rule(text: str) -> None:
    _require_words(text, "A rule", MAX_RULE_CHARS)
    if not "".join(text.split()).isprintable():
        raise BadInput("A rule must not hold control characters, or others that cannot be seen.")


def _require_words(text: str, what: str, most: int = MAX_ANSWER_CHARS) -> None:
    if not 0 < len(text.strip()) <= most:
        limits = f"from 1 to {most:,} characters"
        raise BadInput(
            f"{what} has {limits}. This one has {len(text.strip()):,}, and was not sent."
        )
    if "\0" in text:
        raise BadInput(f"{what} must not hold a NUL character.")


def _require_commit(item: Item, commit: str | None) -> None:
    if commit is None:
        return
    if not re.fullmatch("[0-9a-f]{7,64}", commit.lower()):
        raise BadInput("A commit is named by its hash, of which at least 7 digits are needed.")
    if not str(item.commit).startswith(commit.lower()):
        raise NotNow(f"{item.key} is now at {str(item.commit)[:12]}, not {commit[:12]}: read that.")


def _restart(
    transitions: Transitions,
    item: Item,
    state: State,
    reason: str | None = None,
    detail: str | None = None,
    **changes: Stage,
) -> Item | None:
    documents.drop(transitions.db, item.id, Rejections)
    afresh = {"retries": item.retries + 1, "recoveries": 0, "waited_s": 0}
    return transitions.move(item, state, reason, detail, **afresh, **changes)
