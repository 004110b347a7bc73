"""Finds items and waves for a person, a page at a time."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, func, select, tuple_

from fleet.domain.item import Item
from fleet.domain.lifecycle import ACTIVE, State
from fleet.ledger.search_text import folded
from fleet.ledger.tables import items, wave_items, waves

_SAMPLED_ITEMS = 2000
_PLACE = func.coalesce(func.nullif(items.c.origin, ""), items.c.repo)


class Query(NamedTuple):
    """Each of `words` must be in an item's key, title or repository's name, in any letter case."""

    words: tuple[str, ...] = ()
    names: Mapping[str, str] = {}
    """What repositories are called. Any other goes by the last part of its address."""
    places: Collection[str] | None = None
    state: State | None = None
    wave: str = ""


class WaveSummary(NamedTuple):
    id: str
    created_at: float
    counts: dict[str, int]
    """By state, or `replaced` for earlier revisions that did not merge."""
    first_title: str


def under_way(db: Connection, query: Query) -> list[Item]:
    found = select(items).where(items.c.state.in_(ACTIVE), *_conditions(query))
    return [*map(Item._make, db.execute(found.order_by(items.c.id)))]


def newest(
    db: Connection, query: Query, states: Iterable[State], count: int, after: Item | None = None
) -> list[Item]:
    """Up to `count` items of each state, the last to change first, from past the item `after`.

    Earlier revisions are left out, except from the wave that they belong to.
    """
    conditions = [*_conditions(query), *([] if query.wave else [items.c.latest])]
    if after:
        conditions.append(tuple_(items.c.changed_at, items.c.id) < (after.changed_at, after.id))
    order = items.c.changed_at.desc(), items.c.id.desc()
    found = select(items).where(*conditions).order_by(*order).limit(count)
    rows = (
        Item._make(row)
        for state in states
        for row in db.execute(found.where(items.c.state == state))
    )
    return sorted(rows, key=lambda item: (item.changed_at, item.id), reverse=True)


def recent_origins(db: Connection) -> list[str]:
    """The repositories that the newest items' briefs named."""
    recent = select(items.c.origin).order_by(items.c.id.desc()).limit(_SAMPLED_ITEMS).subquery()
    return sorted(filter(None, db.scalars(select(recent.c.origin).distinct())))


def recent_places(db: Connection) -> list[str]:
    """The newest items' repositories, with those that the fleet created."""
    recent = select(_PLACE.label("place")).order_by(items.c.id.desc()).limit(_SAMPLED_ITEMS)
    return sorted(db.scalars(select(recent.subquery().c.place).distinct()))


def newest_waves(db: Connection, count: int, after: str = "") -> list[WaveSummary]:
    """Newest first, from past the wave `after`."""
    order = waves.c.created_at, waves.c.id
    listed: Select[float, str] = select(*order).order_by(*(each.desc() for each in order))
    if last := db.execute(listed.where(waves.c.id == after)).first():
        listed = listed.where(tuple_(*order) < tuple(last))
    times = {wave: created_at for created_at, wave in db.execute(listed.limit(count))}
    groups = wave_items.c.wave_id, items.c.state, items.c.latest
    members = (
        select(*groups, func.count(), func.min(items.c.title))
        .join(items, items.c.id == wave_items.c.item_id)
        .where(wave_items.c.wave_id.in_(times))
        .group_by(*groups)
    )
    counts: dict[str, dict[str, int]] = {wave: {} for wave in times}
    titles: dict[str, str] = {}
    for wave, state, latest, number, title in db.execute(members):
        shown = state if latest or state == State.MERGED else "replaced"
        counts[wave][shown] = counts[wave].get(shown, 0) + number
        titles[wave] = min(title, titles.get(wave, title))
    return [WaveSummary(w, at, counts[w], titles.get(w, "")) for w, at in times.items()]


def _has_word(word: str, names: Mapping[str, str]) -> ColumnElement[bool]:
    """A repository that is called by more than its last part is found by the rest too."""
    places = [place for place, name in names.items() if "/" in name and word in folded(name)]
    return items.c.search_text.contains(word, autoescape=True) | _PLACE.in_(places)


def _conditions(query: Query) -> list[ColumnElement[bool]]:
    found = [_has_word(folded(word), query.names) for word in query.words]
    if query.places is not None:
        found.append(_PLACE.in_(query.places))
    if query.state:
        found.append(items.c.state == query.state)
        found += [] if query.state is State.MERGED else [items.c.latest]
    if query.wave:
        found.append(items.c.id.in_(select(wave_items.c.item_id).filter_by(wave_id=query.wave)))
    return found
