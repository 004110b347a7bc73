"""What a person can do to an item. Callers name an event; they never set a state."""

import re
from collections.abc import Sequence

from fleet.domain.acceptance import Acceptance
from fleet.domain.attempt import ProviderHealth
from fleet.domain.build import Changes
from fleet.domain.change_requests import ChangeRequest, ChangeRequests
from fleet.domain.contract import Contract, open_contract
from fleet.domain.damage import BAD_SIGNATURE, KEY_UNUSABLE
from fleet.domain.escalation import Rejections
from fleet.domain.failure import BadInput, Halt
from fleet.domain.item import Item
from fleet.domain.journal import Decision, EventName
from fleet.domain.lifecycle import STOPPED, Stage, State
from fleet.domain.plain_words import in_state
from fleet.domain.question import Answers
from fleet.domain.work import BaseMoves, RetryOnNewBase
from fleet.engine.followers import follow_newest
from fleet.engine.moves import AWAITS_DEPENDENCY, Moves, waiting_for, withdraw_approval
from fleet.ledger import attempts, documents, facts, items, journal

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


def stop(moves: Moves, item: Item) -> None:
    """Cancel an item.

    A running stage is asked to stop, so that it saves its work first. If a merge has begun, the
    remote is first asked whether it arrived.
    """
    if item.state in (State.MERGED, State.CANCELLED):
        raise NotNow(f"{item.key} is already {item.state}.")
    if item.latest:  # Otherwise a new revision is stopping it.
        _record(moves, item, "cancel")
    if item.state is not State.RUNNING and not item.landing_commit:
        moves.cancel(item)
        return
    items.annotate(moves.db, item, cancel_requested=True)
    if item.state in STOPPED or item.state is State.WAITING:
        moves.move(item, State.QUEUED)


def retry(moves: Moves, item: Item) -> None:
    """Run the stopped stage again, with the retry limits reset and the providers probed again."""
    if item.state not in STOPPED:
        raise NotNow(f"{_standing(item)}; only a stopped item can be retried.")
    if item.reason in _FAULTS_OF_THE_BASE and item.stage is Stage.VERIFY:
        documents.keep(moves.db, item.id, RetryOnNewBase())
    if stage := _EARLIER_STAGE.get(item.reason or ""):
        item = items.annotate(moves.db, item, stage=stage)
    if item.reason in (BAD_SIGNATURE, KEY_UNUSABLE) and not _key_opens_contract(moves, item):
        if item.stage in (Stage.VERIFY, Stage.MERGE):
            attempts.judge(moves.db, item, None)  # Its build is finished, and is verified again.
        documents.drop(moves.db, item.id, Acceptance, Contract)
        item = items.annotate(moves.db, item, stage=Stage.PLAN)
    follow_newest(moves, item)
    before = items.prerequisites(moves.db, item) if item.stage is Stage.PLAN else []
    if stopped := [other.key for other in before if other.state in STOPPED]:
        raise NotNow(f"{item.key} follows {', '.join(stopped)}. Retry that, and this follows.")
    for health in facts.every(moves.db, ProviderHealth):
        if health.status in ("unauthenticated", "unavailable"):
            facts.drop(moves.db, health.provider, ProviderHealth)
    _record(moves, item, "retry")
    if before:
        detail = waiting_for([other.key for other in before])
        waiting = _restart(moves, item, State.WAITING, AWAITS_DEPENDENCY, detail)
        moves.reconsider([waiting] if waiting else [])
    else:
        _restart(moves, item, State.QUEUED)


def retry_together(moves: Moves, chosen: Sequence[Item]) -> None:
    """An item that was skipped for another of `chosen` follows that one by itself."""
    ids = {item.id for item in chosen}
    for item in chosen:
        before = items.prerequisites(moves.db, item)
        if not (item.state is State.SKIPPED and any(other.id in ids for other in before)):
            retry(moves, item)


def approve(
    moves: Moves, item: Item, commit: str | None = None, *, together: Sequence[Item] = ()
) -> None:
    """`commit` is the one that the person read. Items approved `together` land in their order."""
    if item.state is not State.FINAL_REVIEW:
        raise NotNow(f"{_standing(item)}; only work that is ready for review can be approved.")
    _require_commit(item, commit)
    before = items.prerequisites(moves.db, item)
    before = [other for other in before if other.id not in {each.id for each in together}]
    if unmerged := [other.key for other in before if other.state is not State.MERGED]:
        raise NotNow(f"{item.key} follows {', '.join(unmerged)}, which must be merged first.")
    documents.drop(moves.db, item.id, BaseMoves)
    _record(moves, item, "approve")
    moves.move(item, State.QUEUED, approved=True)


def revise(moves: Moves, item: Item, text: str, commit: str | None = None) -> None:
    """Send delivered work back to a fixer, by way of PFactory, which signs the words."""
    awaits_forge = (item.state, item.stage) == (State.WAITING, Stage.MERGE)
    if not (item.state is State.FINAL_REVIEW or awaits_forge) or item.landing_commit:
        raise NotNow(f"{_standing(item)}; only work that is ready for review can be revised.")
    _require_commit(item, commit)
    _require_words(text, "A request for changes")
    known = documents.find(moves.db, item.id, ChangeRequests) or ChangeRequests()
    files = (documents.find(moves.db, item.id, Changes) or Changes()).files
    paths = tuple(each.path for each in files)
    request = ChangeRequest(text=text.strip(), commit=str(item.commit), paths=paths)
    documents.keep(moves.db, item.id, ChangeRequests(requests=(*known.requests, request)))
    withdraw_approval(moves.db, item)
    _record(moves, item, "revise", text)
    _restart(moves, items.get(moves.db, item.id), State.QUEUED, stage=Stage.PLAN)


def look_again(moves: Moves, item: Item) -> None:
    """Have the merge stage find out what a person did on the forge. This approves nothing."""
    moves.move(item, State.QUEUED, stage=Stage.MERGE)


def answer(moves: Moves, item: Item, text: str) -> None:
    """The answer becomes part of the contract, so the item is planned again. Its work is kept."""
    if item.state is not State.HUMAN_REQUIRED:
        raise NotNow(f"{_standing(item)}, and has asked no question.")
    _require_words(text, "An answer")
    known = documents.find(moves.db, item.id, Answers) or Answers()
    documents.keep(moves.db, item.id, Answers(pairs=(*known.pairs, (item.detail or "", text))))
    documents.drop(moves.db, item.id, Acceptance)
    _record(moves, item, "answer", text)
    if attempts.has_unjudged_build(moves.db, item):
        attempts.judge(moves.db, item, "replanned")
    _restart(moves, items.annotate(moves.db, item, stage=Stage.PLAN), State.QUEUED)


def _standing(item: Item) -> str:
    return in_state(item.key, item.state)


def _record(moves: Moves, item: Item, event: EventName, text: str = "") -> None:
    journal.add(moves.db, item.id, Decision(event=event, text=text.strip(), commit=item.commit))


def _key_opens_contract(moves: Moves, item: Item) -> bool:
    """A missing key is not made here, since the workers may be on other machines."""
    if not moves.settings.key_file.exists():
        return False
    try:
        stored = documents.stored(moves.db, item.id, Contract) or {}
        open_contract(stored, moves.settings.signing_key())
    except Halt:
        return False
    return True


def _require_words(text: str, what: str) -> None:
    if not 0 < len(text.strip()) <= MAX_ANSWER_CHARS:
        raise BadInput(f"{what} has from 1 to {MAX_ANSWER_CHARS:,} characters.")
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
    moves: Moves,
    item: Item,
    state: State,
    reason: str | None = None,
    detail: str | None = None,
    **changes: Stage,
) -> Item | None:
    documents.drop(moves.db, item.id, Rejections)
    afresh = {"retries": item.retries + 1, "recoveries": 0, "waited_s": 0}
    return moves.move(item, state, reason, detail, **afresh, **changes)
