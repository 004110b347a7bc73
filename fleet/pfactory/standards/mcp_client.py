"""Backstage's catalog over its MCP endpoint. MCP offers no TechDocs text, so that stays REST."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, Field

from fleet.pfactory.standards.client import (
    MAX_PAGES,
    MAX_REPLY_BYTES,
    PAGE_SIZE,
    BackstageUnusable,
    Entity,
    Query,
    refusal,
)
from fleet.pfactory.standards.rest_client import RestClient

_ENDPOINT = "/api/mcp-actions/v1"
_QUERY_TOOL = re.compile(r"(.*[._:])?query-catalog-entities")


class _Page(BaseModel):
    items: list[Entity]
    cursor: str | None = Field(None, alias="nextPageCursor")


class McpClient(RestClient):
    _tool: str | None = None

    async def entities(self, query: Query, fields: Sequence[str]) -> list[Entity]:
        watch = _Watch()
        try:
            async with self._session(watch) as session:
                self._tool = self._tool or await _discover(session)
                return await _all_pages(session, self._tool, query, fields)
        except* (mcp.MCPError, httpx2.TransportError) as group:
            # The SDK reports every HTTP failure alike, so the cause comes from the watch.
            cause = group.exceptions[0]
            while isinstance(cause, ExceptionGroup):
                cause = cause.exceptions[0]
            how = "failed over MCP" if watch.answered else "could not be reached"
            raise watch.fault or BackstageUnusable(f"{how}: {cause!r}") from None

    @asynccontextmanager
    async def _session(self, watch: "_Watch") -> AsyncIterator[mcp.Client]:
        hooks = {"response": [watch.see]}
        async with httpx2.AsyncClient(
            headers=self.headers, timeout=None, event_hooks=hooks
        ) as http:
            transport = streamable_http_client(
                self.url + _ENDPOINT, http_client=http, max_sse_event_size=MAX_REPLY_BYTES
            )
            async with mcp.Client(transport, mode="legacy") as session:
                yield session


class _Watch:
    """Sees each HTTP reply before the SDK does: remembers a refusal, and limits the size."""

    answered = False
    fault: BackstageUnusable | None = None

    async def see(self, reply: httpx2.Response) -> None:
        self.answered = True
        if reply.request.method == "POST" and not reply.is_success:
            self.fault = refusal(reply.status_code, _ENDPOINT)
        if isinstance(reply.stream, httpx2.AsyncByteStream):
            reply.stream = _Limited(reply.stream, self)


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, watch: _Watch) -> None:
        self._stream, self._watch = stream, watch

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                cause = f"sent over {MAX_REPLY_BYTES:,} bytes at {_ENDPOINT}"
                self._watch.fault = BackstageUnusable(cause)
                raise httpx2.ReadError(cause)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _discover(session: mcp.Client) -> str:
    cursor = None
    for _ in range(MAX_PAGES):
        listing = await session.list_tools(cursor=cursor)
        if names := [tool.name for tool in listing.tools if _QUERY_TOOL.fullmatch(tool.name)]:
            return min(names)
        if not (cursor := listing.next_cursor):
            break
    raise BackstageUnusable(
        "offers no query-catalog-entities tool over MCP; backend.actions.pluginSources must "
        "list catalog, and backstage.token must be allowed to read it"
    )


async def _all_pages(
    session: mcp.Client, tool: str, query: Query, fields: Sequence[str]
) -> list[Entity]:
    predicate = {
        field: values[0] if len(values) == 1 else {"$in": list(values)}
        for field, values in query.items()
    }
    selection: dict[str, object] = {"query": predicate}
    found: list[Entity] = []
    for _ in range(MAX_PAGES):
        arguments = selection | {"limit": PAGE_SIZE, "fields": list(fields)}
        page = _page(await session.call_tool(tool, arguments))
        found += page.items
        if not page.cursor:
            return found
        selection = {"cursor": page.cursor}
    raise BackstageUnusable(f"listed more than {MAX_PAGES} pages of matches")


def _page(result: CallToolResult) -> _Page:
    text = "".join(part.text for part in result.content if isinstance(part, TextContent))
    if result.is_error:
        raise BackstageUnusable(f"refused the query: {text}")
    if result.structured_content is not None:
        return _Page.model_validate(result.structured_content)
    # Older backends send only JSON in a Markdown fence.
    return _Page.model_validate_json(text.strip().removeprefix("```json").removesuffix("```"))
