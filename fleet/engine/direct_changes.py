"""Enters the items that need no agent: a revert, and a rule for AGENTS.md."""

import textwrap
from typing import Any

from sqlalchemy import Connection

from fleet.domain.brief import Brief, Commands, slug
from fleet.domain.direct_change import (
    RULES_FILE,
    ApprovedByAsking,
    DirectChange,
    as_bullet,
)
from fleet.domain.failure import BadInput
from fleet.domain.item import Item
from fleet.domain.kind import Kind
from fleet.domain.lifecycle import ACTIVE, State
from fleet.domain.plain_words import in_state
from fleet.engine.revisions import add_item
from fleet.engine.steering import NotNow, require_rule
from fleet.engine.submission import new_wave
from fleet.engine.transitions import Transitions
from fleet.ledger import documents, items, waves

_OPEN = ACTIVE | {State.FINAL_REVIEW}


def revert(transitions: Transitions, item: Item) -> str:
    """The id of the wave that holds the revert."""
    db = transitions.db
    if item.state is not State.MERGED:
        standing = in_state(item.key, item.state)
        raise NotNow(f"{standing}; only a merged item can be reverted. `fleet cancel` stops one.")
    others = [other for other in items.relatives(db, [item]) if other.reverts_id == item.id]
    for other in others:
        if other.state is State.MERGED:
            back = _merged_revert(db, other)
            hint = (
                f"It came back as {back.key}: revert that."
                if back
                else "Revert that to bring it back."
            )
            raise NotNow(f"{item.key} was reverted by {other.key}. {hint}")
        if other.state in _OPEN:
            raise NotNow(f"{item.key} is being reverted: {in_state(other.key, other.state)}.")
    own = documents.of_items(db, [item.id], Brief).get(item.id) or Brief()
    brief = Brief(
        key=f"revert-{item.key}"[:76].rstrip("._-"),
        title=f'Revert "{item.title}"',
        text=f"Take back what {item.key} changed, and keep all that was done since.",
        repo=item.origin or None,
        base=item.base,
        commands=Commands(**own.commands.model_dump(exclude={"serve"})),
        waivers=own.waivers,
        catalog=own.catalog,
    )
    return _enter(transitions, brief, DirectChange(), repo=item.repo, reverts_id=item.id)


def _merged_revert(db: Connection, item: Item) -> Item | None:
    merged = (each for each in items.relatives(db, [item]) if each.state is State.MERGED)
    return next((each for each in merged if each.reverts_id == item.id), None)


def remember(transitions: Transitions, text: str, repo: str, base: str | None = None) -> str:
    """The id of the wave that holds the rule's item."""
    require_rule(text)
    if not (repo and f"{repo}{base or ''}".isprintable()):
        raise BadInput("A rule needs a repository: a path or a URL.")
    rule = as_bullet(text).removeprefix("- ")
    brief = Brief(
        key=f"remember-{slug(rule)}",
        title=f"Remember: {textwrap.shorten(rule, 100, placeholder='…')}",
        text=f"Add this rule to {RULES_FILE}: {rule}",
        repo=repo,
        base=base,
        kind=Kind.DOCS,
    )
    return _enter(transitions, brief, DirectChange(rule=rule))


def _enter(transitions: Transitions, brief: Brief, change: DirectChange, **columns: Any) -> str:
    """The same request attaches to its item while that is open. No other item loses its key."""
    db, wave_id = transitions.db, new_wave(transitions)
    key, count = brief.correlation_key, 1
    while (item := items.newest_revision(db, key, brief.repo or "")) and not (
        item.digest == brief.digest and item.reverts_id == columns.get("reverts_id")
    ):
        count += 1
        key = f"{brief.correlation_key}-{count}"
    if item is None or item.state not in _OPEN:
        if item:
            items.annotate(db, item, latest=False)
        item = add_item(transitions, wave_id, key, brief, item, **columns)
        documents.keep(db, item.id, change)
        documents.keep(db, item.id, ApprovedByAsking())
    waves.join(db, wave_id, [item.id])
    return wave_id
