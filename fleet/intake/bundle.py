"""Gathers an OpenAPI document's files into one, whose every `$ref` names one of its components."""

import graphlib
import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fleet.domain.document import Json
from fleet.domain.failure import BadInput
from fleet.intake.grammar import COMPONENTS, DATA, ILLUSTRATION, SWAGGER_COMPONENTS, field_kind
from fleet.intake.references import Place, References
from fleet.intake.source import MAX_CHARACTERS, MAX_DEPTH, MAX_VALUES, Pointer, Source, holds

MAX_EXPANDED_VALUES = 5_000_000


class Bundle:
    def __init__(self, root: Source, folder: Path | None) -> None:
        self._references = References(root, folder)
        self._sections: dict[str, Pointer] = (
            {kind: (name,) for kind, name in SWAGGER_COMPONENTS.items()}
            if "swagger" in root.data
            else {kind: ("components", name) for kind, name in COMPONENTS.items()}
        )
        top = Place(root, (), root.data)
        self._origins: dict[Pointer, Place] = {(): top}
        self._homes: dict[tuple[str, tuple[str, Pointer]], Pointer] = {}
        self._names: Counter[Pointer] = Counter()
        self._pending: deque[tuple[Place, str, Pointer]] = deque()
        self._sizes: Counter[Pointer] = Counter()
        self._uses: defaultdict[Pointer, Counter[Pointer]] = defaultdict(Counter)
        self._values = self._characters = 0
        self.schemas: list[tuple[Pointer, Any]] = []

        for kind in self._sections:
            self._keep_names(top, kind)
        self.document: Json = self._copy(top, "document", (), 0)
        while self._pending:
            place, kind, home = self._pending.popleft()
            self._section(home[:-1])[str(home[-1])] = self._copy(place, kind, home, 0)
        self._refuse_bombs()

    def fault(self, pointer: Sequence[str | int], cause: str) -> BadInput:
        """An error at the file and line that this part of the bundled document came from."""
        cut = max(n for n in range(len(pointer) + 1) if tuple(pointer[:n]) in self._origins)
        return self._origins[tuple(pointer[:cut])].fault(cause, *pointer[cut:])

    def _section(self, pointer: Pointer) -> Json:
        section = self.document
        for depth, part in enumerate(pointer, 1):
            section = section.setdefault(str(part), {})
            if not isinstance(section, dict):
                raise self.fault(pointer[:depth], f"`{part}` must be a mapping")
        return section

    def _keep_names(self, section: Place, kind: str) -> None:
        """Reserve the names of the document's own components.

        A component that only refers to a file gives its name to that file's content.
        """
        for part in self._sections[kind]:
            if not holds(section.value, part):
                return
            section = self._references.end(section.below(part))
        entries = list(section.value) if isinstance(section.value, dict) else []
        for name in entries:
            self._homes[kind, section.below(name).address] = (*self._sections[kind], name)
            self._names[*self._sections[kind], name] = 1
        for name in entries:
            if (entry := section.below(name)).is_reference and len(entry.value) == 1:
                target = self._references.target(entry)
                self._homes.setdefault((kind, target.address), (*self._sections[kind], name))

    def _home(self, reference: Place, kind: str) -> Pointer:
        self._references.end(reference)
        target = self._references.target(reference)
        if (kind, target.address) not in self._homes:
            stem = target.pointer[-1] if target.pointer else Path(target.source.name).stem
            section, name = self._sections[kind], re.sub(r"[^A-Za-z0-9._-]", "_", str(stem)) or kind
            home = wanted = (*section, name)
            while self._names[home]:
                self._names[wanted] += 1
                home = (*section, f"{name}{self._names[wanted]}")
            self._names[home] = 1
            self._homes[kind, target.address] = home
            self._origins[home] = target
            self._pending.append((target, kind, home))
        return self._homes[kind, target.address]

    def _copy(self, place: Place, kind: str, at: Pointer, depth: int) -> Any:
        self._count(place, at, depth)
        if isinstance(place.value, list):
            indexes = range(len(place.value))
            return [self._copy(place.below(n), kind, (*at, n), depth + 1) for n in indexes]
        if not isinstance(place.value, dict):
            return place.value
        copy: Json = {}
        is_reference = place.is_reference and kind not in (DATA, ILLUSTRATION)
        if is_reference:
            if kind in self._sections and (home := self._home(place, kind)) != at:
                self._uses[self._owner(at)][home] += 1
                copy["$ref"] = _reference(home)
                if kind != "schema":  # The specification has the fields beside it ignored.
                    return copy
            else:
                inlined = self._inline(place, kind, at, depth)
                if not isinstance(inlined, dict):
                    return inlined
                copy = inlined
        for field in place.value:
            below = field_kind(kind, field)
            if below is None or (is_reference and field == "$ref"):
                continue
            child = place.below(field)
            self._characters += len(field)
            if kind == "schema" and field in ("$dynamicRef", "$recursiveRef"):
                raise child.fault(f"`{field}` is not supported: use `$ref`")
            if below == "link" and _links_elsewhere(self._references.end(child).value):
                continue
            value = self._copy(child, below, (*at, field), depth + 1)
            if below == ILLUSTRATION and _holds_reference(value):
                continue
            copy[field] = value
            if below == "schema" and kind != "schema":
                self.schemas.append(((*at, field), value))
        if kind == "schema" and holds(place.value.get("discriminator"), "mapping"):
            self._remap(place.below("discriminator").below("mapping"), copy["discriminator"])
        return copy

    def _inline(self, place: Place, kind: str, at: Pointer, depth: int) -> Any:
        self._references.end(place)
        self._origins[at] = target = self._references.target(place)
        return self._copy(target, kind, at, depth + 1)

    def _remap(self, mapping: Place, discriminator: Json) -> None:
        """Rewrite a discriminator's mapping, whose values are schema names or bare references."""
        for name, value in mapping.value.items() if isinstance(mapping.value, dict) else ():
            if isinstance(value, str) and re.search(r"[#/]|\.(ya?ml|json)$", value):
                reference = mapping.below(name)._replace(value={"$ref": value})
                discriminator["mapping"][name] = _reference(self._home(reference, "schema"))

    def _owner(self, at: Pointer) -> Pointer:
        home = at[: len(self._sections["schema"]) + 1]
        return home if home in self._names else ()

    def _count(self, place: Place, at: Pointer, depth: int) -> None:
        self._values += 1
        self._characters += len(place.value) if isinstance(place.value, str) else 0
        self._sizes[self._owner(at)] += 1
        if depth > MAX_DEPTH:
            raise place.fault(f"is nested too deeply with its $refs: the limit is {MAX_DEPTH}")
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            limits = f"{MAX_VALUES:,} values and {MAX_CHARACTERS:,} characters"
            raise place.fault(f"is too large with its $refs gathered: the limits are {limits}")

    def _refuse_bombs(self) -> None:
        """Refuse a schema that would be huge with its `$ref`s expanded, as later tools expand them.

        Recursive schemas have no finite size, and are not checked.
        """
        order = graphlib.TopologicalSorter(self._uses)
        with suppress(graphlib.CycleError):
            order.prepare()
        depths: Counter[Pointer] = Counter()
        while ready := order.get_ready():
            for home in filter(None, ready):
                uses = self._uses[home]
                self._sizes[home] += sum(self._sizes[used] * n for used, n in uses.items())
                depths[home] = 1 + max((depths[used] for used in uses), default=0)
                if self._sizes[home] > MAX_EXPANDED_VALUES or depths[home] > MAX_DEPTH:
                    limits = f"{MAX_EXPANDED_VALUES:,} values and {MAX_DEPTH} $refs deep"
                    cause = f"`{home[-1]}` is too large with its $refs expanded"
                    raise self.fault(home, f"{cause}: the limits are {limits}")
            order.done(*ready)


def _reference(home: Pointer) -> str:
    parts = (str(part).replace("~", "~0").replace("/", "~1") for part in home)
    return "#/" + "/".join(map(quote, parts))


def _links_elsewhere(link: Any) -> bool:
    return holds(link, "operationRef") and not str(link["operationRef"]).startswith("#")


def _holds_reference(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get("$ref"), str) or any(map(_holds_reference, value.values()))
    return isinstance(value, list) and any(map(_holds_reference, value))
