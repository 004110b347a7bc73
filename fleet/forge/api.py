"""Requests to a forge's REST API, and the three ways in which one can fail."""

import os
import time
from collections.abc import Callable, Mapping
from typing import Any

import httpx

from fleet.domain.document import Json
from fleet.domain.failure import EnvironmentBlocked
from fleet.settings import ForgeSettings

_TIMEOUT_S = 30
_UNSTATED_LIMIT_S = 60


class ForgeUnavailable(Exception):
    """The forge is down or out of reach. It may or may not have acted on the request."""


class RateLimited(ForgeUnavailable):
    def __init__(self, detail: str, seconds: float) -> None:
        super().__init__(detail)
        self.seconds = seconds


class ForgeRefused(EnvironmentBlocked):
    """The forge answered no. `said` is its own explanation."""

    def __init__(self, status: int, said: str, detail: str) -> None:
        super().__init__("forge_refused", detail)
        self.status, self.said = status, said


def token_for(forge: ForgeSettings) -> str:
    token = os.environ.get(forge.token_env, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        detail = f"Set {forge.token_env} to an access token for {forge.url}."
        raise EnvironmentBlocked("forge_token_missing", detail)
    return token


class Api:
    """Follows no redirect and no link, so the token goes to `root` alone."""

    def __init__(
        self,
        forge: ForgeSettings,
        root: str,
        headers: Mapping[str, str],
        on_request: Callable[[], None],
    ) -> None:
        self._forge, self._root, self._on_request = forge, root, on_request
        own = {"Authorization": f"Bearer {token_for(forge)}", "User-Agent": "fleet"}
        self._client = httpx.Client(headers={**headers, **own}, timeout=_TIMEOUT_S)

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, **query: str | int) -> Any:
        return self.read(self.send("GET", path, **query))

    def read(self, reply: httpx.Response) -> Any:
        try:
            return reply.json()
        except ValueError:
            detail = f"{self._root} does not answer in JSON. Check `kind`, `url` and `api_url`."
            raise EnvironmentBlocked("forge_refused", detail) from None

    def send(
        self, method: str, path: str, body: Json | None = None, /, **query: str | int
    ) -> httpx.Response:
        self._on_request()
        url = self._forge.url
        try:
            reply = self._client.request(method, self._root + path, json=body, params=query)
        except httpx.RequestError as error:
            raise ForgeUnavailable(f"{url} cannot be reached: {error!r}.") from error
        if reply.is_success:
            return reply
        status, said = reply.status_code, _explanation(reply)
        if (seconds := _rate_limit_s(reply, said)) is not None:
            raise RateLimited(f"{url} is rate-limiting the token for {seconds:.0f} s.", seconds)
        if reply.is_server_error or status == httpx.codes.REQUEST_TIMEOUT:
            raise ForgeUnavailable(f"{url} answered {status}: {said}.")
        detail = f"{url} answered {status} to {method} {reply.url.path}: {said}."
        raise ForgeRefused(status, said, f"{detail} {self._advice(status)}".strip())

    def _advice(self, status: int) -> str:
        token = f"the token in {self._forge.token_env}"
        if status < 400:
            return "It has moved: use its present address."
        return {
            401: f"Renew {token}.",
            403: f"Check that {token} may do this.",
            404: f"Check that it exists, and that {token} may see it.",
        }.get(status, "")


def _explanation(reply: httpx.Response) -> str:
    try:
        body = reply.json()
        causes = [e.get("message") if isinstance(e, dict) else e for e in body.get("errors") or ()]
        said = " ".join(str(part) for part in (body.get("message"), *causes) if part)
    except (ValueError, AttributeError):
        said = ""
    return " ".join(said.split())[:500].rstrip(".") or reply.reason_phrase


def _rate_limit_s(reply: httpx.Response, said: str) -> float | None:
    """GitHub's rule: Retry-After, else the reset of a spent quota, else a minute."""
    if reply.status_code not in (403, 429):
        return None
    after, reset = (reply.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if after.isdecimal():
        return max(int(after), 1)
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    limited = reply.status_code == 429 or "rate limit" in said.lower()
    return _UNSTATED_LIMIT_S if limited else None
