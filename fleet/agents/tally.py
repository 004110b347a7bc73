"""Follows one reply of a model through its events: whether it is whole, and what it used."""

from fleet.agents.fields import objects
from fleet.agents.meter import Meter, growth
from fleet.agents.prices import Api, usage_of
from fleet.domain.attempt import Usage
from fleet.domain.document import Json, table

_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete")
_MODEL_CHARS = 200


class Tally:
    def __init__(self, meter: Meter, api: Api) -> None:
        self._meter, self._api = meter, api
        self._stated: Json = {}
        self._recorded = Usage()
        self._model = ""
        self.unrecorded = False
        self.whole = False
        self.stopping = False
        """Anthropic has given the reason why the reply stops, one event before its end."""

    def take(self, event: Json) -> None:
        """`event` is one of a stream, or a reply that was not streamed."""
        reply = table(event, "message") or table(event, "response") or event
        if stated := table(reply, "usage") or table(reply, "usageMetadata"):
            # Each count is a running total, and a later event may leave some out.
            news = {name: n for name, n in stated.items() if n or name not in self._stated}
            self._stated, self.unrecorded = self._stated | news, True
        self._model = str(reply.get("model") or reply.get("modelVersion") or self._model)
        self.stopping |= bool(table(event, "delta").get("stop_reason"))
        choices = objects(event, "choices") + objects(event, "candidates")
        self.whole = (
            self.whole
            or event.get("type") in _LAST_EVENTS
            or any(each.get("finish_reason") or each.get("finishReason") for each in choices)
            or bool(table(event, "promptFeedback").get("blockReason"))
        )

    def record(self, asked_for: str = "") -> None:
        """Record what is new. `asked_for` is the model that the request named."""
        if self.unrecorded:
            self.unrecorded = False
            models = [name[:_MODEL_CHARS] for name in (self._model, asked_for) if name]
            total = usage_of(self._meter.settings, self._api, self._stated, models)
            increment = growth(self._recorded, total)
            self._recorded += increment
            self._meter.add(increment)
