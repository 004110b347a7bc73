"""Names the parts of a collection's code, and settles what each of its routes does."""

import re
from dataclasses import dataclass, field, replace

from fleet.domain.openapi import Operation
from fleet.scaffold.bodies import listed, success_response, success_status
from fleet.scaffold.listing import Listing, describe_listing
from fleet.scaffold.models import Models
from fleet.scaffold.names import RESERVED, Names, pascal, plain, snake
from fleet.scaffold.record import Record
from fleet.scaffold.refusal import CannotBuild, concerning
from fleet.scaffold.replies import all_is_well
from fleet.scaffold.shapes import ABSENT, Field, Reader, Shape

ACTIONS = ("list", "create", "get", "replace", "update", "delete")


@dataclass
class Route:
    """`path` has the function's arguments for ids. `result` is None where no body is sent."""

    action: str
    function: str
    operation: Operation
    path: str
    ids: list[str]
    status: int
    body: str | None = None
    values: str = ""
    returns: str = "None"
    result: str | None = None
    shown: Shape = field(default_factory=Shape)
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def body_is_optional(self) -> bool:
        return not (self.operation.request_body or {}).get("required")


@dataclass
class Resource:
    """Identifiers: `id` for a record's id, `fixture` for a test's new record, and so on."""

    record: Record
    ancestors: tuple["Resource", ...]
    module: str
    singular: str
    id: str
    fixture: str
    table: str
    model: str
    routes: dict[str, Route] = field(default_factory=dict)
    listing: Listing | None = None

    @property
    def parent_ids(self) -> list[str]:
        return [ancestor.id for ancestor in self.ancestors]


class Planner:
    """Turns records into resources, keeping every name unique across the service."""

    def __init__(self, reader: Reader, version: str) -> None:
        self._reader, self._version, self._names = reader, version, Names()
        self.models = Models(self._names)
        self.resources: list[Resource] = []

    def add(self, record: Record) -> None:
        ancestors = tuple(
            next(resource for resource in self.resources if resource.record is ancestor)
            for ancestor in record.ancestors
        )
        is_repeated = any(other.record.plural == record.plural for other in self.resources)
        prefix = f"{ancestors[-1].singular}_" if ancestors and is_repeated else ""
        module = self._names.claim(prefix + snake(record.plural, "records"))
        singular = prefix + snake(record.noun, "record")
        name = pascal(record.shape.name or singular)
        resource = Resource(
            record,
            ancestors,
            module,
            singular,
            id=self._names.claim(f"{singular}_id"),
            fixture=self._names.claim(f"new_{singular}"),
            table=self._names.claim(module.upper() + ("_TABLE" if len(module) < 2 else "")),
            model=self.models.declare(record.shape, name, "Stored"),
        )
        self.resources.append(resource)
        for action in filter(record.collection.operations.__contains__, ACTIONS):
            operation = record.collection.operations[action]
            with concerning(operation.name):
                resource.routes[action] = self._route(resource, action, operation)

    def _route(self, resource: Resource, action: str, operation: Operation) -> Route:
        ids = resource.parent_ids + ([] if action in ("list", "create") else [resource.id])
        remaining = iter(ids)
        noun = resource.module if action == "list" else resource.singular
        route = Route(
            action,
            self._names.claim(f"{action}_{noun}".rstrip("_")),
            operation,
            re.sub(r"\{[^{}/]*\}", lambda _: f"{{{next(remaining)}}}", operation.path),
            ids,
            success_status(operation),
        )
        if action == "replace" and "201" in operation.responses and route.status != 201:
            raise CannotBuild("it also creates records, which only POST can do here")
        if given := resource.record.inputs.get(action):
            model = resource.model.rstrip("_")
            names = {"create": f"New{model}", "replace": f"{model}Replacement"}
            route.body = self.models.declare(given, names.get(action, f"{model}Changes"), "Body")
            route.values = _values(resource, action, given)
        if output := resource.record.outputs[action]:
            self._answer(resource, route, output)
        elif operation.method == "GET":
            raise CannotBuild("it answers without a body")
        route.headers = _headers(self._reader, resource, route)
        return route

    def _answer(self, resource: Resource, route: Route, output: Shape) -> None:
        record = resource.record
        shown = listed(output)[0] if route.action == "list" else output
        stored = [member for member in shown.fields if record.shape.get(member.name)]
        is_record = all(member in stored for member in shown.fields if member.required)
        if route.action == "delete" and not (stored and is_record):
            route.returns, route.result = "Any", all_is_well(output, self._version)
            return
        model, route.result, route.shown = resource.model, "record", record.shape
        if stored and len(stored) < len(record.shape.fields):
            route.shown = replace(shown, fields=tuple(stored), rules={}).loosened()
            model = self.models.declare(route.shown, pascal(shown.name or f"{model} summary"))
            route.result = f"{model}.of(record)"
        if not all(_can_show(member, record.shape.get(member.name)) for member in stored):
            raise CannotBuild("its record differs in type from that of another operation")
        route.returns = model
        if route.action == "list":
            names = Names(RESERVED | {*route.ids})
            resource.listing = describe_listing(self._reader, record, self.models, names)
            records = (
                "shown" if model == resource.model else f"[{route.result} for record in shown]"
            )
            route.result = resource.listing.envelope(output, records)
            if not resource.listing.window:
                route.result = re.sub(r"(?<![\w'])shown(?![\w'])", "found", route.result)
            route.returns = "dict[str, Any]" if resource.listing.holder else f"list[{model}]"


def _can_show(member: Field, stored: Field | None) -> bool:
    return stored is not None and member.shape.holds(stored.shape)


def _values(resource: Resource, action: str, given: Shape) -> str:
    """The expression for the fields of a record after a write."""
    record = resource.record
    sent = "body.model_dump()"
    kept: list[str] = []
    dropped: list[str] = []
    cleared: list[str] = []
    for member in given.fields:
        stored = record.shape.get(member.name)
        if stored is None or not record.is_written(member.name, action):
            continue
        is_needed = stored.required and stored.default is ABSENT
        if member.shape.nullable and not stored.shape.nullable:
            is_kept = is_needed or (action == "update" and stored.required)
            (kept if is_kept else dropped).append(repr(member.name))
        if action == "replace" and not member.required and not is_needed:
            cleared.append(repr(record.attribute(member.name)))
    if kept:
        sent = f"without_null({sent}, {', '.join(kept)})"
    if action != "create":
        excluded = f"exclude={{{', '.join(cleared)}}}" if cleared else ""
        sent = f"record.model_dump({excluded}) | {sent}"
    if dropped:
        sent = f"without_null({sent}, {', '.join(dropped)})"
    own = ", ".join(f"{name!r}: {value}" for name, value in _own(resource, action, given).items())
    return f"{sent} | {{{own}}}" if own else sent


def _own(resource: Resource, action: str, given: Shape) -> dict[str, str]:
    """The fields that the service sets, whatever the client sent."""
    record, key = resource.record, resource.record.key
    if action != "create":
        fixed = [*([key.name] if key else []), *record.links]
        kept = {name: f"record.{record.attribute(name)}" for name in fixed if given.get(name)}
        return kept | record.updated
    own = {key.name: record.new_key.format(table=resource.table)} if key and record.new_key else {}
    for name, linked in record.links.items():
        owner = next(ancestor for ancestor in resource.ancestors if ancestor.record is linked)
        member, ids = record.shape.get(name), ", ".join([*owner.parent_ids, owner.id])
        own[name] = owner.id
        if member and member.shape.kind == "integer" and linked.key:
            own[name] = f"{owner.table}.get(db, {ids}).{linked.attribute(linked.key.name)}"
    return own | record.created | record.updated


def _headers(reader: Reader, resource: Resource, route: Route) -> dict[str, str]:
    record, headers = resource.record, {}
    for name, header in success_response(route.operation).get("headers", {}).items():
        if plain(name) == "location" and route.action == "create" and record.key:
            key = f"quote(str(record.{record.attribute(record.key.name)}), safe='')"
            headers["Location"] = f"str(request.url.replace(query='')).rstrip('/') + '/' + {key}"
        elif plain(name) == "xtotalcount" and route.action == "list":
            headers["X-Total-Count"] = "str(len(found))"
        elif reader.api.resolve(header).get("required"):
            raise CannotBuild(f"the meaning of its response header `{name}` is not known")
    return headers
