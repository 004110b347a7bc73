"""What a field's name and schema say about it, and whether a value read back as written."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from fleet.domain.document import Json
from fleet.domain.openapi import Api

_PROSE = re.compile(r"name|title|description|text|body|content|summary|notes?|label|message")
_SERVER_OWNED = re.compile(
    r"id|uuid|version|revision|etag|(is)?deleted"
    r"|(created|updated|(last)?modified)(at|on|by|date|time)?|(completed|closed|deleted)at"
)
_REFERENCE = re.compile(r"(.+?)(?:[_-](?:id|ID)|Id|ID)(s?)")


def bare(name: str) -> str:
    """The name without case or separators, so that `list_id`, `listId` and `list-id` are equal."""
    return re.sub(r"[\W_]", "", name).lower()


def is_prose(name: str) -> bool:
    return bool(_PROSE.fullmatch(bare(name)))


def is_server_owned(name: str) -> bool:
    """Whether a service may set this field itself, even if the document omits `readOnly`."""
    return bool(_SERVER_OWNED.fullmatch(bare(name)))


def referent(name: str) -> str | None:
    """The resource that an id field refers to: `list` for `listId`, `list_id` and `listIds`."""
    match = _REFERENCE.fullmatch(name)
    return bare(match[1]) if match else None


def concrete(api: Api, schema: Any) -> Json:
    """The flattened schema, with its first alternative that is not null merged in."""
    flat = api.flatten(schema)
    for keyword in ("oneOf", "anyOf"):
        options = [
            option for option in flat.get(keyword, []) if kind(api.flatten(option)) != "null"
        ]
        if options:
            rest = {key: value for key, value in flat.items() if key != keyword}
            flat = api.flatten({"allOf": [rest, options[0]]})
    return flat


def kind(schema: Json) -> str:
    stated = schema.get("type")
    if isinstance(stated, list):
        stated = next((name for name in stated if name != "null"), "null")
    implied = "object" if "properties" in schema else "array" if "items" in schema else "string"
    return str(stated or implied)


def properties(api: Api, schema: Any) -> dict[str, Json]:
    listed = concrete(api, schema).get("properties", {})
    return {name: concrete(api, field) for name, field in listed.items()}


def is_uncontroversial(name: str, schema: Json) -> bool:
    """Whether a sample value for this field is safe from any undocumented business rule."""
    if kind(schema) == "boolean" or "enum" in schema:
        return True
    return kind(schema) == "string" and is_prose(name) and not {"pattern", "format"} & set(schema)


def differences(
    api: Api, written: Json, read: Json, schema: Json, prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """The fields that `schema` promises to show, and that were written with another value."""
    promised = properties(api, schema)
    for name, value in written.items():
        field = promised.get(name, {})
        secret = field.get("writeOnly") or field.get("format") == "password"
        if secret or "password" in bare(name) or is_server_owned(name):
            continue
        if name not in promised and (promised or name not in read):
            continue
        seen = read.get(name)
        if isinstance(value, dict) and isinstance(seen, dict):
            yield from differences(api, value, seen, field, f"{prefix}{name}.")
        elif not _is_expanded(api, value, field) and not same(value, seen):
            yield prefix + name, value


def _is_expanded(api: Api, value: Any, field: Json) -> bool:
    """Whether the field is written as a name or id, but documented to come back as an object."""
    if isinstance(value, list) and value:
        value, field = value[0], concrete(api, field.get("items"))
    return kind(field) == "object" and not isinstance(value, dict)


def same(written: Any, read: Any) -> bool:
    """Whether two values are equal, ignoring trimming, order, rounding and the format of a
    timestamp or number.
    """
    if isinstance(written, dict):
        return isinstance(read, dict) and all(
            same(value, read[name])
            for name, value in written.items()
            if name in read and not is_server_owned(name)
        )
    if isinstance(written, list):
        return (
            isinstance(read, list)
            and len(read) == len(written)
            and all(any(same(value, other) for other in read) for value in written)
        )
    if written == read or str(written).strip() == str(read).strip():
        return True
    try:
        return math.isclose(float(written), float(read), rel_tol=1e-6)
    except (TypeError, ValueError, OverflowError):
        instant = _instant(written)
        return instant is not None and instant == _instant(read)


def _instant(value: Any) -> datetime | None:
    text = str(value)
    try:
        moment = datetime.fromisoformat(f"2000-01-01T{text}" if text[2:3] == ":" else text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
