"""Why an item is not moving as it should."""

from fleet.client.formatting import age
from fleet.domain.attempt import Outcome
from fleet.domain.item import Item
from fleet.domain.lifecycle import State
from fleet.domain.report import ItemResult, with_reference
from fleet.settings import Limits

_LATE_RENEWAL_S = 5
"""A living worker renews its lease every second."""


def alert_of(item: ItemResult, row: Item, now: float, limits: Limits) -> str | None:
    why = with_reference(item, item.detail or item.reason or "")
    if item.state is State.RUNNING and row.due_at is not None:
        silent_s = limits.lease_s - (row.due_at - now)
        # Asked first, since a dead worker also makes its agent look quiet.
        if silent_s > min(_LATE_RENEWAL_S, limits.lease_s / 2):
            return (
                f"Worker {row.holder} has been silent for {age(silent_s)}. If it has died, the "
                f"stage runs again after {age(limits.lease_s)}."
            )
    if item.quiet:
        silence = f"for {age(item.last_activity_age_s)}"
        if item.attempts and item.attempts[-1].outcome is None:
            return f"Quiet: {item.attempts[-1].provider} has shown no activity {silence}."
        return f"Quiet: no activity {silence}."
    if item.state is State.RECOVERING:
        return f"Recovering: {why}"
    if item.state is State.BLOCKED_ENVIRONMENT:
        return f"Blocked: {why}"
    ended = [turn for turn in item.attempts if turn.outcome]
    if item.active and ended and ended[-1].outcome is Outcome.HUNG:
        return f"Recovering: {ended[-1].provider} hung, and was stopped."
    return None
