"""Remembers what on a forge was acted on, so that a restart repeats nothing."""

from collections.abc import Iterable

from sqlalchemy import Connection

from fleet.domain.document import Stored
from fleet.forge.records import Comment
from fleet.ledger import facts


class Handled(Stored, stored_as="HandledOnForge"):
    """Comments, reviews, pushes, red checks and merges, over all revisions of a key."""

    events: frozenset[str] = frozenset()


def handled(db: Connection, repo: str, key: str) -> frozenset[str]:
    return (facts.find(db, f"{repo}#{key}", Handled) or Handled()).events


def record(db: Connection, repo: str, key: str, events: Iterable[str]) -> None:
    facts.keep(db, f"{repo}#{key}", Handled(events=handled(db, repo, key).union(events)))


def comment_event(comment: Comment) -> str:
    return f"comment {comment.id}"
