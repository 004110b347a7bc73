"""Notifications and completion events, recorded with the change that causes them."""

import hashlib
import uuid
from datetime import UTC, datetime

from sqlalchemy import Connection

from fleet.domain.attempt import Usage
from fleet.domain.brief import Brief
from fleet.domain.change_requests import Answers
from fleet.domain.document import Json
from fleet.domain.epic import PARTS_MERGED, PARTS_STOPPED
from fleet.domain.event import CompletionEvent
from fleet.domain.item import Item
from fleet.domain.keys import as_argument
from fleet.domain.lifecycle import State
from fleet.domain.plain_words import code_words, without_signatures
from fleet.forge.address import channel_of, locate
from fleet.ledger import documents, history, items, outgoing
from fleet.settings import Settings


def channel_name(url: str) -> str:
    """Names a notification channel without the credentials in its URL."""
    return f"{url.partition(':')[0]}-{hashlib.sha256(url.encode()).hexdigest()[:6]}"


def webhook_channel(url: str) -> str:
    return f"{outgoing.WEBHOOK}-{channel_name(url)}"


def send(url: str, message: Json) -> bool:
    """Whether the notification, a `title` and a `body`, reached the channel."""
    import apprise

    return bool(apprise.Apprise(url).notify(**message, body_format=apprise.NotifyFormat.TEXT))


def notify(
    db: Connection,
    settings: Settings,
    item: Item,
    cause: str,
    text: str,
    once: str,
    *,
    title: str = "",
) -> None:
    """Queue a notification, unless one with the same `once` key was queued before."""
    title = title or f"{items.reference(db, item)}: {code_words(cause)}"
    body = {"title": f"Fleet: {title}", "body": without_signatures(text)}
    if outgoing.post(db, item.id, outgoing.LOG, cause, once, body):
        history.add_log(db, item.id, f"notification: {cause}: {text}\n")
        for url in settings.notify_urls:
            outgoing.post(db, item.id, channel_name(url), cause, once, body)


def tell_issue(db: Connection, settings: Settings, item: Item) -> None:
    """Put the item's reason and detail on its issue, unless any revision has said that there."""
    repository = locate(settings, item.repo)
    brief = documents.find(db, item.id, Brief) if repository else None
    if not (repository and brief and brief.issue):
        return
    once, name = question_mark(db, item, brief.issue), as_argument(repository.reference(item.key))
    asked = _question(item, brief.issue) | {"mark": once, "name": name}
    outgoing.post(db, item.id, channel_of(repository.forge), str(item.reason), once, asked)


def tell_of_parts(db: Connection, settings: Settings, parent: Item) -> None:
    """An epic has no pull request of its own to speak for it, or to close its issue."""
    parts = items.parts(db, parent)
    if parent.state is State.MERGED and parts and not parent.has_own_work:
        reason, head = PARTS_MERGED, f"Its criteria hold on {parent.base} at {parent.commit}."
    elif parent.state is State.SKIPPED and parts:
        reason, head = PARTS_STOPPED, str(parent.detail)
    else:
        return
    lines = (f"{part.key}: {part.title}" for part in parts)
    tell_issue(db, settings, parent._replace(reason=reason, detail="\n".join([head, *lines])))


def question_mark(db: Connection, item: Item, issue: int) -> str:
    """Hidden in the comment that asks the item's present question, to tell it from any other.

    The same words after an answer are a new question: the answer did not settle it.
    """
    answers = documents.of_items(db, [item.id], Answers).get(item.id, Answers()).pairs
    asked = repr(_question(item, issue)) + "".join(text for _, text in answers)
    return f"fleet question {hashlib.sha256(asked.encode(errors='replace')).hexdigest()[:20]}"


def _question(item: Item, issue: int) -> Json:
    return {"repo": item.repo, "issue": issue, "reason": item.reason, "detail": item.detail or ""}


def record_completion(
    db: Connection,
    settings: Settings,
    ended: Item,
    now: Item,
    status: str,
    usage: Usage | None = None,
    evidence: Json | None = None,
) -> None:
    """Record a stage's completion event.

    `ended` is the item before the state change, and `now` is the item after it.
    """
    service = ended.stage.factory
    event = CompletionEvent(
        id=str(uuid.uuid4()),
        source=f"/{service}",
        type=f"io.factory.{service}.completion",
        time=datetime.fromtimestamp(now.changed_at, UTC),
        correlation_key=now.key,
        service=service,
        task_id=str(now.id),
        phase=ended.stage,
        status=status,
        reason=now.reason,
        detail=now.detail,
        duration_s=round(now.changed_at - ended.changed_at, 3) if ended.lease_token else None,
        usage=usage,
        evidence=evidence,
    )
    history.add_event(db, now.id, event)
    if settings.webhook_url:
        channel = webhook_channel(settings.webhook_url)
        outgoing.post(db, now.id, channel, status, event.id, event.as_json())
