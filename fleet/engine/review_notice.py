"""Tells people that work is ready for review, in one message for a wave."""

from collections.abc import Sequence

from sqlalchemy import Connection

from fleet.domain.account import proven_count
from fleet.domain.document import Stored, content_hash
from fleet.domain.item import Item
from fleet.domain.lifecycle import STOPPED, State
from fleet.domain.plain_words import code_words, counted
from fleet.domain.report import ItemResult
from fleet.engine import alerts
from fleet.ledger import documents, results
from fleet.settings import Settings

CAUSE = "ready_for_review"
_NAMED = 30


class Announced(Stored, stored_as="Announced"):
    """What people were last told is waiting for them."""

    mark: str


def announce(db: Connection, settings: Settings, wave_id: str, members: Sequence[Item]) -> None:
    """For a wave that has become idle. An item is named again only when it comes back."""
    waiting = [item for item in members if item.state is State.FINAL_REVIEW and item.latest]
    told = documents.of_items(db, [item.id for item in waiting], Announced)
    new = [item for item in waiting if told.get(item.id) != _announced(item)]
    if not new:
        return
    for item in new:
        documents.keep(db, item.id, _announced(item))
    lines = [*map(_line, results.item_results(db, new[:_NAMED], settings.limits.stall_s))]
    if new[_NAMED:]:
        lines.append(f"And {len(new) - _NAMED} more.")
    if stopped := sum(item.state in STOPPED and item.latest for item in members):
        lines.append(f"Not delivered: {counted(stopped, 'other item')}.")
    text = "\n".join([*lines, f"Read the report: fleet report --wave {wave_id}"])
    once = f"review {content_hash([_announced(item).mark for item in new])}"
    title = f"{counted(len(new), 'item is', 'items are')} ready for review"
    alerts.notify(db, settings, new[0], CAUSE, text, once, title=title)


def _announced(item: Item) -> Announced:
    return Announced(mark=f"{item.id} {item.retries} {item.commit} {item.reason}")


def _line(item: ItemResult) -> str:
    about = "; ".join(filter(None, [code_words(item.reason or ""), proven_count(item)]))
    return f"{item.name}: {item.title[:200]} ({about}) {item.pull_request or ''}".rstrip()
