"""YAML and JSON as plain JSON data that remembers its lines, with bounded size and depth.

Scalars follow YAML 1.2, as OpenAPI asks: `no`, `on` and dates are text. Keys are always text.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from fleet.domain.failure import BadInput

MAX_DEPTH = 100
MAX_VALUES = 500_000
MAX_CHARACTERS = 20_000_000

Pointer = tuple[str | int, ...]

_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TOO_DEEP = f"is nested too deeply: the limit is {MAX_DEPTH} levels"
_NULLS = ("", "~", "null", "Null", "NULL")
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_COMMENT = re.compile(r"[ \t]+#.*")
_TEMPLATE = re.compile(r"\{%|\{\{")
_JSON_ONLY = re.compile(
    r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\.|[\x7f-\x9f\u2028\u2029\ufffe\uffff]"
)


@dataclass
class Source:
    """One parsed document. Aliased parts of `data` are shared: do not change them in place."""

    name: str
    data: Any = None
    first_line: int = 1
    lines: dict[tuple[int, str | int], int] = field(default_factory=dict)
    comments: dict[tuple[int, str | int], str] = field(default_factory=dict)
    """With `as_text`, the `#` and all else that follows an unquoted value on its line."""

    def line(self, pointer: Sequence[str | int]) -> int:
        """The line of the deepest part of `pointer` that exists."""
        node, line = self.data, self.first_line
        for part in pointer:
            if not holds(node, part):
                break
            node, line = node[part], self.lines.get((id(node), part), line)
        return line

    def fault(self, pointer: Sequence[str | int], cause: str) -> BadInput:
        return BadInput(cause, self.name, self.line(pointer))


def holds(node: Any, part: str | int) -> bool:
    if isinstance(node, list):
        return isinstance(part, int) and part < len(node)
    return isinstance(node, dict) and part in node


def parse_one(text: str, name: str, *, first_line: int = 1, as_text: bool = False) -> Source:
    sources = parse_all(text, name, first_line=first_line, as_text=as_text)
    if len(sources) > 1:
        raise sources[1].fault((), "holds a second YAML document, where one is expected")
    return sources[0] if sources else Source(name, first_line=first_line)


def parse_all(text: str, name: str, *, first_line: int = 1, as_text: bool = False) -> list[Source]:
    """Every document that is not empty. `as_text` keeps numbers and booleans as they were typed."""
    if name.lower().endswith(".json"):
        text = _json_as_yaml(text, name)
    try:
        return list(_Builder(text, name, first_line, as_text).documents())
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        index = min(mark.line if mark else 0, text.rstrip("\n").count("\n"))
        cause = f"is not valid YAML: {error.problem}"
        if error.context and error.context_mark:
            cause += f" ({error.context} from line {error.context_mark.line + first_line})"
        line = text.split("\n")[index]
        if _TEMPLATE.search(line):
            cause = "is not valid YAML: it is an unrendered template; render it first"
        elif "nesting depth" in cause:  # The parser looks ahead, and may get there first.
            cause = _TOO_DEEP
        elif "\t" in line:
            cause += "; indent with spaces, not tabs"
        elif "mapping values" in cause or line.lstrip(" -").startswith("`"):
            cause += "; put quotes around a text that holds `: ` or starts with a symbol"
        raise BadInput(cause, name, index + first_line) from None
    except yaml.reader.ReaderError as error:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        index = text.count("\n", 0, found.start()) if found else 0
        raise BadInput(f"is not valid YAML: {error.reason}", name, index + first_line) from None


def _json_as_yaml(text: str, name: str) -> str:
    """The same JSON on the same lines, less the few spellings that the YAML parser refuses."""
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        raise BadInput(f"is not valid JSON: {error.msg}", name, error.lineno) from None
    except RecursionError:
        return text  # The builder refuses it, with the line.

    def respell(match: re.Match[str]) -> str:
        if len(match[0]) == 2:
            return match[0]
        character = json.loads(f'"{match[0]}"')
        return f"\\U{ord(character):08x}"

    return _JSON_ONLY.sub(respell, text).replace("\t", " ")


class _Anchor(NamedTuple):
    value: Any
    values: int
    characters: int
    depth: int


class _Builder:
    """Builds data straight from the parser's events, counting each alias at its full size."""

    def __init__(self, text: str, name: str, first_line: int, as_text: bool) -> None:
        self.events: Iterator[Any] = yaml.parse(text, _Parser)
        self.name, self.first_line, self.as_text = name, first_line, as_text
        self.anchors: dict[str, _Anchor] = {}
        self.lines: dict[tuple[int, str | int], int] = {}
        self.comments: dict[tuple[int, str | int], str] = {}
        self.text = text
        self.values = self.characters = self.deepest = 0

    def documents(self) -> Iterator[Source]:
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and (data := self._node(event, 1)) is not None:
                yield Source(self.name, data, self._line(event), self.lines, self.comments)

    def _line(self, event: Any) -> int:
        return int(event.start_mark.line) + self.first_line

    def _fault(self, event: Any, cause: str) -> BadInput:
        return BadInput(cause, self.name, self._line(event))

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self._fault(event, _TOO_DEEP)
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            alias = " once its aliases are expanded" if isinstance(event, yaml.AliasEvent) else ""
            limits = f"{MAX_VALUES:,} values and {MAX_CHARACTERS:,} characters"
            raise self._fault(event, f"is too large{alias}: the limits are {limits}")

    def _node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if (anchor := self.anchors.get(str(event.anchor))) is None:
                raise self._fault(event, f"the alias *{event.anchor} is undefined or holds itself")
            self._count(event, anchor.values, anchor.characters, depth + anchor.depth)
            return anchor.value
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            raise self._fault(event, f"the YAML tag {event.tag} is not supported; quote the text")
        values, characters, deepest = self.values, self.characters, self.deepest
        self.deepest = 0
        self._count(event, 1, len(getattr(event, "value", "")), depth)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth)
        else:
            value = self._mapping(depth)
        if event.anchor:
            size = self.values - values, self.characters - characters, self.deepest - depth
            self.anchors[event.anchor] = _Anchor(value, *size)
        self.deepest = max(self.deepest, deepest)
        return value

    def _scalar(self, event: yaml.ScalarEvent) -> Any:
        text = event.value
        if "\0" in text:
            raise self._fault(event, "holds a NUL character")
        if event.style or (event.tag or "").endswith(":str"):
            return text
        if text in _NULLS:
            return None
        if self.as_text:
            return text
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else text

    def _note_comment(self, parent: object, key: str | int, event: Any) -> None:
        is_plain = self.as_text and isinstance(event, yaml.ScalarEvent) and not event.style
        if is_plain and (comment := _COMMENT.match(self.text, event.end_mark.index)):
            self.comments[id(parent), key] = comment[0].rstrip()

    def _sequence(self, depth: int) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            self.lines[id(items), len(items)] = self._line(event)
            self._note_comment(items, len(items), event)
            items.append(self._node(event, depth + 1))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: list[Any] = []
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._fault(event, "a key is not plain text: is this an unrendered template?")
            self._node(event, depth + 1)
            key, stated = event.value, next(self.events)
            self._note_comment(mapping, key, stated)
            value = self._node(stated, depth + 1)
            if key == "<<" and not event.style:
                merged += value if isinstance(value, list) else [value]
                if not all(isinstance(part, dict) for part in merged):
                    raise self._fault(event, "`<<` merges only mappings")
            elif key in mapping:
                first = self.lines[id(mapping), key]
                raise self._fault(event, f"duplicate key `{key}`, first given on line {first}")
            else:
                mapping[key] = value
                self.lines[id(mapping), key] = self._line(event)
        for part in merged:
            for key, value in part.items():
                if key not in mapping:
                    mapping[key] = value
                    self.lines[id(mapping), key] = self.lines[id(part), key]
        return mapping
