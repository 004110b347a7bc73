"""Calls documented operations, and records in `claims` what each response shows."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from fleet.domain.document import Json
from fleet.domain.openapi import Api, Operation, is_json
from fleet.project.service import RunningService
from fleet.tfactory.lanes.api.claims import Claim, Claims, works
from fleet.tfactory.lanes.api.client import AnswerOverdue, Client, Exchange, NoAnswer, describe
from fleet.tfactory.lanes.api.fields import concrete
from fleet.tfactory.lanes.api.responses import Breach, is_outage, is_success, success_breach
from fleet.tfactory.lanes.api.samples import Samples

PLACEHOLDER = re.compile(r"\{([^}]*)\}")
INVALID = (400, 422)


class ServiceLost(Exception):
    """The service died or hangs. The finding is in `claims`, and the lane ends."""


class Unexercised(Exception):
    """A scenario cannot go on, because a request that it builds on did not succeed."""


class Caller:
    def __init__(self, api: Api, service: RunningService, client: Client, claims: Claims) -> None:
        self.api, self.service, self.client, self.claims = api, service, client, claims
        self.samples = Samples(api)
        self.prefix = ""
        self.transcript: list[str] = []

    def find_prefix(self) -> None:
        """A service may put its routes under the path of a `servers` entry, such as `/v1`."""
        reads = [o for o in self.api.operations if o.method == "GET" and "{" not in o.path]
        operation = next(iter(reads or self.api.operations), None)
        if operation is None or not self.api.base_path:
            return
        path = _filled(operation.path, ["1"] * operation.path.count("{"))
        for prefix in ("", self.api.base_path):
            answer = self._transmit(operation, "GET", prefix + path, None, {})
            if answer.status != 404 and not (answer.accepted and answer.media_type == "text/html"):
                self.prefix = prefix
                return

    def body_schema(self, operation: Operation) -> Json | None:
        media = _request_media(operation)
        return concrete(self.api, media[1].get("schema", {})) if media else None

    def send(
        self,
        operation: Operation,
        ids: Sequence[Any],
        body: Any = None,
        query: Json | None = None,
        claim: Claim | None = None,
    ) -> Exchange:
        """Send a request, valid or not. A server error is a finding in either case."""
        content = (operation.responses.get(operation.success or "") or {}).get("content", {})
        headers = {"accept": ", ".join([*filter(is_json, content), "*/*;q=0.5"])}
        options = _encoded(operation, body)
        options["params"] = self._required(operation, "query") | (query or {})
        headers |= {name: _text(v) for name, v in self._required(operation, "header").items()}
        options["headers"] = headers | options.get("headers", {})
        path = self.prefix + _filled(operation.path, ids)
        exchange = self._transmit(operation, operation.method, path, claim, options)
        self.transcript.append(f"{exchange.sent}\n    {exchange.answer}")
        if exchange.status == 501:
            self._missing(operation, exchange)
        elif exchange.status >= 500 and not is_outage(operation, exchange.status):
            self.claims.fault(operation, Breach("server_error", "no 5xx status"), exchange, claim)
        return exchange

    def succeeded(self, operation: Operation, exchange: Exchange) -> bool:
        """Whether the service carried the request out. If so, judges how it answered."""
        if not (exchange.accepted or is_success(operation, exchange.status)):
            return False
        if breach := success_breach(self.api, operation, exchange):
            self.claims.fault(operation, breach, exchange)
        elif operation.secured:
            reason = "it answers without the credentials that the document requires"
            self.claims.obstruct(works(operation), reason)
        elif exchange.whole:
            self.claims.prove(works(operation), f"API probe: {operation.name}")
        else:
            reason = "its response is a stream, or too large to be checked"
            self.claims.obstruct(works(operation), reason)
        return True

    def demand(
        self, operation: Operation, exchange: Exchange, *, guessed: bool, plain: bool = False
    ) -> Exchange:
        """Return the exchange of a valid request if it succeeded.

        Otherwise end the scenario. `guessed` means that an id in the request was made up. `plain`
        means that no undocumented business rule could refuse it.
        """
        if self.succeeded(operation, exchange):
            return exchange
        status = exchange.status
        reason = f"{exchange.sent} was answered with {exchange.answer}"
        if status in (401, 403) or (operation.secured and status in INVALID):
            reason = f"{operation.name} needs credentials (status {status}), and the lane has none"
        elif status == 405 or (status == 404 and not guessed):
            self._missing(operation, exchange)
        elif status == 404:
            reason += "; no documented operation gave the id that it needs"
        elif status in INVALID and plain and not guessed and not self._has_inputs(operation):
            expected = "success, since the request is valid by the document"
            self.claims.fault(operation, Breach("valid_request_refused", expected), exchange)
        self.claims.obstruct(works(operation), reason)
        raise Unexercised(reason)

    def responds(self) -> bool:
        try:
            self.client.send(self.client.build("GET", self.service.health_path or "/"))
        except (NoAnswer, AnswerOverdue):
            return False
        return self.service.alive()

    def lose(self, operation: Operation, sent: str, what: str, claim: Claim | None = None) -> None:
        """Record that a request got no response.

        Raises ServiceLost if the service answers no other request either.
        """
        gone = not self.responds()
        code, expected = "no_response", "an HTTP response"
        if gone:
            code, expected = "service_died", "an HTTP response, and a service that keeps running"
        tail = f"{what}. The service's last output:\n{self.service.output[-400:]}"
        exchange = Exchange(sent, 0, content=tail.encode(errors="replace"))
        self.claims.fault(operation, Breach(code, expected), exchange, claim)
        if gone:
            raise ServiceLost

    def hang(self, operation: Operation, sent: str, claim: Claim | None = None) -> ServiceLost:
        breach = Breach("service_hung", f"a response within {self.client.patience_s:g} s")
        self.claims.fault(operation, breach, Exchange(sent, 0), claim)
        return ServiceLost()

    def _transmit(
        self, operation: Operation, method: str, path: str, claim: Claim | None, options: Json
    ) -> Exchange:
        request = self.client.build(method, path, **options)
        sent = describe(method, request.url, request.content)
        redirects = any(status[0] == "3" and status != "304" for status in operation.responses)
        try:
            return self.client.send(request, follow=not redirects)
        except AnswerOverdue:
            raise self.hang(operation, sent, claim) from None
        except NoAnswer as error:
            self.lose(operation, sent, str(error).rstrip("."), claim)
            return Exchange(sent, 0)

    def _missing(self, operation: Operation, exchange: Exchange) -> None:
        expected = "the documented success, since the request is valid and any id in it exists"
        self.claims.fault(operation, Breach("operation_missing", expected), exchange)

    def _has_inputs(self, operation: Operation) -> bool:
        return any(p.get("required") and p["in"] != "path" for p in operation.parameters)

    def _required(self, operation: Operation, place: str) -> Json:
        return {
            parameter["name"]: self.parameter_value(parameter)
            for parameter in operation.parameters
            if parameter["in"] == place and parameter.get("required")
        }

    def parameter_value(self, parameter: Json) -> Any:
        if "example" in parameter:
            return parameter["example"]
        return self.samples.value(parameter.get("schema", {}), parameter["name"], examples=True)


def after(earlier: Exchange, later: Exchange) -> Exchange:
    """`later`, with its description changed to mention the request that came before it."""
    return replace(later, sent=f"{earlier.sent} (answered {earlier.status}), then {later.sent}")


def _text(value: Any) -> str:
    return value if isinstance(value, str) and value.isascii() else json.dumps(value)


def _filled(template: str, ids: Sequence[Any]) -> str:
    values = iter(ids)
    parts = PLACEHOLDER.split(template)
    parts[::2] = [quote(part, safe="/:@,;=$%") for part in parts[::2]]
    parts[1::2] = [quote(str(next(values)), safe="") for _ in parts[1::2]]
    return "".join(parts)


def _request_media(operation: Operation) -> tuple[str, Json] | None:
    content: Json = (operation.request_body or {}).get("content", {})
    return min(content.items(), key=lambda media: not is_json(media[0]), default=None)


def _encoded(operation: Operation, body: Any) -> Json:
    media = _request_media(operation)
    if body is None or media is None:
        return {}
    media_type = media[0] if "*" not in media[0] else "application/json"
    if isinstance(body, dict) and media_type.startswith("multipart/"):
        return {"files": {name: (None, _text(value)) for name, value in body.items()}}
    if isinstance(body, dict) and "urlencoded" in media_type:
        return {"data": body}
    content = json.dumps(body) if is_json(media_type) else _text(body)
    return {"content": content, "headers": {"content-type": media_type}}
