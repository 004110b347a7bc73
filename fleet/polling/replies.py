"""Turns what people with write access do on an item's issue and pull request into its events."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fleet.domain.brief import Brief
from fleet.domain.failure import BadInput
from fleet.domain.item import Item
from fleet.domain.lifecycle import STOPPED, State
from fleet.engine import steering
from fleet.engine.alerts import question_mark
from fleet.engine.logging import log
from fleet.engine.moves import Moves
from fleet.engine.runtime import Runtime
from fleet.forge import wording
from fleet.forge.client import Forge, mark_of
from fleet.forge.ignored_checks import red_checks
from fleet.forge.records import Comment, Pull, Review, pull_number
from fleet.intake.hidden_text import without_comments
from fleet.ledger import documents, items
from fleet.polling.handled import comment_event, handled, record

_COMMAND = re.compile(r"\s*/fleet(?![\w/-])[:,]?", re.IGNORECASE)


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
        with runtime.ledger.read() as db:
            brief = documents.find(db, item.id, Brief)
            self._issue = brief.issue if brief else None
            self._handled = handled(db, item.repo, item.key)
            self._question = self._issue and question_mark(db, item, self._issue)

    def follow(self) -> None:
        """At most one thing moves the item. What else there is waits until it is back."""
        item = self._item
        pull = self._forge.pull(pull_number(item.pull_request)) if item.pull_request else None
        if pull and (news := self._news(pull)) is not None:
            self._act(steering.look_again, news)
        elif item.state is State.HUMAN_REQUIRED and self._issue:
            self._say(steering.answer, self._issue, self._answers(self._issue, pull))
        elif pull and pull.is_open and item.state not in STOPPED:
            asked = self._say(steering.revise, pull.number, self._requests(pull))
            if not asked and item.state is State.FINAL_REVIEW and (red := self._red_checks()):
                self._act(steering.look_again, red)

    def _news(self, pull: Pull) -> list[str] | None:
        """The events to record, if a person merged, closed, reopened or pushed to it."""
        item = self._item
        if pull.merged_as:
            is_all_merged = item.state in STOPPED and item.verified and pull.head == item.commit
            is_due = item.state is State.FINAL_REVIEW or is_all_merged
            return (is_due and self._unhandled(f"merge {pull.number}")) or None
        if item.state is not State.FINAL_REVIEW:
            return None
        if pull.is_open == (item.reason == "pull_request_closed"):
            return []
        is_pushed = pull.is_open and pull.head != item.commit
        return (is_pushed and self._unhandled(f"push {pull.head}")) or None

    def _red_checks(self) -> list[str]:
        """Work that waits for a person is in no stage, so nothing else sees its checks end."""
        item = self._item
        entry = self._runtime.settings.repository(item.repo)
        red = red_checks(self._forge, str(item.commit), entry.ignore_checks)
        return self._unhandled(*(f"red {item.commit} {check.name}" for check in red))

    def _unhandled(self, *events: str) -> list[str]:
        return [event for event in events if event not in self._handled]

    def _answers(self, issue: int, pull: Pull | None) -> Iterator[_Words]:
        """What was written after the question that the item is now asking.

        Where it only stopped, people may be talking to each other, so /fleet is needed.
        """
        comments = self._forge.comments(issue)
        asked = next((each.id for each in comments if mark_of(each) == self._question), None)
        if asked is None:
            return
        is_question = self._item.reason == "ambiguous_intent"
        said = [each for each in comments if is_question or _COMMAND.match(each.body)]
        if pull:
            said += [c for c in self._forge.comments(pull.number) if _COMMAND.match(c.body)]
        yield from (_said(each) for each in said if each.id > asked and mark_of(each) is None)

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
    ) -> bool:
        """All that is new goes to the item as one answer or request. False if nothing is new."""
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
            return False
        return bool(text)

    def _act(self, event: Callable[[Moves, Item], None], events: list[str]) -> None:
        """An item that has moved since it was read is left to the next round."""
        with contextlib.suppress(steering.NotNow), self._runtime.moves() as moves:
            item = items.get(moves.db, self._item.id, lock=True)
            if (item.state, item.changed_at) == (self._item.state, self._item.changed_at):
                event(moves, item)
                record(moves.db, item.repo, item.key, events)
                log.info("forge_followed", correlation_key=item.key, events=events)


def _said(comment: Comment) -> _Words:
    return _Words(comment_event(comment), comment.author, _less_command(comment.body))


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
