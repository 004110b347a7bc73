"""Items as users see them, gathered in a fixed number of queries."""

import re
from collections.abc import Sequence

from sqlalchemy import Connection

from fleet.domain.attempt import Attempt, Usage
from fleet.domain.build import Build, Changes
from fleet.domain.damage import damaged_verdict, lost_repository
from fleet.domain.document import Json
from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.domain.network_notes import NetworkNotes
from fleet.domain.report import ItemResult, Results, run_report
from fleet.domain.verification import Verdict
from fleet.domain.work import SAVED_BRANCHES, WorkRecord
from fleet.ledger import attempts, clock, documents, outgoing
from fleet.machine.repositories import is_lost

_AS_STORED = tuple(name for name in ItemResult.model_fields if name in Item._fields)


def results(db: Connection, spec_id: str, items: Sequence[Item], stall_s: float) -> Results:
    shown = item_results(db, items, stall_s)
    sent = outgoing.notifications_sent(db, [item.id for item in items])
    return Results(run_report=run_report(spec_id, shown, sent), items=shown)


def item_results(db: Connection, items: Sequence[Item], stall_s: float) -> tuple[ItemResult, ...]:
    ids = [item.id for item in items]
    turns, verdicts = attempts.of_items(db, ids), documents.last_verdicts(db, ids)
    now = clock.now(db)
    builds, changes = documents.of_items(db, ids, Build), documents.of_items(db, ids, Changes)
    records = documents.of_items(db, ids, WorkRecord)
    networks = documents.of_items(db, ids, NetworkNotes)
    return tuple(
        _result(
            item,
            turns[item.id],
            verdicts.get(item.id, {}),
            builds.get(item.id, Build()),
            changes.get(item.id, Changes()),
            records.get(item.id),
            networks.get(item.id, NetworkNotes()),
            now,
            stall_s,
        )
        for item in items
    )


def _result(
    item: Item,
    turns: list[Attempt],
    verdict: Json,
    build: Build,
    changes: Changes,
    work: WorkRecord | None,
    network: NetworkNotes,
    now: float,
    stall_s: float,
) -> ItemResult:
    damage = lost_repository(item) if item.state is not State.CANCELLED and is_lost(item) else None
    if documents.readable(Verdict, verdict) is None:
        verdict, damage = {}, damage or damaged_verdict(item)
    if verdict.get("tree") != item.tree:
        verdict = {}  # It was about code that has changed since.
    held = work if (item.branch or "").startswith(SAVED_BRANCHES) else None
    withheld = [held.withheld] if held and held.withheld else []
    age = max(0.0, now - item.active_at)
    return ItemResult(
        **{name: getattr(item, name) for name in _AS_STORED}
        | {"repo": (held and held.mirror) or _without_password(item.repo)},
        last_activity_age_s=round(age, 1),
        quiet=item.state is State.RUNNING and age >= stall_s / 3,
        verification=verdict.get("verification"),
        conformance=verdict.get("conformance"),
        usage=sum((turn.usage for turn in turns), Usage()),
        artifacts=verdict.get("artifacts", ()),
        attempts=tuple(turns),
        notes=(*verdict.get("notes", ()), *build.notes, *network.notes, *withheld),
        summary=build.summary,
        changes=changes.files,
        concerns=verdict.get("concerns", ()),
        damage=damage,
        sandbox=verdict.get("sandbox"),
        start_command=verdict.get("start_command"),
    )


def _without_password(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)
