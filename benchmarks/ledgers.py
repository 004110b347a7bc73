"""Fills a ledger with a long history, in bulk, for benchmarks that read it."""

from collections import defaultdict
from datetime import UTC, datetime

from sqlalchemy import func, insert, select

from fleet.domain.brief import Brief
from fleet.domain.event import CompletionEvent
from fleet.domain.lifecycle import ACTIVE, DELIVERED, Stage, State
from fleet.domain.verification import Level, Trace, Verdict, Verification
from fleet.ledger import clock, tables
from fleet.ledger.database import Ledger

GAP_S = 120
"""Between one finished item and the next, so that a longer history reaches further back."""
_BATCH = 5000
_FAR_S = 86400
_ENDINGS = (
    *[(State.MERGED, None)] * 90,
    *[(State.CANCELLED, "cancelled_by_user")] * 3,
    *[(State.FINAL_REVIEW, "review_required")] * 2,
    *[(State.HUMAN_REQUIRED, "forever_loop")] * 2,
    (State.BLOCKED_ENVIRONMENT, "tool_missing"),
    (State.SKIPPED, "dependency_not_delivered"),
    (State.FAILED, "worker_lost"),
)
_UNDER_WAY = ((State.RUNNING, None), (State.QUEUED, None))
_COMMIT, _TREE = "c" * 40, "e" * 40
_BRIEF = Brief(text="Make the change.").as_json()
_VERDICT = Verdict(
    verdict="pass",
    commit=_COMMIT,
    tree=_TREE,
    verification=Verification(
        target_level="VAL-1",
        achieved_level="VAL-1",
        levels=(Level(level="VAL-1", status="passed", ran=("pytest",)),),
        claim="The criterion passed its check.",
        traceability=(Trace(ac_id="AC-1", ac_text="It works", status="passed"),),
    ),
).as_json()
_EVENT = CompletionEvent(
    id="filler",
    source="/pfactory",
    type="io.factory.pfactory.completion",
    time=datetime.fromtimestamp(0, UTC),
    correlation_key="filler",
    service="pfactory",
    task_id="0",
    phase="plan",
    status="completed",
).as_json()


def fill(ledger: Ledger, finished: int, active: int) -> None:
    """Add items `item-N`, each with a wave, a brief, an attempt, an event and a log.

    Nine in ten finished items are merged. Active ones are running or queued, and are not due for a
    day, so a sweep looks at them and moves none while `stall_s` and `no_worker_s` have not passed.
    """
    with ledger.read() as db:
        now, last = clock.now(db), db.scalar(select(func.max(tables.items.c.id))) or 0
    for start in range(0, finished + active, _BATCH):
        rows = defaultdict(list)
        for n in range(start, min(start + _BATCH, finished + active)):
            standings = _ENDINGS if n < finished else _UNDER_WAY
            at = now - max(finished - n, 0) * GAP_S
            for table, row in _rows(last + n + 1, *standings[n % len(standings)], at):
                rows[table].append(row)
        with ledger.write() as db:
            for table in tables.metadata.sorted_tables:
                if rows[table]:
                    db.execute(insert(table), rows[table])
    if ledger.engine.name == "postgresql":
        with ledger.write() as db:
            for name in ("items", "verifications"):
                sequence = f"pg_get_serial_sequence('{name}', 'id')"
                db.exec_driver_sql(f"SELECT setval({sequence}, max(id)) FROM {name}")
            db.exec_driver_sql("ANALYZE")


def _rows(number: int, state: State, reason: str | None, at: float):
    wave, own = f"wave-{number}", {"item_id": number}
    active, delivered, running = state in ACTIVE, state in DELIVERED, state is State.RUNNING
    yield tables.waves, {"id": wave, "created_at": at, "closed_at": None if active else at}
    if delivered:
        verdict = {"id": number, "tree": _TREE, "passed": True, "verdict": _VERDICT}
        yield tables.verifications, own | verdict
    item = {
        "id": number,
        "key": f"item-{number}",
        "origin": "",
        "revision": 1,
        "digest": str(number),
        "title": f"Change number {number}",
        "wave_id": wave,
        "state": state,
        "stage": Stage.MERGE if delivered else Stage.BUILD,
        "reason": reason,
        "repo": f"/repos/item-{number}.git",
        "commit": _COMMIT if delivered else None,
        "tree": _TREE if delivered else None,
        "verification_id": number if delivered else None,
        "verified": delivered or None,
        "lease_token": f"lease-{number}" if running else None,
        "holder": "filler" if running else None,
        "due_at": at + _FAR_S if active else None,
        "deadline": at + _FAR_S if running else None,
    }
    yield tables.items, item | dict.fromkeys(("created_at", "changed_at", "active_at"), at)
    yield tables.wave_items, own | {"wave_id": wave}
    yield tables.documents, own | {"kind": "Brief", "body": _BRIEF}
    turn = {"retry": 0, "role": "coder", "provider": "filler", "tier": 1, "outcome": "done"}
    yield tables.attempts, own | turn | {"input_tokens": 9000, "cost_usd": 0.05, "started_at": at}
    yield tables.events, own | {"body": _EVENT}
    yield tables.logs, own | {"at": at, "text": "The coder is at work.\n"}
