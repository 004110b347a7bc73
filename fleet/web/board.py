"""What the board shows. Its cost depends on what is under way, and not on the history."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple
from urllib.parse import urlencode

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from fleet.client.fleet import RECENT, Fleet
from fleet.domain.event import Recovery
from fleet.domain.health import FleetHealth
from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.domain.plain_words import counted
from fleet.domain.report import ItemResult, next_action
from fleet.domain.repository_url import repository_name
from fleet.engine.lease import SHUTDOWN
from fleet.ledger import history, items, journal, results, search
from fleet.web.alerts import Alert, alert_of
from fleet.web.providers import ProviderTile, provider_tiles
from fleet.web.repositories import place_of, short_names

FINISHED_SHOWN = 12
RECOVERIES_SHOWN_S = 12 * 3600
_RECOVERIES_READ = 200
_SETTLED = (State.MERGED, State.CLOSED, State.CANCELLED, State.SKIPPED)
_BROKEN = (State.BLOCKED_ENVIRONMENT, State.FAILED)
_FOR_A_PERSON = (State.FINAL_REVIEW, State.HUMAN_REQUIRED, *_BROKEN)

Typed = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]


class Filters(BaseModel):
    """The board's query string. `after` is the id of the last finished item on the page before."""

    q: Typed = ""
    repo: Typed = ""
    state: State | Literal[""] = ""
    wave: Typed = ""
    after: int = Field(0, ge=0, lt=2**31)

    @property
    def narrows(self) -> bool:
        return bool(self.q.strip() or self.repo or self.state or self.wave)

    def address(self, *, after: int = 0) -> str:
        stated = self.model_copy(update={"after": after}).model_dump(exclude_defaults=True)
        return f"/?{urlencode(stated)}".removesuffix("?")

    def query(self, names: Mapping[str, str]) -> search.Query:
        return search.Query(
            words=tuple(self.q.replace("#", " ").split()[:20]),
            names=names,
            places=[o for o in names if repository_name(o) == self.repo] if self.repo else None,
            state=self.state or None,
            wave=self.wave,
        )


class Row(NamedTuple):
    item: ItemResult
    repository: str
    alert: Alert | None
    last_line: str


class Recovered(NamedTuple):
    item: Item
    repository: str
    age_s: float
    cause: Recovery


@dataclass(frozen=True)
class Board:
    """The lists obey `filters`. `everything`, and so the headline, does not."""

    health: FleetHealth
    providers: list[ProviderTile]
    filters: Filters
    repositories: dict[str, str]
    everything: list[Row]
    needing_you: list[Row]
    under_way: list[Row]
    finished: list[Row]
    recoveries: list[Recovered]
    older: str | None
    """The address of the next page of finished items."""

    @property
    def waiting(self) -> int:
        return sum(bool(next_action(row.item)) for row in self.everything)

    @property
    def troubled(self) -> int:
        return sum(bool(row.alert and row.alert.may_be_stuck) for row in self.everything)

    @property
    def has_more(self) -> bool:
        """Whether older items that need a person may be left out."""
        states = [row.item.state for row in self.everything]
        return any(states.count(state) >= RECENT for state in _FOR_A_PERSON)

    @property
    def failing(self) -> list[ProviderTile]:
        return [tile for tile in self.providers if tile.tone == "bad"]

    @property
    def headline(self) -> list[tuple[str, str]]:
        """Sentences, each with its tone. None is green while anything is wrong."""
        said = list(self._troubles())
        if self.recoveries:
            said.append(("plain", f"Recovered from {counted(len(self.recoveries), 'fault')}."))
        if not (said or any(row.item.state in _BROKEN for row in self.everything)):
            said.append(("good", "Nothing is stuck."))
        if not self.waiting:
            is_well = not (self.failing or self.health.problems)
            return [*said, ("plain", "Nothing needs you.")] if is_well else said
        verb = "needs" if self.waiting == 1 else "need"
        return [*said, ("ask", f"{self.waiting}{'+' * self.has_more} {verb} you.")]

    def _troubles(self) -> Iterator[tuple[str, str]]:
        if self.health.problems:
            yield "bad", f"The fleet is not {'healthy' if self.health.running else 'running'}."
        # The scaffold never fails, and is no stand-in for an agent.
        agents = [tile.tone for tile in self.providers if tile.settings.kind != "scaffold"]
        if agents and set(agents) == {"bad"}:
            yield "bad", "No provider works."
        elif agents and set(agents) <= {"bad", "warn"}:
            yield "warn", "No provider can work until a rate limit ends."
        elif self.failing:
            yield "warn", f"{counted(len(self.failing), 'provider is', 'providers are')} failing."
        if self.troubled:
            yield "warn", f"{self.troubled} may be stuck."


def board_of(fleet: Fleet, filters: Filters) -> Board:
    health, limits = fleet.health(), fleet.settings.limits
    with fleet.ledger.read() as db:
        places = search.recent_places(db)
        query, after = filters.query(short_names(places)), items.find(db, filters.after)
        everything = _unfinished(db, search.Query())
        matching = _unfinished(db, query) if filters.narrows else everything
        settled = search.newest(db, query, _SETTLED, FINISHED_SHOWN + 1, after)
        finished = settled[:FINISHED_SHOWN]
        recoveries = journal.since(db, health.now - RECOVERIES_SHOWN_S, Recovery, _RECOVERIES_READ)
        recovered = {i.id: i for i in items.by_ids(db, {entry.item_id for entry in recoveries})}
        recoveries = _overcome(recoveries, recovered)
        stored = {item.id: item for item in (*everything, *matching, *finished)}
        named = {*places, *map(place_of, (*stored.values(), *recovered.values()))}
        names = short_names(named)
        rows = {
            item.id: Row(
                item,
                names[place_of(stored[item.id])],
                alert_of(item, stored[item.id], health.now, limits),
                history.last_line(db, item.id) if item.state is State.RUNNING else "",
            )
            for item in results.item_results(db, [*stored.values()], limits.stall_s, in_full=False)
        }
        providers = provider_tiles(db, fleet.runtime.settings_now(), health)
    listed = [rows[item.id] for item in (*([] if after else matching), *finished)]
    return Board(
        health=health,
        providers=providers,
        filters=filters,
        repositories={repository_name(place): names[place] for place in places},
        everything=[rows[item.id] for item in (*everything, *finished)],
        needing_you=[row for row in listed if next_action(row.item)],
        under_way=sorted(
            (row for row in listed if row.item.active),
            key=lambda row: (not row.alert, row.item.state is not State.RUNNING),
        ),
        finished=[row for row in listed if not (row.item.active or next_action(row.item))],
        recoveries=[
            Recovered(
                item := recovered[e.item_id], names[place_of(item)], health.now - e.at, e.body
            )
            for e in recoveries
        ],
        older=filters.address(after=finished[-1].id) if settled[FINISHED_SHOWN:] else None,
    )


def _overcome(
    faults: Sequence[journal.Entry[Recovery]], by_id: Mapping[int, Item]
) -> list[journal.Entry[Recovery]]:
    """Newest first. An item that failed got over none; one that is recovering, not yet its last."""
    last = {entry.item_id: entry for entry in reversed(faults)}
    return [
        entry
        for entry in faults
        if entry.body.reason != SHUTDOWN
        and (state := by_id[entry.item_id].state) is not State.FAILED
        and not (state is State.RECOVERING and entry is last[entry.item_id])
    ]


def for_a_person(db: Connection, query: search.Query) -> list[Item]:
    return sorted(search.newest(db, query, _FOR_A_PERSON, RECENT), key=review_order)


def review_order(item: Item) -> tuple[int, int]:
    """Newest submission first, so that the order holds while a person works through them.

    Parts follow their parent, in the order in which they can be approved.
    """
    return -(item.parent_id or item.id), item.id


def _unfinished(db: Connection, query: search.Query) -> list[Item]:
    return [*for_a_person(db, query), *search.under_way(db, query)]
