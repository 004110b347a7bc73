"""Where a `$ref` leads. No file outside the brief's folder is opened, and nothing is fetched."""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from fleet.domain.failure import BadInput
from fleet.intake.files import read_text, referenced_file
from fleet.intake.source import MAX_CHARACTERS, Pointer, Source, holds, parse_one

MAX_FILES = 5_000
MAX_HOPS = 30


class Place(NamedTuple):
    """A value, and where it was written."""

    source: Source
    pointer: Pointer
    value: Any

    @property
    def address(self) -> tuple[str, Pointer]:
        return self.source.name, self.pointer

    @property
    def is_reference(self) -> bool:
        return isinstance(self.value, dict) and isinstance(self.value.get("$ref"), str)

    def below(self, part: str | int) -> "Place":
        return Place(self.source, (*self.pointer, part), self.value[part])

    def fault(self, cause: str, *below: str | int) -> BadInput:
        return self.source.fault((*self.pointer, *below), cause)


class References:
    def __init__(self, root: Source, folder: Path | None) -> None:
        self._folder = folder
        self._sources = {root.name: root}
        self._targets: dict[tuple[str, str], Place] = {}
        self._characters = 0

    def target(self, place: Place, hops: int = 0) -> Place:
        """What the `$ref` at `place` names, which may be another `$ref`."""
        key = place.source.name, place.value["$ref"]
        if key not in self._targets:
            self._targets[key] = self._find(place, hops)
        return self._targets[key]

    def end(self, place: Place, hops: int = 0) -> Place:
        """The value at the end of a chain of `$ref`s."""
        while place.is_reference:
            hops += 1
            if hops > MAX_HOPS:
                raise self._fault(place, f"leads in a circle, or through over {MAX_HOPS} others")
            place = self.target(place, hops)
        return place

    def _find(self, place: Place, hops: int) -> Place:
        file, _, fragment = map(unquote, place.value["$ref"].partition("#"))
        if fragment and not fragment.startswith("/"):
            raise self._fault(place, "is not a JSON pointer: `#` must be followed by `/`")
        source = self._source(place, file) if file else place.source
        found = Place(source, (), source.data)
        for escaped in fragment.split("/")[1:] if fragment != "/" else ():
            part: str | int = escaped.replace("~1", "/").replace("~0", "~")
            if not holds(found.value, part):
                found = self.end(found, hops + 1)
            if isinstance(found.value, list) and escaped.isdecimal() and len(escaped) < 9:
                part = int(escaped)
            if not holds(found.value, part):
                raise self._fault(place, f"points at nothing: there is no `{part}`")
            found = found.below(part)
        return found

    def _source(self, place: Place, file: str) -> Source:
        try:
            path = referenced_file(file, Path(place.source.name), self._folder)
        except ValueError as refusal:
            raise self._fault(place, str(refusal)) from None
        name = str(path)
        if name not in self._sources:
            text = read_text(path)
            self._characters += len(text)
            if len(self._sources) >= MAX_FILES or self._characters > MAX_CHARACTERS:
                limits = f"{MAX_FILES:,} files and {MAX_CHARACTERS:,} characters"
                raise self._fault(place, f"makes the document too large: the limits are {limits}")
            is_prose = path.suffix.lower() in (".md", ".txt")
            self._sources[name] = Source(name, text) if is_prose else parse_one(text, name)
        return self._sources[name]

    @staticmethod
    def _fault(place: Place, cause: str) -> BadInput:
        return place.fault(f"the $ref {place.value['$ref'][:200]!r} {cause}", "$ref")
