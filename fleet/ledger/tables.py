"""The schema. Its constraints refuse the rows that would break one of the fleet's promises."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

from fleet.domain.closing import CLOSING_REASONS
from fleet.domain.kind import Kind
from fleet.domain.lifecycle import ACTIVE, DELIVERED, STOPPED, Stage, State
from fleet.ledger.search_text import search_text

metadata = MetaData()


class Prose(TypeDecorator[str]):
    """A column of free text. Characters that a database cannot store are not kept."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


class Word(TypeDecorator[StrEnum]):
    """Text that is read back as a member of `vocabulary`."""

    impl = Text
    cache_ok = True

    def __init__(self, vocabulary: type[StrEnum]) -> None:
        super().__init__()
        self.vocabulary = vocabulary

    def process_result_value(self, value: Any, dialect: Any) -> StrEnum:
        return self.vocabulary(value)


def _among(column: str, values: Iterable[str]) -> str:
    return f"{column} IN ({', '.join(repr(str(value)) for value in sorted(values))})"


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _searched(insertion: Any) -> str:
    row = insertion.get_current_parameters()
    return search_text(row["key"], row["title"], row["origin"] or row["repo"])


def _of_item(name: str, *columns: Any) -> Table:
    return Table(
        name,
        metadata,
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("item_id", ForeignKey("items.id"), nullable=False, index=True),
        *columns,
    )


waves = Table(
    "waves",
    metadata,
    Column("id", Text, primary_key=True),
    _required("created_at", Double, index=True),
    Column("closed_at", Double, index=True),
    Column("report", JSON(none_as_null=True)),
)

verifications = Table(
    "verifications",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("item_id", Integer),
    _required("tree", Text),
    _required("passed", Boolean),
    _required("verdict", JSON),
    UniqueConstraint("item_id", "id", "tree", "passed", name="verification_of_tree"),
)

items = Table(
    "items",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement="ignore_fk"),
    _required("key", Text),
    _required("origin", Text),
    _required("revision", Integer),
    _required("latest", Boolean, default=True),
    _required("digest", Text),
    _required("title", Prose),
    Column("wave_id", ForeignKey("waves.id"), nullable=False),
    _required("state", Word(State)),
    _required("stage", Word(Stage)),
    Column("reason", Text),
    Column("detail", Prose),
    _required("tier", Integer, default=1),
    _required("repo", Text),
    Column("base", Text),
    Column("base_commit", Text),
    Column("branch", Text),
    Column("commit", Text),
    Column("tree", Text),
    Column("verification_id", Integer),
    Column("verified", Boolean),
    Column("pull_request", Text),
    _required("approved", Boolean, default=False),
    _required("cancel_requested", Boolean, default=False),
    Column("landing_base", Text),
    Column("landing_commit", Text),
    Column("lease_token", Text),
    Column("holder", Text),
    _required("excused", Boolean, default=False),
    Column("due_at", Double),
    Column("deadline", Double),
    _required("recoveries", Integer, default=0),
    _required("retries", Integer, default=0),
    _required("waited_s", Double, default=0),
    _required("created_at", Double),
    _required("changed_at", Double),
    _required("active_at", Double),
    Column("task_id", Text),
    _required("kind", Word(Kind), server_default=Kind.FEATURE.value),
    Column("parent_id", ForeignKey("items.id"), index=True),
    Column("reverts_id", ForeignKey("items.id"), index=True),
    _required("search_text", Prose, default=_searched, server_default=""),
    UniqueConstraint("key", "origin", "revision", name="one_item_a_revision"),
    Index("ix_items_state", "state", "id"),
    Index("ix_items_changed", "state", "changed_at"),
    ForeignKeyConstraint(
        ["id", "verification_id", "tree", "verified"],
        [verifications.c.item_id, verifications.c.id, verifications.c.tree, verifications.c.passed],
        name="verification_is_of_this_tree",
    ),
    CheckConstraint(_among("state", State), name="known_state"),
    CheckConstraint(_among("stage", Stage), name="known_stage"),
    CheckConstraint(
        f'NOT {_among("state", DELIVERED)} OR ("commit" IS NOT NULL AND tree IS NOT NULL'
        " AND verification_id IS NOT NULL AND verified IS TRUE)",
        name="delivered_only_when_verified",
    ),
    CheckConstraint("state <> 'merged' OR reason IS NULL", name="merged_awaits_nothing"),
    CheckConstraint(
        "state <> 'closed' OR " + _among("coalesce(reason, '')", CLOSING_REASONS),
        name="closed_only_for_a_reason",
    ),
    CheckConstraint(
        f"NOT {_among('state', STOPPED | {State.WAITING, State.FINAL_REVIEW})}"
        " OR coalesce(reason, '') <> ''",
        name="no_stop_without_a_reason",
    ),
    CheckConstraint(
        "(state = 'running') = (lease_token IS NOT NULL)", name="running_only_under_a_lease"
    ),
    CheckConstraint(
        f"({_among('state', ACTIVE)}) = (due_at IS NOT NULL)", name="active_only_with_a_deadline"
    ),
)

wave_items = Table(
    "wave_items",
    metadata,
    Column("wave_id", ForeignKey("waves.id"), primary_key=True),
    Column("item_id", ForeignKey("items.id"), primary_key=True, index=True),
)

dependencies = Table(
    "dependencies",
    metadata,
    Column("item_id", ForeignKey("items.id"), primary_key=True),
    Column("after_id", ForeignKey("items.id"), primary_key=True, index=True),
)

documents = Table(
    "documents",
    metadata,
    Column("item_id", ForeignKey("items.id"), primary_key=True),
    Column("kind", Text, primary_key=True),
    _required("body", JSON),
)

attempts = _of_item(
    "attempts",
    _required("retry", Integer),
    _required("role", Text),
    _required("provider", Text),
    _required("tier", Integer),
    Column("outcome", Text),
    _required("detail", Prose, default=""),
    Column("signature", Prose),
    Column("verdict", Text),
    _required("input_tokens", BigInteger, default=0),
    _required("output_tokens", BigInteger, default=0),
    Column("cost_usd", Double),
    Column("estimated", Integer, nullable=False, server_default="0"),
    Column("model", Prose),
    _required("started_at", Double, index=True),
)

logs = _of_item("logs", _required("at", Double, index=True), _required("text", Prose))

events = _of_item("events", _required("body", JSON))

journal = _of_item(
    "journal",
    _required("kind", Text),
    _required("at", Double),
    Column("attempt", BigInteger),
    _required("body", JSON),
    Index("ix_journal_kind", "kind", "at"),
)

outgoing = _of_item(
    "outbox",
    _required("cause", Prose),
    _required("once", Prose),
    _required("channel", Text),
    _required("body", JSON),
    _required("tries", Integer, default=0),
    Column("due_at", Double, index=True),
    Column("sent_at", Double),
    UniqueConstraint("once", "channel", name="once_a_cause"),
)

landing_slots = Table(
    "landing_slots",
    metadata,
    Column("repo", Text, primary_key=True),
    Column("item_id", ForeignKey("items.id"), nullable=False, unique=True),
    _required("due_at", Double),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    _required("queues", JSON),
    _required("concurrency", Integer),
    _required("seen_at", Double),
)

facts = Table(
    "facts",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    _required("body", JSON),
)
