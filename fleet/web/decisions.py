"""A person's decision from an item's page. It counts only for what that page showed them."""

import hashlib
from typing import Annotated, Literal, assert_never

from pydantic import AfterValidator, BaseModel, Field, Json
from sqlalchemy import Connection

from fleet.client.fleet import Fleet
from fleet.domain.event import Decision, EventName
from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.engine import steering
from fleet.engine.logging import log
from fleet.engine.steering import NotNow
from fleet.engine.transitions import Transitions
from fleet.ledger import items, journal

Typed = Annotated[str, AfterValidator(lambda text: text.replace("\r\n", "\n").strip())]
"""A browser sends each line end as two characters."""


class CommitChanged(NotNow):
    def __init__(self, item: Item, read: str) -> None:
        super().__init__(
            f"Nothing was done: you read {read[:12] or 'no commit'}, and {item.key} is now at "
            f"{str(item.commit)[:12]}."
        )


class QuestionChanged(NotNow):
    def __init__(self, item: Item) -> None:
        super().__init__(
            f"Your answer was not sent: it is to an earlier question. {item.key} now asks:"
            f"\n\n{item.detail}"
        )


class LineComment(BaseModel):
    """`line` counts in the new file, or in the old one for a line that the change removed."""

    path: str
    line: int
    side: Literal["new", "old"] = "new"
    code: str = ""
    text: Typed

    def __str__(self) -> str:
        removed = " (a line that was removed)" * (self.side == "old")
        return f"{self.path}:{self.line}{removed}\n> {self.code.strip()}\n{self.text}"


class PostedDecision(BaseModel):
    event: EventName
    text: Typed = ""
    comments: Json[list[LineComment]] = Field("[]", validate_default=True)
    commit: str = Field("", description="The one that the person read.")
    question: str | None = Field(None, description="The `question_id` that `text` answers.")
    seen: int | None = Field(None, ge=0, description="How many decisions the page knew of.")
    remember: bool = Field(False, description="Also add `text` to AGENTS.md.")

    @property
    def words(self) -> str:
        if self.event != "revise":
            return self.text if self.event == "answer" else ""
        comments = (str(comment) for comment in self.comments if comment.text)
        return "\n\n".join(filter(None, [self.text, *comments]))


def question_id(item: Item) -> str:
    """The same when a retry brings the same question back."""
    return hashlib.sha256(repr(item.detail).encode()).hexdigest()[:16]


def decide(fleet: Fleet, item_id: int, posted: PostedDecision) -> None:
    """Checks and acts under one lock, so that nothing can change in between."""
    with fleet.runtime.transitions() as transitions:
        item = items.get(transitions.db, item_id, lock=True)
        if _is_repeated(transitions.db, item, posted):
            return
        _require_unchanged(item, posted)
        _apply(transitions, item, posted)
    log.info("item_steered", correlation_key=item.key, action=posted.event)


def _is_repeated(db: Connection, item: Item, posted: PostedDecision) -> bool:
    """Whether the same was done since the page was shown, as by the first of two clicks."""
    if posted.seen is None:
        return False
    return any(
        (made.event, made.text) == (posted.event, posted.words)
        and (made.event != "approve" or made.commit == posted.commit)
        for *_, made in journal.of_item(db, item.id, Decision)[posted.seen :][-1:]
    )


def _require_unchanged(item: Item, posted: PostedDecision) -> None:
    if not item.latest:
        raise NotNow(f"The brief of {item.key} was edited since. Look at its newest revision.")
    if posted.event in ("approve", "revise") and item.commit and posted.commit != item.commit:
        raise CommitChanged(item, posted.commit)
    answers = posted.event == "answer" and item.state is State.HUMAN_REQUIRED
    if answers and posted.question not in (None, question_id(item)):
        raise QuestionChanged(item)


def _apply(transitions: Transitions, item: Item, posted: PostedDecision) -> None:
    match posted.event:
        case "cancel":
            steering.stop(transitions, item)
        case "retry":
            steering.retry(transitions, item)
        case "approve":
            steering.approve(transitions, item)
        case "answer":
            steering.answer(transitions, item, posted.words)
        case "revise":
            rule = posted.text if posted.remember else None
            steering.revise(transitions, item, posted.words, rule=rule)
        case _:
            assert_never(posted.event)
