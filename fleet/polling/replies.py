"""Turns what people with write access do on an item's issue and pull request into its events.

Fleet knows its own comments by a hidden mark and not by their author, since its token may belong to
one of the team.
"""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fleet.domain.brief import Brief
from fleet.domain.failure import BadInput
from fleet.domain.item import Item
from fleet.domain.lifecycle import STOPPED, State
from fleet.engine import item_settings, steering
from fleet.engine.alerts import question_mark
from fleet.engine.logging import log
from fleet.engine.runtime import Runtime
from fleet.engine.transitions import Transitions
from fleet.forge import wording
from fleet.forge.client import COMMAND, Forge, mark_of
from fleet.forge.records import Comment, LineComment, Pull, Review, Thread, pull_number
from fleet.forge.reviews import (
    CHANGES_REQUESTED,
    MayWrite,
    approvals,
    objections,
    red_checks,
    standing_requests,
)
from fleet.intake.hidden_text import without_comments
from fleet.ledger import documents, items
from fleet.polling.handled import comment_event, handled, record

_OTHER_COMMAND = re.compile(r"(approve|merge|retry|cancel|stop|status|help|revise)\W*", re.I)


class _Words(NamedTuple):
    event: str
    author: str
    text: str


class Replies:
    """Each action is recorded in the transaction that takes it, so a restart repeats none."""

    def __init__(self, runtime: Runtime, forge: Forge, may_write: MayWrite, item: Item) -> None:
        self._runtime, self._forge, self._may_write, self._item = runtime, forge, may_write, item
        with runtime.ledger.read() as db:
            brief = documents.find(db, item.id, Brief)
            self._issue = Thread("issue", brief.issue) if brief and brief.issue else None
            self._rules = item_settings.landing_rules(db, item, runtime.settings)
            self._handled = handled(db, item.repo, item.key)
            self._question = self._issue and question_mark(db, item, self._issue.number)

    def follow(self) -> None:
        """At most one thing moves the item. What else there is waits until it is back."""
        item = self._item
        pull = self._forge.pull(pull_number(item.pull_request)) if item.pull_request else None
        if pull and (news := self._news(pull)) is not None:
            self._act(steering.look_again, news)
        elif item.state is State.HUMAN_REQUIRED and self._issue:
            self._say(steering.answer, self._issue, self._answers(self._issue, pull))
        elif pull and pull.is_open and item.state not in STOPPED:
            reviews = self._forge.reviews(pull)
            asked = self._say(steering.revise, pull.thread, self._requests(pull, reviews))
            if asked or item.state is not State.FINAL_REVIEW:
                return
            if red := self._red_checks(pull):
                self._act(steering.look_again, red)
            elif not objections(reviews, self._may_write):
                self._resume(reviews)

    def _resume(self, reviews: list[Review]) -> None:
        """Go on with a merge that only a request for changes had stopped."""
        item = self._item
        if item.reason == CHANGES_REQUESTED:
            self._act(steering.look_again, [])
        elif item.reason == "awaiting_review" and self._rules.merge == "auto":
            approving = approvals(reviews, str(item.commit), self._may_write)
            if events := self._unhandled(*(f"approval {review.id}" for review in approving)):
                self._act(steering.approve, events)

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

    def _red_checks(self, pull: Pull) -> list[str]:
        """Work that waits for a person is in no stage, so nothing else sees its checks end."""
        item = self._item
        red = red_checks(self._forge, pull, str(item.commit), self._rules.ignore_checks)
        return self._unhandled(*(f"red {item.commit} {check.name}" for check in red))

    def _unhandled(self, *events: str) -> list[str]:
        return [event for event in events if event not in self._handled]

    def _answers(self, issue: Thread, pull: Pull | None) -> Iterator[_Words]:
        """What was written after the question that the item is now asking.

        Where it only stopped, people may be talking to each other, so /fleet is needed.
        """
        comments = self._forge.comments(issue)
        asked = next((each.id for each in comments if mark_of(each) == self._question), None)
        if asked is None:
            return
        is_question = self._item.reason == "ambiguous_intent"
        said = [each for each in comments if is_question or COMMAND.match(each.body)]
        if pull:
            said += [c for c in self._forge.comments(pull.thread) if COMMAND.match(c.body)]
        yield from (_said(each) for each in said if each.id > asked and mark_of(each) is None)

    def _requests(self, pull: Pull, reviews: list[Review]) -> Iterator[_Words]:
        standing = {review.id for review in standing_requests(reviews)}
        for review in reviews:
            if review.verdict != "dismissed":
                yield from _asked_in(review, all_of_it=review.id in standing)
        for thread in filter(None, (pull.thread, self._issue)):
            comments = self._forge.comments(thread)
            yield from (_said(comment) for comment in comments if COMMAND.match(comment.body))

    def _say(
        self,
        event: Callable[[Transitions, Item, str], None],
        thread: Thread,
        said: Iterator[_Words],
    ) -> bool:
        """All that is new goes to the item as one answer or request. False if nothing is new."""
        new = [w for w in said if w.event not in self._handled and self._may_write(w.author)]
        texts = {}
        for words in new:
            with self._refusing(thread, [words.event]):
                texts[words.event] = _shown(words.text, is_request=event is steering.revise)
        if texts:
            with self._refusing(thread, [*texts]):
                text = "\n\n".join(texts.values())
                self._act(lambda transitions, item: event(transitions, item, text), [*texts])
                return True
        return False

    @contextlib.contextmanager
    def _refusing(self, thread: Thread, events: list[str]) -> Iterator[None]:
        """Words that cannot be used get one comment that says why."""
        try:
            yield
        except BadInput as refusal:
            why = wording.not_taken(refusal.cause)
            self._forge.comment_once(thread, why, f"fleet {events[-1]}")
            self._act(lambda transitions, item: None, events)

    def _act(self, event: Callable[[Transitions, Item], None], events: list[str]) -> None:
        """An item that has moved since it was read is left to the next round."""
        with contextlib.suppress(steering.NotNow), self._runtime.transitions() as transitions:
            item = items.get(transitions.db, self._item.id, lock=True)
            if (item.state, item.changed_at) == (self._item.state, self._item.changed_at):
                event(transitions, item)
                record(transitions.db, item.repo, item.key, events)
                log.info("forge_followed", correlation_key=item.key, events=events)


def _said(comment: Comment) -> _Words:
    return _Words(comment_event(comment), comment.author, _less_command(comment.body))


def _asked_in(review: Review, *, all_of_it: bool) -> Iterator[_Words]:
    """What starts with /fleet on a line is a request of its own, which may be a later reply."""
    commands = [each for each in review.comments if COMMAND.match(each.body)]
    own = [c for c in review.comments if c.author == review.author and c not in commands]
    text = "\n".join(filter(None, [_less_command(review.body), *map(_on_line, own)]))
    if text and (all_of_it or COMMAND.match(review.body)):
        yield _Words(f"review {review.id}", review.author, text)
    for each in commands:
        yield _Words(f"line comment {each.id}", each.author, _on_line(each))


def _on_line(comment: LineComment) -> str:
    place = f"{comment.path}:{comment.line}" if comment.line else comment.path
    return f"{place}: {_less_command(comment.body)}"


def _shown(text: str, *, is_request: bool) -> str:
    """Refuses what a fixer would be paid to read, and could do nothing with."""
    shown = without_comments(text.replace("\r\n", "\n"), "").strip()
    if not shown or (is_request and _OTHER_COMMAND.fullmatch(shown)):
        raise BadInput(
            "/fleet takes no commands, only words for the builder, as in: /fleet Rename it to "
            "total. To accept the work, merge its pull request."
        )
    return shown


def _less_command(text: str) -> str:
    command = COMMAND.match(text)
    return text[command.end() if command else 0 :].strip()
