"""Turns what people with write access do on an item's issue and pull request into its events."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fleet.domain.brief import Brief
from fleet.domain.document import Stored
from fleet.domain.failure import BadInput
from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.engine import steering
from fleet.engine.alerts import question_mark
from fleet.engine.logging import log
from fleet.engine.moves import Moves
from fleet.engine.runtime import Runtime
from fleet.forge import wording
from fleet.forge.client import Forge, mark_of
from fleet.forge.records import Comment, Pull, Review
from fleet.intake.hidden_text import without_comments
from fleet.ledger import documents, facts, items

_COMMAND = re.compile(r"\s*/fleet(?![\w/-])[:,]?", re.IGNORECASE)


class Handled(Stored, stored_as="HandledOnForge"):
    """The comments, reviews and merges that were acted on, over all revisions of a key."""

    events: frozenset[str] = frozenset()


class _Words(NamedTuple):
    event: str
    author: str
    text: str


class Replies:
    """Each action is recorded in the transaction that takes it, so a restart repeats none."""

    def __init__(
        self, runtime: Runtime, forge: Forge, may_write: Callable[[str], bool], item: Item
    ) -> None:
        self._runtime, self._forge, self._may_write, self._item = runtime, forge, may_write, item
        self._name = f"{item.repo}#{item.key}"
        with runtime.ledger.read() as db:
            brief = documents.find(db, item.id, Brief)
            self._handled = (facts.find(db, self._name, Handled) or Handled()).events
        self._issue = brief.issue if brief else None

    def follow(self) -> None:
        item = self._item
        if item.state is State.HUMAN_REQUIRED:
            if self._issue:
                self._say(steering.answer, self._issue, self._answers(self._issue))
        elif item.pull_request:
            pull = self._forge.pull(int(item.pull_request.rpartition("/")[2]))
            if item.state is State.FINAL_REVIEW and self._has_news(pull):
                self._act(steering.look_again, [_merge(pull)] if pull.merged_as else [])
            elif pull.is_open:
                self._say(steering.revise, pull.number, self._requests(pull))

    def _has_news(self, pull: Pull) -> bool:
        if pull.merged_as:
            return _merge(pull) not in self._handled
        return pull.is_open == (self._item.reason == "pull_request_closed")

    def _answers(self, issue: int) -> Iterator[_Words]:
        """What was written below the question that the item is now asking."""
        mark, is_asked = question_mark(self._item, issue), False
        for comment in self._forge.comments(issue):
            if is_asked and mark_of(comment) is None:
                yield _said(comment)
            is_asked |= mark_of(comment) == mark

    def _requests(self, pull: Pull) -> Iterator[_Words]:
        reviews = self._forge.reviews(pull.number)
        approved = {review.author: review.id for review in reviews if review.approves}
        for review in reviews:
            stands = review.requests_changes and review.id > approved.get(review.author, 0)
            if text := _asked_in(review, all_of_it=stands):
                yield _Words(f"review {review.id}", review.author, text)
        for number in filter(None, (pull.number, self._issue)):
            comments = self._forge.comments(number)
            yield from (_said(comment) for comment in comments if _COMMAND.match(comment.body))

    def _say(
        self, event: Callable[[Moves, Item, str], None], number: int, said: Iterator[_Words]
    ) -> None:
        """All that is new goes to the item together, as one answer or one request for changes."""
        new = [w for w in said if w.event not in self._handled and self._may_write(w.author)]
        events = [words.event for words in new]
        try:
            texts = [without_comments(words.text.replace("\r\n", "\n"), "") for words in new]
            if text := "\n\n".join(filter(None, map(str.strip, texts))):
                self._act(lambda moves, item: event(moves, item, text), events)
        except BadInput as refusal:
            self._forge.comment_once(
                number, wording.not_taken(refusal.cause), f"fleet {events[-1]}"
            )
            self._act(lambda moves, item: None, events)

    def _act(self, event: Callable[[Moves, Item], None], events: list[str]) -> None:
        """An item that has moved since it was read is left to the next round."""
        with contextlib.suppress(steering.NotNow), self._runtime.moves() as moves:
            item = items.get(moves.db, self._item.id, lock=True)
            if (item.state, item.changed_at) == (self._item.state, self._item.changed_at):
                event(moves, item)
                facts.keep(moves.db, self._name, Handled(events=self._handled.union(events)))
                log.info("forge_followed", correlation_key=item.key, events=events)


def _merge(pull: Pull) -> str:
    return f"merge {pull.number}"


def _said(comment: Comment) -> _Words:
    return _Words(f"comment {comment.id}", comment.author, _less_command(comment.body))


def _asked_in(review: Review, *, all_of_it: bool) -> str:
    """A review that requests no changes asks only for what starts with /fleet."""
    is_request = all_of_it or _COMMAND.match(review.body)
    parts = [_less_command(review.body)] if is_request else []
    for path, line, body in review.comments:
        if is_request or _COMMAND.match(body):
            parts.append(f"{path}{f':{line}' if line else ''}: {_less_command(body)}")
    return "\n".join(filter(None, parts))


def _less_command(text: str) -> str:
    command = _COMMAND.match(text)
    return text[command.end() if command else 0 :].strip()
