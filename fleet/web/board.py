"""What the board shows. Its cost depends on what is under way, and not on the history."""

from dataclasses import dataclass

from fleet.client.fleet import RECENT, Fleet
from fleet.client.formatting import age
from fleet.domain.attempt import Outcome, ProviderHealth
from fleet.domain.health import FleetHealth
from fleet.domain.lifecycle import State
from fleet.domain.report import ItemResult, next_action
from fleet.ledger import history, items, results

FINISHED_SHOWN = 12
_SETTLED = (State.MERGED, State.CANCELLED, State.SKIPPED)


@dataclass(frozen=True)
class Board:
    health: FleetHealth
    providers: list[tuple[str, ProviderHealth | None]]
    needing_you: list[ItemResult]
    under_way: list[ItemResult]
    finished: list[ItemResult]
    alerts: dict[int, str]
    last_lines: dict[int, str]
    has_more: bool
    """Whether older items that need a person may be left out."""

    @property
    def troubled(self) -> int:
        return sum(item.id in self.alerts for item in self.under_way)


def board_of(fleet: Fleet) -> Board:
    health, settings = fleet.health(), fleet.settings
    with fleet.ledger.read() as db:
        current = items.current(db, RECENT)
        settled = sorted((i for i in current if i.state in _SETTLED), key=lambda i: -i.changed_at)
        shown = [item for item in current if item.state not in _SETTLED] + settled[:FINISHED_SHOWN]
        found = results.item_results(db, shown, settings.limits.stall_s)
        lines = {i.id: history.last_line(db, i.id) for i in found if i.state is State.RUNNING}
    alerts = {item.id: text for item in found if (text := alert_of(item))}
    needing_you = [item for item in reversed(found) if next_action(item)]
    known = {each.provider: each for each in health.providers}
    names = dict.fromkeys([*(provider.name for provider in settings.providers), *known])
    return Board(
        health=health,
        providers=[(name, known.get(name)) for name in names],
        needing_you=needing_you,
        under_way=sorted(
            (item for item in found if item.active),
            key=lambda item: (item.id not in alerts, item.state is not State.RUNNING),
        ),
        finished=[item for item in found if item.state in _SETTLED],
        alerts=alerts,
        last_lines=lines,
        has_more=any(sum(i.state is state for i in needing_you) >= RECENT for state in State),
    )


def alert_of(item: ItemResult) -> str | None:
    """Why the item is not moving as it should, if it is not."""
    if item.quiet:
        silence = f"for {age(item.last_activity_age_s)}"
        if item.attempts and item.attempts[-1].outcome is None:
            return f"Quiet: {item.attempts[-1].provider} has shown no activity {silence}."
        return f"Quiet: no activity {silence}."
    if item.state is State.RECOVERING:
        return f"Recovering: {item.detail or item.reason}"
    if item.state is State.BLOCKED_ENVIRONMENT:
        return f"Blocked: {item.detail or item.reason}"
    ended = [turn for turn in item.attempts if turn.outcome]
    if item.active and ended and ended[-1].outcome is Outcome.HUNG:
        return f"Recovering: {ended[-1].provider} hung, and was stopped."
    return None
