"""Valid values for a shape, which the generated tests send."""

import math
import random
import re
from collections.abc import Iterator
from typing import Any

from rstr.xeger import Xeger

from fleet.scaffold.names import snake
from fleet.scaffold.refusal import CannotBuild
from fleet.scaffold.shapes import Shape

MAX_LENGTH = 10_000

_FORMATS = {
    "date-time": "2030-01-0{}T09:30:00Z",
    "date": "2030-01-0{}",
    "time": "09:30:0{}Z",
    "duration": "P{}D",
    "uuid": "00000000-0000-4000-8000-00000000000{}",
    "email": "user{}@example.com",
    "idn-email": "user{}@example.com",
    "hostname": "host{}.example.com",
    "ipv4": "192.0.2.{}",
    "ipv6": "2001:db8::{}",
    "byte": "AAA{}",
    "json-pointer": "/{}",
} | dict.fromkeys(("uri", "url", "iri", "uri-reference"), "https://example.com/{}")


def sample(shape: Shape, name: str, turn: int = 1) -> Any:
    """The same value for the same `turn`, and another for another turn where the shape allows."""
    for candidate in _candidates(shape, name, turn):
        if candidate is not None and shape.accepts(candidate):
            return candidate
    raise CannotBuild(f"no valid value was found to test `{name}` with: give it an `example`")


def _candidates(shape: Shape, name: str, turn: int) -> Iterator[Any]:
    rules = shape.rules
    if "enum" in rules:
        yield rules["enum"][(turn - 1) % len(rules["enum"])]
    elif shape.kind == "boolean":
        yield turn % 2 == 1
    elif shape.kind in ("integer", "number"):
        yield from _numbers(shape, turn)
    elif shape.item:
        least = min(int(rules.get("minItems") or rules.get("minProperties", 0)), 100)
        items = [sample(shape.item, name, turn + step) for step in range(max(least, 1))]
        yield items if shape.kind == "array" else {f"key{n}": one for n, one in enumerate(items)}
    elif shape.kind == "object":
        every = {member.name: sample(member.shape, member.name, turn) for member in shape.fields}
        yield every
        yield {member.name: every[member.name] for member in shape.fields if member.required}
    else:
        yield _FORMATS.get(rules.get("format", ""), snake(name) + " {}").format(turn % 10)
        least = min(max(rules.get("minLength", 1), 1), MAX_LENGTH)
        yield from (
            letters[turn % 9] * least for letters in ("xabcdefgh", "XABCDEFGH", "912345678")
        )
    yield from shape.examples
    if "pattern" in rules:
        yield from _matches(rules["pattern"], turn)


def _numbers(shape: Shape, turn: int) -> Iterator[float]:
    rules = shape.rules
    low = rules.get("minimum", rules.get("exclusiveMinimum"))
    high = rules.get("maximum", rules.get("exclusiveMaximum"))
    step = rules.get("multipleOf", 1)
    yield turn
    for anchor in (0, low, high):
        if anchor is not None:
            first = math.floor(anchor / step)
            for offset in (turn, -turn, 1, 0, -1):
                value = round((first + offset) * step, 10)
                yield int(value) if value == int(value) else value
    if low is not None and high is not None:
        yield (low + high) / 2


def _matches(pattern: str, turn: int) -> Iterator[str]:
    repeats = [int(count) for count in re.findall(r"\)\{(\d{1,9})", pattern)]
    longest = max(map(int, re.findall(r"\{(\d{1,9})", pattern)), default=1)
    if math.prod(repeats, start=longest) > MAX_LENGTH:
        return
    strings = Xeger(random.Random(turn), star_plus_limit=8)
    try:
        for _ in range(200):
            text = strings.xeger(pattern)
            if text.isprintable() and text.strip():
                yield text
    except (re.error, LookupError, ValueError, OverflowError):
        return
