"""Ordinary, valid values for a schema: the same in every run, and distinct within one."""

import base64
import itertools
import math
import random
import re
import uuid
from collections.abc import Callable, Collection, Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from rstr.xeger import Xeger

from fleet.domain.document import Json
from fleet.domain.openapi import Api
from fleet.tfactory.lanes.api.fields import (
    bare,
    concrete,
    is_prose,
    is_server_owned,
    kind,
    properties,
    referent,
)

FULL_DEPTH = 3
MAX_DEPTH = 8
MAX_LENGTH = 10_000
MAX_ITEMS = 20
FIRST_ID = 4200

References = Callable[[str], Any]
"""Gives the id of an existing record for a field such as `listId`, or None."""


def _day(n: int) -> date:
    return date.today().replace(month=1, day=1) + timedelta(days=400 + n)


_FORMATS: dict[str, Callable[[int], str]] = {
    "date": lambda n: _day(n).isoformat(),
    "date-time": lambda n: f"{_day(n)}T10:30:00Z",
    "time": lambda n: f"{n % 24:02}:30:00Z",
    "duration": lambda n: f"P{n % 27 + 1}D",
    "email": lambda n: f"sample{n}@example.com",
    "uuid": lambda n: str(uuid.UUID(int=random.Random(n).getrandbits(128), version=4)),
    "uri": lambda n: f"https://example.com/sample{n}",
    "url": lambda n: f"https://example.com/sample{n}",
    "uri-reference": lambda n: f"/sample{n}",
    "hostname": lambda n: f"sample{n}.example.com",
    "ipv4": lambda n: f"192.0.2.{n % 250 + 1}",
    "ipv6": lambda n: f"2001:db8::{n % 0xFFFF + 1:x}",
    "byte": lambda n: base64.b64encode(f"sample{n}".encode()).decode(),
    "password": lambda n: f"Long-sample-{n}-Phrase!",
    "decimal": lambda n: f"{n}.5",
}


class Samples:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._count = itertools.count(1)

    def writable(self, schema: Any) -> dict[str, Json]:
        """The fields that a client sets. It sends an id or a timestamp only if it must."""
        required = concrete(self._api, schema).get("required", [])
        return {
            name: field
            for name, field in properties(self._api, schema).items()
            if not field.get("readOnly") and (name in required or not is_server_owned(name))
        }

    def value(
        self,
        schema: Any,
        name: str = "",
        references: References = lambda name: None,
        *,
        only: Collection[str] | None = None,
        examples: bool = False,
        depth: int = 0,
    ) -> Any:
        """`only` picks an object's optional fields. `examples` prefers the document's values."""
        schema = concrete(self._api, schema)
        if "const" in schema:
            return schema["const"]
        if referent(name) and (known := references(name)) is not None:
            if kind(schema) == "array":
                return [as_type(known, concrete(self._api, schema.get("items")))]
            return as_type(known, schema)
        if examples and (given := _examples(schema)):
            return given[0]
        if choices := [choice for choice in schema.get("enum", []) if choice is not None]:
            return next((c for c in choices if c != schema.get("default")), choices[0])
        match kind(schema):
            case "object":
                return self._object(schema, references, only, examples, depth)
            case "array":
                return self._array(schema, name, references, examples, depth)
            case "boolean":
                return not schema.get("default", False)
            case "integer" | "number":
                return _number(schema, name, next(self._count))
            case "null":
                return None
        return _string(schema, name, next(self._count))

    def changed(self, schema: Json, name: str, old: Any, references: References) -> Any:
        """A valid value other than `old`, if the schema has one."""
        if kind(schema) == "boolean" and not {"enum", "const"} & set(schema):
            return not old
        if "enum" in schema:
            others = [choice for choice in schema["enum"] if choice not in (old, None)]
            return others[-1] if others else old
        tries = (self.value(schema, name, references, depth=1) for _ in range(3))
        return next((value for value in tries if value != old), old)

    def _object(
        self,
        schema: Json,
        references: References,
        only: Collection[str] | None,
        examples: bool,
        depth: int,
    ) -> Json:
        if depth > MAX_DEPTH:
            return {}
        required, declared = schema.get("required", []), schema.get("properties", {})
        fields: Json = {name: {} for name in required if name not in declared}
        fields = self.writable(schema) | fields

        def wanted(name: str) -> bool:
            if depth >= FULL_DEPTH or (only is not None and name not in only):
                return False
            return not referent(name) or references(name) is not None

        return {
            name: self.value(field, name, references, examples=examples, depth=depth + 1)
            for name, field in fields.items()
            if name in required or wanted(name)
        }

    def _array(
        self, schema: Json, name: str, references: References, examples: bool, depth: int
    ) -> list[Any]:
        count = max(schema.get("minItems", 0), int(depth < FULL_DEPTH))
        count = min(count, schema.get("maxItems", MAX_ITEMS), MAX_ITEMS if depth < MAX_DEPTH else 0)
        item = concrete(self._api, schema.get("items"))
        if len(item.get("enum", [])) >= count:
            return list(item.get("enum", [])[:count])
        return [
            self.value(item, name, references, examples=examples, depth=depth + 1)
            for _ in range(count)
        ]


def as_type(identifier: Any, schema: Json) -> Any:
    """An id taken from a path or a header, in the type that a body gives it."""
    if kind(schema) == "string":
        return str(identifier)
    return int(identifier) if str(identifier).isdecimal() else identifier


def unknown_id(known: Any, schema: Json) -> Any:
    """An id that no record has, in the same format as `known` so that the service parses it."""
    text = str(known)
    if text.isdecimal():
        return min(int(text) + 987_654, int(schema.get("maximum", 10**30)))
    swap = str.maketrans("0123456789abcdef", "5678901234defabc")
    other = text[:-6] + text[-6:].translate(swap)
    return other if other != text else text[:-1] + ("q" if text[-1:] != "q" else "x")


def _examples(schema: Json) -> list[Any]:
    listed = schema.get("examples")
    given = [schema.get("example"), *(listed if isinstance(listed, list) else [])]
    return [value for value in given if value is not None]


def _number(schema: Json, name: str, n: int) -> int | float:
    whole = kind(schema) == "integer"
    low, high = _bound(schema, "Minimum"), _bound(schema, "Maximum")
    step = Decimal(str(schema.get("multipleOf", 1 if whole else 0.5)))
    if low and high and not whole and "multipleOf" not in schema and high[0] > low[0]:
        step = min(step, (high[0] - low[0]) / 4)
    first = last = None
    if low:
        first = math.floor(low[0] / step) + 1 if low[1] else math.ceil(low[0] / step)
    if high:
        last = math.ceil(high[0] / step) - 1 if high[1] else math.floor(high[0] / step)
    steps = FIRST_ID + n if bare(name) == "id" else 2 + n
    if (first is not None and steps < first) or (last is not None and steps > last):
        if first is not None and last is not None:
            steps = first + n % max(last - first + 1, 1)
        else:
            steps = first + n if first is not None else (last or 0) - n
    value = steps * step
    return int(value) if whole else float(value)


def _bound(schema: Json, side: str) -> tuple[Decimal, bool] | None:
    """The bound, and whether it is exclusive: a flag in OpenAPI 3.0, a number in 3.1."""
    exclusive, inclusive = schema.get(f"exclusive{side}"), schema.get(side.lower())
    if exclusive is not None and not isinstance(exclusive, bool):
        return Decimal(str(exclusive)), True
    return None if inclusive is None else (Decimal(str(inclusive)), bool(exclusive))


def _string(schema: Json, name: str, n: int) -> str:
    hints = (hint for hint in ("email", "password", "url") if bare(name).endswith(hint))
    form = _FORMATS.get(schema.get("format") or next(hints, ""))
    shortest = min(schema.get("minLength", 0), MAX_LENGTH)
    longest = schema.get("maxLength", MAX_LENGTH)
    words = [f"Sample {n}"] if is_prose(name) else []
    words += [f"sample{n}", str(n)]
    fitted = [word.ljust(shortest, "x")[-longest:].strip() if longest else "" for word in words]
    plain = [form(n), *fitted] if form else fitted
    try:
        pattern = re.compile(schema.get("pattern", ""))
    except re.error:
        return str(next(iter(_examples(schema)), plain[0]))
    candidates = itertools.chain(plain, _matches(pattern, n), map(str, _examples(schema)))
    fitting = (c for c in candidates if shortest <= len(c) <= longest and pattern.search(c))
    return next(fitting, plain[0])


def _matches(pattern: re.Pattern[str], n: int) -> Iterator[str]:
    """Strings that match, the short ones first. None for syntax that rstr lacks."""
    generator = Xeger(random.Random(n), star_plus_limit=20)
    try:
        made = [generator.xeger(pattern.pattern) for _ in range(200)]
    except (KeyError, ValueError, IndexError):
        return
    yield from sorted(
        (text for text in made if text.isprintable() and text and text == text.strip()),
        key=lambda text: max(len(text), 12),
    )
