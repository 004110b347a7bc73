"""One try of one request: sends it to the model, and streams the answer to the agent."""

import json
from collections.abc import Callable, Iterator, Sequence

import httpx

from fleet.agents.fields import parsed
from fleet.agents.relay.client import Client
from fleet.agents.relay.events import EVENT_BYTES, Events, each_event
from fleet.agents.relay.faults import Fault, error_in, fault_of_answer, fault_of_error
from fleet.agents.relay.request import Request
from fleet.agents.tally import Tally
from fleet.domain.attempt import Outcome
from fleet.domain.secrets import REDACTED
from fleet.machine.clock import awake


class Exchange:
    """`record` is called before the agent sees the reply's end, and so before its next request."""

    def __init__(
        self,
        client: Client,
        request: Request,
        tally: Tally,
        record: Callable[[], None],
        secrets: Sequence[str],
    ) -> None:
        self._client, self._request = client, request
        self._tally, self._record, self._secrets = tally, record, secrets
        self._heard = awake()
        self._held = bytearray()
        self._has_data = False
        self.longest_gap_s = 0.0

    def run(self, http: httpx.Client, endpoint: str, silence_s: float) -> Fault | None:
        """None once the agent has all of an answer, which may be an error of its own making."""
        asked = self._request
        url = httpx.URL(endpoint + asked.path + (asked.query and f"?{asked.query}"))
        try:
            with http.stream(
                asked.method,
                url,
                headers=asked.headers,
                content=asked.metered_body,
                timeout=silence_s,
            ) as response:
                # Some gateways send a stream under another content type, or none.
                kind = response.headers.get("content-type", "")
                streams = "event-stream" in kind or ("json" not in kind and asked.streams)
                if response.is_success and streams:
                    return self._stream(response)
                return self._whole(response)
        except httpx.RequestError as error:
            if self._tally.whole and self._client.begun:
                return None
            # The socket's timer also runs while the worker is frozen, and that is no silence.
            if isinstance(error, httpx.ReadTimeout) and awake() - self._heard >= silence_s / 2:
                return Fault(Outcome.HUNG, f"the model was silent for {silence_s:g} s", 504)
            cause = self._hidden(str(error)) or type(error).__name__
            return Fault(Outcome.UNAVAILABLE, f"no whole answer from {url.host}: {cause}")
        finally:
            self._record()

    def _chunks(self, response: httpx.Response) -> Iterator[bytes]:
        for chunk in response.iter_bytes():
            self.longest_gap_s = max(self.longest_gap_s, awake() - self._heard)
            yield chunk
            self._heard = awake()

    def _whole(self, response: httpx.Response) -> Fault | None:
        body, chunks = bytearray(), self._chunks(response)
        while len(body) <= EVENT_BYTES and (chunk := next(chunks, b"")):
            body += chunk
        if not response.is_success:
            text = self._hidden(body.decode(errors="replace"))
            if fault := fault_of_answer(response.status_code, response.headers, text):
                return fault
            self._pass(response, text.encode())
            return None
        reply = parsed(bytes(body))
        self._tally.take(reply)
        if error_in(reply):
            body = bytearray(self._hidden(body.decode(errors="replace")).encode())
            if fault := fault_of_error(error_in(parsed(bytes(body)))):
                self._tally.whole = False
                return fault
        elif self._request.api and not reply and len(body) <= EVENT_BYTES:
            return Fault(Outcome.UNAVAILABLE, "the answer is no reply of a model")
        self._record()
        self._pass(response, bytes(body))
        for chunk in chunks:
            self._pass(response, chunk)
        self._tally.whole = True
        return None

    def _stream(self, response: httpx.Response) -> Fault | None:
        """Only whole events are passed on, so the request can be replayed until the first one."""
        pending, tally = Events(), self._tally
        for chunk in self._chunks(response):
            if fault := self._read(pending.take(chunk)):
                return fault
            # Claude Code takes a stop reason for the end, so that waits for the real one.
            is_due = tally.whole or (self._has_data and not tally.stopping)
            if is_due or len(self._held) > EVENT_BYTES:
                self._pass(response, bytes(self._held))
                self._held.clear()
        if fault := self._read(pending.rest()):
            return fault
        if not tally.whole:
            return Fault(Outcome.UNAVAILABLE, "the reply broke off")
        self._pass(response, bytes(self._held))
        return None

    def _read(self, events: bytes) -> Fault | None:
        """Meter them, and hold those that the agent is to get."""
        for raw, data in each_event(events):
            event = parsed(data) if data else {}
            self._tally.take(event)
            self._has_data |= bool(data)
            if error_in(event):
                if fault := fault_of_error(error_in(parsed(self._hidden(json.dumps(event))))):
                    self._tally.whole = False
                    return fault
                self._tally.whole = True
                self._held += self._hidden(raw.decode(errors="replace")).encode()
            elif not (
                self._request.lacks_usage and event.get("usage") and not event.get("choices")
            ):
                self._tally.whole |= data == b"[DONE]"
                self._held += raw
        if self._tally.whole:
            self._record()
        return None

    def _pass(self, response: httpx.Response, chunk: bytes) -> None:
        if not self._client.begun:
            headers = [(name, self._hidden(value)) for name, value in response.headers.items()]
            self._client.begin(response.status_code, headers)
        self._client.send(chunk)

    def _hidden(self, text: str) -> str:
        """A server may quote the key in its refusal."""
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return text
