"""The text of an entity's TechDocs pages."""

import re
from collections.abc import AsyncIterator
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import quote, unquote

from pydantic import BaseModel

from fleet.pfactory.standards.client import BackstageUnusable, Client, Entity, NotServed

MAX_SITE_PAGES = 100
MAX_PAGE_CHARACTERS = 500_000


class Page(NamedTuple):
    ref: str
    title: str
    text: str


class _Entry(BaseModel):
    location: str
    title: str = ""
    text: str = ""


class _Index(BaseModel):
    docs: list[_Entry]


def site_of(entity: Entity) -> str | None:
    """`namespace/kind/name` of the entity's documentation, which may be another entity's."""
    if borrowed := entity.annotation("backstage.io/techdocs-entity"):
        kind, _, rest = borrowed.rpartition(":")
        namespace, _, name = rest.rpartition("/")
        parts = (namespace or "default", kind or "component", name)
    elif entity.annotation("backstage.io/techdocs-ref"):
        parts = (entity.metadata.namespace, entity.kind, entity.metadata.name)
    else:
        return None
    if not all(re.fullmatch(r"\w[\w.-]*", part, re.ASCII) for part in parts):
        raise BackstageUnusable(f"names no valid TechDocs entity for {entity.ref}")
    return "/".join(parts).lower()


async def read_site(client: Client, site: str) -> AsyncIterator[Page]:
    """Yields what can be read, then raises if that is not the whole, current site."""
    unbuilt = await _build(client, site)
    try:
        body = await client.techdocs(f"static/docs/{site}/search/search_index.json")
    except NotServed:
        raise BackstageUnusable(unbuilt or f"has no TechDocs for {site}") from None
    # The index has each page, then each of its sections.
    pages: dict[str, list[_Entry]] = {}
    for entry in _Index.model_validate_json(body).docs:
        pages.setdefault(unquote(entry.location.partition("#")[0]), []).append(entry)
    for location in sorted(pages)[:MAX_SITE_PAGES]:
        if ".." in location.split("/"):
            raise BackstageUnusable(f"lists a TechDocs page outside {site}")
        path = f"{site}/{quote(location)}"
        text = await _page_text(client, path) or "\n\n".join(e.text for e in pages[location])
        if len(text) > MAX_PAGE_CHARACTERS:
            raise BackstageUnusable(f"has over {MAX_PAGE_CHARACTERS:,} characters in {path}")
        yield Page(f"/docs/{path}", pages[location][0].title[:120] or location or "index", text)
    if len(pages) > MAX_SITE_PAGES:
        raise BackstageUnusable(f"has {len(pages)} pages for {site}; {MAX_SITE_PAGES} were read")
    if unbuilt:
        raise BackstageUnusable(f"{unbuilt}; an earlier build was read")


async def _build(client: Client, site: str) -> str | None:
    """Brings the site up to date. Says why not, since the status is 200 either way."""
    try:
        events = await client.techdocs(f"sync/{site}")
    except NotServed:
        return None
    failure = re.search(r"^event: error\r?\ndata: (.*)", events, re.MULTILINE)
    return f"could not build the TechDocs of {site}: {failure[1][:200]}" if failure else None


async def _page_text(client: Client, path: str) -> str:
    """From the page itself where it is served, because the search index mangles code."""
    file = path if path.endswith(".html") else f"{path.rstrip('/')}/index.html"
    try:
        html = await client.techdocs(f"static/docs/{file}")
    except NotServed:
        return ""
    article = _Article()
    article.feed(html)
    return re.sub(r"\n{3,}", "\n\n", "".join(article.parts)).strip()


class _Article(HTMLParser):
    """The <article> of a MkDocs page, as plain Markdown."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._inside = False
        self._skipping: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._inside |= tag == "article"
        if not self._inside or self._skipping:
            return
        classes = (dict(attrs).get("class") or "").split()
        if tag in ("script", "style", "svg") or {"headerlink", "linenos"} & set(classes):
            self._skipping = tag
        elif re.fullmatch(r"h[1-6]", tag):
            self.parts.append(f"\n{'#' * int(tag[1])} ")
        else:
            self.parts.append({"pre": "\n```\n", "li": "- ", "br": "\n", "p": "\n"}.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if tag == self._skipping:
            self._skipping = None
        elif tag == "pre":
            self.handle_data("```\n")
        self._inside &= tag != "article"

    def handle_data(self, data: str) -> None:
        if self._inside and not self._skipping:
            self.parts.append(data)
