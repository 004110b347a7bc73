"""Creates records through the API, with the parents that they need, and reads them again."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

from fleet.domain.document import Json
from fleet.domain.openapi import Api, Operation
from fleet.tfactory.lanes.api.caller import Caller, Unexercised
from fleet.tfactory.lanes.api.client import Exchange
from fleet.tfactory.lanes.api.fields import (
    bare,
    concrete,
    is_prose,
    is_uncontroversial,
    properties,
    referent,
    same,
)
from fleet.tfactory.lanes.api.listings import Listing, read_listing
from fleet.tfactory.lanes.api.resources import (
    Resource,
    collections_along,
    find_resources,
    path_parameters,
)
from fleet.tfactory.lanes.api.responses import documented
from fleet.tfactory.lanes.api.samples import References

MAX_OPTIONAL_FIELDS = 40
DISLIKED = (400, 404, 409, 422)


class Place(NamedTuple):
    """Values for a path's parameters.

    `guessed` means that one is not the id of a record that the lane created.
    """

    ids: tuple[Any, ...] = ()
    guessed: bool = False


@dataclass(frozen=True)
class Record:
    resource: Resource
    parent: Place
    id: Any
    written: Json
    creation: Exchange

    @property
    def ids(self) -> tuple[Any, ...]:
        if self.id is None:
            raise Unexercised(f"the answer to {self.creation.sent} does not give the record's id")
        return (*self.parent.ids, self.id)

    @property
    def is_deferred(self) -> bool:
        """Whether the service only accepted the write for later, so it may not be readable yet."""
        return self.creation.status == 202

    def among(self, entries: list[Json]) -> Json | None:
        for entry in entries:
            theirs = None if self.id is None else identifier(self.resource, entry)
            if _resembles(self.written, entry) if theirs is None else str(theirs) == str(self.id):
                return entry
        return None


class View(NamedTuple):
    """A record as the service shows it. `fields` is None where it is certainly not there."""

    fields: Json | None
    schema: Json
    exchange: Exchange


class Records:
    def __init__(self, caller: Caller) -> None:
        self.caller, self.api = caller, caller.api
        self.resources = find_resources(caller.api)
        self._shared: dict[tuple[str, tuple[Any, ...]], Record | None] = {}
        self._needs_examples: set[str] = set()

    def place(
        self, operation: Operation, *, fresh: bool = False, count: int | None = None
    ) -> Place:
        """Existing ids for the first `count` path parameters.

        With `fresh`, the last is that of a newly created record.
        """
        place = Place()
        steps = list(zip(collections_along(operation), path_parameters(operation), strict=True))
        for index, (collection, parameter) in enumerate(steps[:count], 1):
            resource = self.resources.get(collection) or self._named(parameter["name"])
            value = None
            if resource and resource.create:
                scope = place if resource.shape == collection else Place()
                is_new = fresh and index == len(steps[:count])
                value = (self.create if is_new else self.shared)(resource, scope).ids[-1]
            elif resource and resource.listing and resource.shape == collection:
                entries = self.listing(resource, place).entries
                value = identifier(resource, entries[0]) if entries else None
            guessed = value is None and "enum" not in concrete(self.api, parameter.get("schema"))
            value = self.caller.parameter_value(parameter) if value is None else value
            place = Place((*place.ids, value), place.guessed or guessed)
        return place

    def parent(self, resource: Resource, *, fresh: bool = False) -> Place:
        return self.place(resource.operations[0], fresh=fresh, count=resource.shape.count("{}"))

    def shared(self, resource: Resource, parent: Place) -> Record:
        """One record, never changed, for other records to nest in or refer to."""
        key = (resource.shape, parent.ids)
        if key not in self._shared:
            self._shared[key] = None
            try:
                self._shared[key] = self.create(resource, parent)
            finally:
                if self._shared[key] is None:
                    del self._shared[key]
        if (record := self._shared[key]) is None:
            raise Unexercised(f"a record of {resource.shape or '/'} needs another to exist first")
        return record

    def references(self, operation: Operation, ids: tuple[Any, ...]) -> References:
        def find(field: str) -> Any:
            along = zip(collections_along(operation), path_parameters(operation), ids, strict=False)
            for collection, parameter, value in along:
                resource = self.resources.get(collection)
                named = resource and resource.is_named_by(field)
                if named or bare(parameter["name"]) == bare(field):
                    return value
            other = self._named(field)
            if other is None or other.create is None or other.create is operation:
                return None
            try:
                return self.shared(other, Place()).id
            except Unexercised:
                return None

        return find

    def body(
        self, operation: Operation, ids: tuple[Any, ...], only: Collection[str] | None = ()
    ) -> Any:
        """A valid body with the required fields, the names and titles, and `only` (None: all)."""
        schema = self.caller.body_schema(operation)
        if schema is None:
            return None
        if only is not None and not any(map(is_prose, schema.get("required", []))):
            only = [*only, *[name for name in schema.get("properties", {}) if is_prose(name)][:1]]
        examples = operation.name in self._needs_examples
        references = self.references(operation, ids)
        return self.caller.samples.value(schema, "", references, only=only, examples=examples)

    def demand(self, operation: Operation, place: Place, body: Any, exchange: Exchange) -> Exchange:
        """Require that a write succeeded, allowing for made-up ids and undocumented rules."""
        fields = properties(self.api, self.caller.body_schema(operation))
        names = list(body) if isinstance(body, dict) else []
        find = self.references(operation, place.ids)
        guessed = place.guessed or any(referent(name) and find(name) is None for name in names)
        plain = bool(names) and all(
            referent(name) or name == "id" or is_uncontroversial(name, fields.get(name, {}))
            for name in names
        )
        return self.caller.demand(operation, exchange, guessed=guessed, plain=plain)

    def create(
        self, resource: Resource, parent: Place, only: Collection[str] | None = ()
    ) -> Record:
        operation, ids, body, exchange = self._write(resource, parent, only)
        if exchange.status in DISLIKED and operation.name not in self._needs_examples:
            self._needs_examples.add(operation.name)
            second = self._write(resource, parent, only)
            if second[3].accepted:
                operation, ids, body, exchange = second
            else:
                self._needs_examples.remove(operation.name)
        self.demand(operation, parent, body, exchange)
        return self._record(resource, parent, ids, body, exchange)

    def create_full(self, resource: Resource, parent: Place) -> Record:
        """Create a record with every optional field, except those that the service refuses."""
        operation, ids, body, exchange = self._write(resource, parent, None)
        if self.caller.succeeded(operation, exchange):
            return self._record(resource, parent, ids, body, exchange)
        record = self.create(resource, parent)
        optional = [name for name in body if name not in record.written] if record.written else []
        taken: list[str] = []
        for name in optional[:MAX_OPTIONAL_FIELDS] if exchange.refused else []:
            _, ids, body, exchange = self._write(resource, parent, [*taken, name])
            if self.caller.succeeded(operation, exchange):
                taken.append(name)
                record = self._record(resource, parent, ids, body, exchange)
            else:
                self.caller.claims.note(
                    f"`{name}` of {operation.name} was not read back: a value that the document "
                    f"allows was refused with {exchange.status}"
                )
        return record

    def listing(self, resource: Resource, parent: Place) -> Listing:
        assert resource.listing
        return read_listing(self.caller, resource.listing, parent.ids, guessed=parent.guessed)

    def view(self, record: Record) -> View | None:
        """Read the record by its own path, or else from its list. None if neither way can tell."""
        resource = record.resource
        if resource.read and record.id is not None:
            exchange = self.caller.send(resource.read, record.ids)
            if self.caller.succeeded(resource.read, exchange):
                return self.shown(resource.read, exchange, record.written)
            return View(None, {}, exchange) if exchange.status in (404, 410) else None
        if not resource.listing:
            return None
        listing = self.listing(resource, record.parent)
        entry = record.among(listing.entries)
        filters = {p["name"] for p in resource.listing.parameters} & record.written.keys()
        searched = listing.complete and can_be_listed(record, listing)
        known = entry is not None or (searched and not any(not is_prose(n) for n in filters))
        return View(entry, listing.schema, listing.exchange) if known else None

    def shown(self, operation: Operation, exchange: Exchange, written: Json) -> View | None:
        if not isinstance(exchange.body, dict):
            return None
        schema = self.api.json_schema(documented(operation, exchange.status)) or {}
        return View(*_unwrapped(self.api, exchange.body, schema, written), exchange)

    def creation_ids(self, resource: Resource, parent: Place) -> tuple[Any, ...]:
        """Where PUT creates, the client chooses the id."""
        if resource.create and resource.create.method == "PUT":
            chosen = self.caller.samples.value(resource.id_parameter.get("schema", {}), "id")
            return (*parent.ids, chosen)
        return parent.ids

    def _write(
        self, resource: Resource, parent: Place, only: Collection[str] | None
    ) -> tuple[Operation, tuple[Any, ...], Any, Exchange]:
        assert resource.create
        ids = self.creation_ids(resource, parent)
        body = self.body(resource.create, ids, only)
        if ids != parent.ids and isinstance(body, dict):
            body |= dict.fromkeys(body.keys() & {"id", resource.id_parameter["name"]}, ids[-1])
        return resource.create, ids, body, self.caller.send(resource.create, ids, body)

    def _record(
        self, resource: Resource, parent: Place, ids: tuple[Any, ...], body: Any, exchange: Exchange
    ) -> Record:
        written = body if isinstance(body, dict) else {}
        location = exchange.headers.get("location", "").partition("?")[0].rstrip("/")
        candidates = (
            ids[-1] if ids != parent.ids else None,
            identifier(resource, exchange.body),
            unquote(location.rpartition("/")[2]) or None,
            exchange.body if type(exchange.body) is int else None,
            identifier(resource, written),
        )
        found = next((value for value in candidates if value is not None), None)
        if found is None and resource.listing and resource.members:
            entries = self.listing(resource, parent).entries
            found = identifier(resource, next((e for e in entries if _resembles(written, e)), None))
        return Record(resource, parent, found, written, exchange)

    def _named(self, field: str) -> Resource | None:
        top = (resource for resource in self.resources.values() if "{}" not in resource.shape)
        return next((resource for resource in top if resource.is_named_by(field)), None)


def identifier(resource: Resource, body: Any, depth: int = 0) -> Any:
    """The value in `body`, or in its envelope, that goes into the resource's path."""
    if not isinstance(body, dict) or depth > 1:
        return None
    wanted = bare(resource.id_parameter["name"])
    scalars = {bare(name): value for name, value in body.items() if type(value) in (str, int)}
    own = [bare(name) for name in body if resource.is_named_by(name)]
    names = (wanted, *(n for n in scalars if n and wanted.endswith(n)), "id", *own, "uuid")
    found = next((scalars[name] for name in names if name in scalars), None)
    inner = [value for value in body.values() if isinstance(value, dict)]
    if found is None and len(inner) == 1:
        return identifier(resource, inner[0], depth + 1)
    return found if len(str(found)) <= 1000 else None


def can_be_listed(record: Record, listing: Listing) -> bool:
    """Whether entries show enough to tell this record from others."""
    shown = dict.fromkeys(listing.schema.get("properties", {}), "")
    shown |= {name: "" for entry in listing.entries[:20] for name in entry}
    by_id = record.id is not None and (not shown or identifier(record.resource, shown) is not None)
    return by_id or any(name in shown for name in _telling(record.written))


def _telling(written: Json) -> list[str]:
    return [name for name, value in written.items() if "sample" in str(value).lower()]


def _resembles(written: Json, entry: Json) -> bool:
    return any(same(written[name], entry[name]) for name in _telling(written) if name in entry)


def _unwrapped(api: Api, body: Json, schema: Json, written: Json) -> tuple[Json, Json]:
    """Takes a record out of an envelope such as `{"data": {...}}`."""
    for name, value in body.items():
        if isinstance(value, dict) and written.keys() & value and not written.keys() & body:
            return value, properties(api, schema).get(name, {})
    return body, schema
