"""What the fleet asks of Backstage, however it is reached."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from pydantic import BaseModel

MAX_REPLY_BYTES = 8_000_000
MAX_PAGES = 40
PAGE_SIZE = 50

Query = Mapping[str, Sequence[str]]
"""Each field must have one of its values."""


class BackstageUnusable(Exception):
    """Backstage refused, or its answer cannot be used. The message is for the report."""


class NotServed(BackstageUnusable):
    """Backstage has nothing at that path."""


class Metadata(BaseModel):
    name: str
    namespace: str = "default"
    title: str = ""
    tags: list[str] = []
    annotations: dict[str, Any] = {}


class Entity(BaseModel):
    kind: str
    metadata: Metadata
    spec: dict[str, Any] = {}

    @property
    def ref(self) -> str:
        return f"{self.kind}:{self.metadata.namespace}/{self.metadata.name}".lower()

    def annotation(self, name: str) -> str:
        value = self.metadata.annotations.get(name)
        return value.strip() if isinstance(value, str) else ""


class Client(AbstractAsyncContextManager["Client"], Protocol):
    async def entities(self, query: Query, fields: Sequence[str]) -> list[Entity]:
        """Every match, from all pages. Callers check again that each one does match."""

    async def techdocs(self, path: str) -> str:
        """The body at `path` below /api/techdocs/."""


def refusal(status: int, path: str) -> BackstageUnusable:
    advice = {401: "; check backstage.token", 403: "; backstage.token may not read this"}
    error = NotServed if status == 404 else BackstageUnusable
    return error(f"answered HTTP {status} at {path}{advice.get(status, '')}")
