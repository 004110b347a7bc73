"""One try of one request: sends it to the model, and streams the answer to the agent."""

from collections.abc import Callable, Iterator, Sequence

import httpx

from fleet.agents.fields import parsed
from fleet.agents.relay.client import Client
from fleet.agents.relay.events import EVENT_BYTES, Events, data_of
from fleet.agents.relay.faults import Fault, error_in, fault_of_answer, fault_of_error
from fleet.agents.tally import Tally
from fleet.domain.attempt import Outcome
from fleet.domain.secrets import REDACTED
from fleet.machine.clock import awake


class Exchange:
    """`book` is called before the agent sees the reply's end, and so before its next request."""

    def __init__(
        self, client: Client, tally: Tally, book: Callable[[], None], secrets: Sequence[str]
    ) -> None:
        self._client, self._tally, self._book, self._secrets = client, tally, book, secrets
        self._heard = awake()
        self.longest_gap_s = 0.0

    def run(self, http: httpx.Client, request: httpx.Request, silence_s: float) -> Fault | None:
        """None once the agent has all of an answer, which may be an error of its own making."""
        request.extensions["timeout"] = httpx.Timeout(silence_s).as_dict()
        try:
            response = http.send(request, stream=True)
            try:
                streams = "event-stream" in response.headers.get("content-type", "")
                if response.is_success and streams:
                    return self._stream(response)
                return self._whole(response)
            finally:
                response.close()
        except httpx.RequestError as error:
            if self._tally.whole and self._client.begun:
                return None
            # The socket's timer also runs while the worker is frozen, and that is no silence.
            if isinstance(error, httpx.ReadTimeout) and awake() - self._heard >= silence_s / 2:
                return Fault(Outcome.HUNG, f"the model was silent for {silence_s:g} s", 504)
            cause = self._hidden(str(error)) or type(error).__name__
            return Fault(Outcome.UNAVAILABLE, f"no whole answer from {request.url.host}: {cause}")
        finally:
            self._book()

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
        self._tally.take(parsed(bytes(body)))
        self._book()
        self._pass(response, bytes(body))
        for chunk in chunks:
            self._pass(response, chunk)
        self._tally.whole = True
        return None

    def _stream(self, response: httpx.Response) -> Fault | None:
        """Only whole events are passed on, so the request can be replayed until the first one."""
        pending, held = Events(), b""
        for chunk in self._chunks(response):
            if events := pending.take(chunk):
                if fault := self._read(events):
                    return fault
                # Claude Code takes a stop reason for the end, so that waits for the real one.
                held += events
                if self._tally.whole or not self._tally.stopping or len(held) > EVENT_BYTES:
                    self._pass(response, held)
                    held = b""
        rest = pending.rest()
        if fault := self._read(rest):
            return fault
        if not self._tally.whole:
            return Fault(Outcome.UNAVAILABLE, "the reply broke off")
        self._pass(response, held + rest)
        return None

    def _read(self, events: bytes) -> Fault | None:
        for data in data_of(events):
            event = parsed(data)
            self._tally.take(event)
            if (error := error_in(event)) and (fault := fault_of_error(error)):
                self._tally.whole = False
                return fault
            self._tally.whole |= bool(error) or data == b"[DONE]"
        if self._tally.whole:
            self._book()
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
