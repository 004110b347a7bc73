"""Backstage over its REST API."""

from collections.abc import Sequence
from typing import Self

import httpx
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
from fleet.settings import Backstage


class _PageInfo(BaseModel):
    cursor: str | None = Field(None, alias="nextCursor")


class _Page(BaseModel):
    items: list[Entity]
    info: _PageInfo = Field(default_factory=_PageInfo, alias="pageInfo")


class RestClient:
    """It has no timeouts of its own: retrieval bounds the whole conversation."""

    def __init__(self, settings: Backstage) -> None:
        self.url = str(settings.url).rstrip("/")
        # Uncompressed, so that the limit on a reply is a limit on memory.
        self.headers = {"Accept-Encoding": "identity"}
        if settings.token:
            self.headers["Authorization"] = f"Bearer {settings.token.get_secret_value().strip()}"

    async def __aenter__(self) -> Self:
        self._http = httpx.AsyncClient(headers=self.headers, timeout=None)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def entities(self, query: Query, fields: Sequence[str]) -> list[Entity]:
        # Commas mean AND, and a repeated key means OR.
        pairs = (f"{field}={value}" for field, values in query.items() for value in values)
        selection = {"filter": ",".join(pairs)}
        found: list[Entity] = []
        for _ in range(MAX_PAGES):
            parameters = selection | {"limit": str(PAGE_SIZE), "fields": ",".join(fields)}
            body = await self._get("/api/catalog/entities/by-query", parameters)
            page = _Page.model_validate_json(body)
            found += page.items
            if not page.info.cursor:
                return found
            selection = {"cursor": page.info.cursor}
        raise BackstageUnusable(f"listed more than {MAX_PAGES} pages of matches")

    async def techdocs(self, path: str) -> str:
        return (await self._get(f"/api/techdocs/{path}")).decode(errors="replace")

    async def _get(self, path: str, parameters: dict[str, str] | None = None) -> bytes:
        body = bytearray()
        try:
            async with self._http.stream("GET", self.url + path, params=parameters) as reply:
                if reply.status_code != 200:
                    raise refusal(reply.status_code, path)
                async for chunk in reply.aiter_raw():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise BackstageUnusable(f"sent over {MAX_REPLY_BYTES:,} bytes at {path}")
        except httpx.TransportError as error:
            raise BackstageUnusable(f"could not be reached: {error!r}") from None
        return bytes(body)
