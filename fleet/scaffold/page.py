"""Describes the web page: a form for each resource, and what its script must know of the API."""

from dataclasses import dataclass

from fleet.domain.document import Json
from fleet.scaffold.bodies import listed
from fleet.scaffold.names import label, plain
from fleet.scaffold.resources import Resource, Route
from fleet.scaffold.shapes import ABSENT, Field, Shape

_LONG_TEXTS = ("description", "notes", "body", "content", "comment", "bio")
_HINTS = {"lines": "One on each line", "json": "As JSON"}


@dataclass(frozen=True)
class Control:
    """`widget` is how the value is typed, and `modes` says in which form: create, edit or both."""

    name: str
    label: str
    widget: str
    hint: str
    modes: list[str]
    member: Field

    @property
    def choices(self) -> list[object]:
        return list(self.member.shape.rules.get("enum", []))

    @property
    def default(self) -> object:
        return None if self.member.default is ABSENT else self.member.default


def controls(resource: Resource) -> list[Control]:
    found: dict[str, Control] = {}
    for mode, route in _forms(resource).items():
        for member in resource.record.inputs[route.action].fields:
            is_unstored = resource.record.shape.get(member.name) is None
            if is_unstored or resource.record.is_written(member.name, route.action):
                widget = _widget(member)
                hint = [" ".join(member.description.split()), _HINTS.get(widget, "")]
                control = Control(
                    member.name,
                    label(member.name),
                    widget,
                    " · ".join(filter(None, hint)),
                    [],
                    member,
                )
                found.setdefault(member.name, control).modes.append(mode)
    return list(found.values())


def view(resource: Resource) -> Json:
    """What app.js reads about one resource."""
    record, routes = resource.record, resource.routes
    heading = _heading(resource)
    hidden = {heading, *record.links, *([record.key.name] if record.key else [])}
    return {
        "name": resource.module,
        "noun": record.noun,
        "plural": label(record.plural),
        "parent": resource.ancestors[-1].module if resource.ancestors else None,
        "key": record.key.name if record.key else None,
        "heading": heading,
        "details": [[f.name, label(f.name)] for f in record.shape.fields if f.name not in hidden],
        "moments": _moments(resource),
        "list": _list(resource) if "list" in routes else None,
        "get": _call(routes["get"]) if "get" in routes else None,
        "delete": _call(routes["delete"]) if "delete" in routes else None,
    } | {mode: _form(resource, route) for mode, route in _forms(resource).items()}


def _moments(resource: Resource) -> list[str]:
    """The fields that hold a date and time. The stored shape has no formats, so it cannot say."""
    record = resource.record
    shown = (
        listed(shape)[0] if action == "list" else shape
        for action, shape in record.outputs.items()
        if shape and action != "delete"
    )
    fields = (member for shape in (*shown, *record.inputs.values()) for member in shape.fields)
    formats = ((f.name, (f.shape.item or f.shape).rules.get("format")) for f in fields)
    stated = {name for name, form in formats if form == "date-time"}
    stamped = {name for name, code in (record.created | record.updated).items() if code == "now()"}
    return sorted(stated | stamped)


def _forms(resource: Resource) -> dict[str, Route]:
    routes = resource.routes
    edit = routes.get("replace") or routes.get("update")
    return {"create": routes["create"]} | ({"edit": edit} if edit else {})


def _call(route: Route) -> Json:
    return {"method": route.operation.method, "path": route.path}


def _form(resource: Resource, route: Route) -> Json:
    record, given = resource.record, resource.record.inputs[route.action]
    links = {
        name: [record.ancestors.index(owner), member.shape.kind]
        for name, owner in record.links.items()
        if (member := given.get(name))
    }
    return _call(route) | {
        "fields": [member.name for member in given.fields],
        "required": [member.name for member in given.fields if member.required],
        "nullable": [member.name for member in given.fields if member.shape.nullable],
        "links": links,
    }


def _list(resource: Resource) -> Json:
    route, listing = resource.routes["list"], resource.listing
    call = _call(route) | {"partial": route.shown != resource.record.shape}
    if listing is None:
        return call
    call |= {role: parameter.name for role, parameter in listing.paging.items()}
    first = listing.first_page if "page" in listing.paging else 0
    return call | {"holder": listing.holder, "size": listing.page_size, "first": first}


def _heading(resource: Resource) -> str:
    record = resource.record
    shown = resource.routes["list"].shown if "list" in resource.routes else record.shape

    def rank(member: Field) -> tuple[bool, ...]:
        name, given = plain(member.name), record.inputs["create"].get(member.name)
        return (
            name not in ("title", "name"),
            member.shape.kind != "string" or not record.is_written(member.name, "create"),
            not name.endswith(("title", "name")),
            given is None or bool(given.shape.rules.keys() & {"enum", "format"}),
            not member.required,
            member.name != (record.key and record.key.name),
        )

    return min(shown.fields or record.shape.fields, key=rank).name


def _widget(member: Field) -> str:
    shape = member.shape
    if "enum" in shape.rules:
        return "select"
    if shape.kind == "string":
        if shape.rules.get("format") == "password" or "password" in plain(member.name):
            return "password"
        if shape.rules.get("format") in ("date", "date-time"):
            return "date" if shape.rules["format"] == "date" else "datetime-local"
        return "textarea" if plain(member.name) in _LONG_TEXTS else "text"
    if shape.kind == "array":
        return "lines" if (shape.item or Shape()).kind == "string" else "json"
    return {"boolean": "checkbox", "integer": "number", "number": "number"}.get(shape.kind, "json")
