"""New items, and new revisions of an item together with the items that follow it."""

from collections import deque

from fleet.domain.brief import Brief
from fleet.domain.item import Item
from fleet.domain.lifecycle import ACTIVE, Stage, State
from fleet.domain.question import Answers
from fleet.engine.followers import follow_instead, has_begun
from fleet.engine.moves import AWAITS_DEPENDENCY, Moves, waiting_for
from fleet.engine.steering import stop
from fleet.ledger import documents, history, items


def add_item(moves: Moves, wave_id: str, key: str, brief: Brief, earlier: Item | None) -> Item:
    waiting = {"reason": AWAITS_DEPENDENCY, "detail": waiting_for(list(brief.after))}
    item = items.add(
        moves.db,
        key=key,
        origin=brief.repo or "",
        revision=earlier.revision + 1 if earlier else 1,
        digest=brief.digest,
        title=brief.title or key,
        wave_id=wave_id,
        repo=brief.repo or f"{moves.settings.repos}/{key}.git",
        base=brief.base,
        stage=Stage.PLAN,
        state=State.WAITING if brief.after else State.QUEUED,
        due_in=moves.settings.limits.sweep_s,
        **waiting if brief.after else {},
    )
    numbered = {} if key == brief.correlation_key else {"key": key}
    documents.keep(moves.db, item.id, brief.model_copy(update=numbered))
    for remark in brief.remarks:
        history.add_log(moves.db, item.id, f"note: {remark}\n")
    if not brief.after:
        moves.start(item)
    return item


def add_revision(moves: Moves, wave_id: str, earlier: Item, brief: Brief) -> list[Item]:
    """Replace `earlier` with a new revision, and return every item that now follows other work.

    An item that followed `earlier` follows the new revision. If it was already built on unmerged
    work of `earlier`, which will now never land, it starts again as a new revision too.
    """
    pending = deque([(earlier, _successor(moves, wave_id, earlier, brief))])
    replaced, affected = [], []
    while pending:
        old, new = pending.popleft()
        replaced.append(old)
        for follower in items.dependants(moves.db, old):
            begun = has_begun(follower)
            if follower.state is State.MERGED or (begun and old.state is State.MERGED):
                continue
            if begun and follower.repo == old.repo:
                again = _restarted(moves, wave_id, follower, old)
                pending.append((follower, again))
                follower = again
            follow_instead(moves, follower, old, new)
            affected.append(follower)
    for old in replaced:
        if (superseded := items.get(moves.db, old.id, lock=True)).state in ACTIVE:
            stop(moves, superseded)
    return affected


def _successor(moves: Moves, wave_id: str, earlier: Item, brief: Brief) -> Item:
    items.annotate(moves.db, earlier, latest=False)
    item = add_item(moves, wave_id, earlier.key, brief, earlier)
    if brief.after and (before := items.prerequisites(moves.db, earlier)):
        items.set_prerequisites(moves.db, item, [other.id for other in before])
    return item


def _restarted(moves: Moves, wave_id: str, follower: Item, edited: Item) -> Item:
    brief = documents.find(moves.db, follower.id, Brief)
    assert brief, "submitting stores the brief"
    item = _successor(moves, wave_id, follower, brief)
    if answers := documents.find(moves.db, follower.id, Answers):
        documents.keep(moves.db, item.id, answers)
    history.add_log(moves.db, item.id, f"It starts again, because {edited.key} has changed.\n")
    if follower.state is State.CANCELLED:
        moves.cancel(item)
    return items.annotate(moves.db, item, digest=follower.digest)
