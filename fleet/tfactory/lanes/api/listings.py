"""Reads a whole collection, through its envelope and its pages."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fleet.domain.document import Json
from fleet.domain.openapi import Api, Operation
from fleet.tfactory.lanes.api.caller import Caller
from fleet.tfactory.lanes.api.client import Exchange
from fleet.tfactory.lanes.api.fields import bare, concrete, kind, properties
from fleet.tfactory.lanes.api.responses import documented

MAX_PAGES = 30
SMALLEST_PAGE = 10
_SIZES = ("limit", "top", "perpage", "pagesize", "size", "take", "count", "first", "maxresults")
_OFFSETS = ("offset", "skip")
_PAGES = ("page", "pagenumber")
_USUAL_KEYS = ("items", "data", "results", "content", "value")


class Listing(NamedTuple):
    """The entries of a collection. `complete` means that every page was read."""

    entries: list[Json]
    schema: Json
    complete: bool
    exchange: Exchange


def read_listing(
    caller: Caller, operation: Operation, ids: Sequence[Any], *, guessed: bool = False
) -> Listing:
    first = caller.demand(operation, caller.send(operation, ids), guessed=guessed, plain=True)
    schema = caller.api.json_schema(documented(operation, first.status)) or {}
    found = _entries(caller.api, first.body, schema)
    if found is None:
        return Listing([], {}, False, first)
    entries, entry_schema = found
    query = {bare(p["name"]): p for p in operation.parameters if p["in"] == "query"}
    size = next((query[name] for name in _SIZES if name in query), {})
    size_schema = concrete(caller.api, size.get("schema"))
    default = size_schema.get("default")
    page_size = default if isinstance(default, int | float) and default > 0 else SMALLEST_PAGE
    complete = len(entries) < page_size and not _says_more(first, len(entries))
    if not complete:
        pager = next((query[name] for name in (*_OFFSETS, *_PAGES) if name in query), None)
        if pager:
            entries, complete = _walk(caller, operation, ids, pager, schema, entries)
        elif size:
            largest = int(min(size_schema.get("maximum", 100), 1000))
            wide = caller.send(operation, ids, query={size["name"]: largest})
            if wide.accepted and (more := _entries(caller.api, wide.body, schema)):
                entries = more[0]
                complete = len(entries) < largest and not _says_more(wide, len(entries))
        else:
            complete = len(entries) % 5 != 0 and not _says_more(first, len(entries))
    fields = {bare(name) for name in entry_schema.get("properties", {})}
    filtered = any(
        p.get("required") or (name in fields and _hides_new(caller.api, p, entry_schema))
        for name, p in query.items()
    )
    return Listing(entries, entry_schema, complete and not filtered, first)


def _hides_new(api: Api, parameter: Json, entry_schema: Json) -> bool:
    """Whether a filter's default could leave out a record that was made with defaults."""
    wanted = concrete(api, parameter.get("schema")).get("default")
    field = properties(api, entry_schema).get(parameter["name"], {})
    return wanted is not None and wanted != field.get("default")


def _walk(
    caller: Caller,
    operation: Operation,
    ids: Sequence[Any],
    pager: Json,
    schema: Json,
    entries: list[Json],
) -> tuple[list[Json], bool]:
    """Read page after page. Numbering may start at 0 or 1, so page 1 may repeat the first."""
    for page in range(1, MAX_PAGES):
        position = len(entries) if bare(pager["name"]) in _OFFSETS else page
        exchange = caller.send(operation, ids, query={pager["name"]: position})
        found = _entries(caller.api, exchange.body, schema) if exchange.accepted else None
        if found is None:
            return entries, exchange.status == 404
        if not found[0]:
            return entries, True
        entries = entries + [entry for entry in found[0] if entry not in entries]
    return entries, False


def _entries(api: Api, body: Any, schema: Json, depth: int = 0) -> tuple[list[Json], Json] | None:
    if isinstance(body, list):
        records = all(isinstance(entry, dict) for entry in body)
        entry_schema = concrete(api, concrete(api, schema).get("items"))
        scalars = "type" in entry_schema and kind(entry_schema) != "object"
        return (body, entry_schema) if records and not scalars else None
    if not isinstance(body, dict) or depth > 1:
        return None
    fields = properties(api, schema)
    inner = {
        name: found
        for name, value in body.items()
        if bare(name) not in ("links", "errors", "warnings", "included", "meta")
        and (found := _entries(api, value, fields.get(name, {}), depth + 1))
    }
    usual = [name for name in _USUAL_KEYS if name in inner]
    return inner[(usual or list(inner))[0]] if usual or len(inner) == 1 else None


def _says_more(exchange: Exchange, count: int) -> bool:
    envelope = exchange.body if isinstance(exchange.body, dict) else {}
    facts = [*envelope.items(), *exchange.headers.items()]
    facts += [f for part in envelope.values() if isinstance(part, dict) for f in part.items()]
    for name, value in facts:
        name = bare(name)
        if value and (
            "next" in name or "more" in name or (name == "link" and "next" in str(value))
        ):
            return True
        if ("total" in name or name == "count") and str(value).isdecimal() and int(value) > count:
            return True
    return False
