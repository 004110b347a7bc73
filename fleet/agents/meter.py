"""Counts one run's tokens and cost, and books them as they come."""

from fleet.agents.provider import Spend
from fleet.domain.attempt import Usage
from fleet.settings import ProviderSettings


class Meter:
    def __init__(self, settings: ProviderSettings, spend: Spend = lambda _: True) -> None:
        self._settings, self._spend = settings, spend
        self.total = Usage()
        self.over_budget = False

    def add(self, increment: Usage) -> None:
        self.reach(self.total + self._priced(increment))

    def reach(self, total: Usage) -> None:
        """Book what a running total has grown by. An agent cannot take spending back."""
        cost, booked = self._priced(total).cost_usd, self.total
        increment = Usage(
            input_tokens=max(0, total.input_tokens - booked.input_tokens),
            output_tokens=max(0, total.output_tokens - booked.output_tokens),
            cost_usd=None if cost is None else max(0.0, cost - (booked.cost_usd or 0)),
            model=total.model or booked.model or self._settings.model,
        )
        if increment.total_tokens or increment.cost_usd:
            self.total = booked + increment
            self.over_budget |= not self._spend(increment)

    def _priced(self, usage: Usage) -> Usage:
        per_input = self._settings.usd_per_million_input
        per_output = self._settings.usd_per_million_output
        if usage.cost_usd is not None or (per_input is None and per_output is None):
            return usage
        cost = usage.input_tokens * (per_input or 0) + usage.output_tokens * (per_output or 0)
        return usage.model_copy(update={"cost_usd": cost / 1e6})
