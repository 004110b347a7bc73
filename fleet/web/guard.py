"""What every request passes before it is routed: host, origin, token and size."""

import hashlib
import ipaddress
from collections.abc import Collection

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fleet.ledger.database import LedgerUnavailable
from fleet.web.access import Access
from fleet.web.rendering import style_source
from fleet.web.replies import login_page, refusal, wants_page

MAX_BODY_BYTES = 2_000_000
MAX_LOGIN_BYTES = 10_000
_OPEN = ("/healthz", "/login")


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two cockpits must not overwrite each other's."""
    return f"fleet-{hashlib.sha256(request.headers.get('host', '').encode()).hexdigest()[:8]}"


class Guard:
    """`hosts` are the names served besides localhost and IP addresses; None serves any name."""

    def __init__(self, app: ASGIApp, access: Access, hosts: Collection[str] | None) -> None:
        self.app, self._access = app, access
        self._hosts = None if hosts is None else {"localhost", *map(str.lower, hosts)}
        self._headers = {
            "Content-Security-Policy": (
                f"default-src 'none'; script-src 'self'; style-src 'self' {style_source()}; "
                "img-src 'self' data:; media-src 'self'; connect-src 'self'; form-action 'self'; "
                "base-uri 'none'; frame-ancestors 'none'"
            ),
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Cache-Control": "no-store",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        limit = MAX_LOGIN_BYTES if scope["path"] in _OPEN else MAX_BODY_BYTES
        answer: ASGIApp = await self._refusal(Request(scope), limit) or self.app
        await answer(scope, _bounded(receive, limit), send_with_headers)

    async def _refusal(self, request: Request, limit: int) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if path != "/healthz" and not self._serves(headers.get("host", "")):
            detail = "This host name is not served. Add it to `allowed_hosts`."
            return refusal(request, 421, "unknown_host", detail)
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        by_bearer = scheme.lower() == "bearer" and self._access.is_token(offered)
        if not (by_bearer or path in _OPEN):
            session = request.cookies.get(cookie_name(request), "")
            try:
                if not await run_in_threadpool(self._access.is_session, session):
                    return _token_required(request)
            except LedgerUnavailable as error:
                return refusal(request, 503, error.reason, str(error))
        if request.method not in ("GET", "HEAD"):
            own = _is_from_own_page(request)
            if own is False or not (own or by_bearer or path in _OPEN):
                return refusal(request, 403, "cross_site", "The request came from another site.")
        if int(headers.get("content-length", 0)) > limit:
            return refusal(request, 413, "content_too_large", _too_large(limit))
        return None

    def _serves(self, host: str) -> bool:
        """Only a name can be pointed at this server by a stranger's DNS."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return self._hosts is None or name.lower() in self._hosts
        return True


def _token_required(request: Request) -> Response:
    if wants_page(request):
        query = request.scope["query_string"].decode("latin-1")
        asked = f"{request.scope['path']}?{query}".removesuffix("?")
        return login_page(401, asked if request.method == "GET" else "/")
    detail = "Send the token as `Authorization: Bearer TOKEN`."
    return refusal(request, 401, "token_required", detail, {"WWW-Authenticate": "Bearer"})


def _is_from_own_page(request: Request) -> bool | None:
    """What the browser says, if one sent this. Another port of this host is another site."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    if origin := request.headers.get("origin"):
        return origin.partition("://")[2] == request.headers.get("host")
    return None


def _bounded(receive: Receive, limit: int) -> Receive:
    """A chunked body states no length, so it is counted as it comes."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counting


def _too_large(limit: int) -> str:
    return f"The body is too large: the limit is {limit:,} bytes."
