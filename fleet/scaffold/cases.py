"""The data of the generated tests: what they send, and what they expect to get back."""

from dataclasses import dataclass, replace
from typing import Any

from fleet.domain.document import Json
from fleet.scaffold.listing import Listing
from fleet.scaffold.refusal import CannotBuild, concerning
from fleet.scaffold.resources import Resource
from fleet.scaffold.samples import MAX_LENGTH, sample
from fleet.scaffold.shapes import Field, Shape

_PAST_BOUNDS = {"minimum": -1, "maximum": 1, "exclusiveMinimum": 0, "exclusiveMaximum": 0}


@dataclass(frozen=True)
class Cases:
    """Each is by action. `kept` is the part of `sent` that is stored exactly as it was sent."""

    sent: dict[str, Json]
    kept: dict[str, Json]
    shown: dict[str, Json]
    invalid: dict[str, list[tuple[str, str]]]
    query: Json
    queries: list[tuple[Json, int]]


def plan_cases(resource: Resource) -> Cases:
    record = resource.record
    sent, kept, invalid = {}, {}, {}
    for action, shape in record.inputs.items():
        with concerning(resource.routes[action].operation.name):
            sent[action] = sample(shape, record.noun, 1 if action == "create" else 2)
        kept[action] = {
            member.name: sent[action][member.name]
            for member in shape.fields
            if member.name in sent[action]
            and record.is_written(member.name, action)
            and _is_intact(member, record.shape)
        }
        invalid[action] = [(f.name, value) for f in shape.fields for value in _invalid(f)]
    shown = {
        action: {name: value for name, value in kept["create"].items() if route.shown.get(name)}
        for action, route in resource.routes.items()
    }
    listing = resource.listing or Listing(None, None)
    query = {p.name: _first_page(listing, role) for role, p in listing.paging.items() if p.required}
    for parameter in listing.filters:
        if parameter.default is not None and parameter.target:
            value = kept["create"].get(parameter.target.name, parameter.target.default)
            if not parameter.shape.accepts(value):
                name = resource.routes["list"].operation.name
                raise CannotBuild(f"{name}: its filter `{parameter.name}` hides new records")
            query[parameter.name] = value
    queries = _filters(listing, kept["create"])
    for role, parameter in listing.paging.items():
        value = listing.first_page + 1 if role == "page" else 1
        if parameter.shape.accepts(value):
            queries.append(({parameter.name: value}, int(role == "limit")))
    return Cases(sent, kept, shown, invalid, query, [(query | one, n) for one, n in queries])


def _is_intact(member: Field, record: Shape) -> bool:
    """False where the stored form of a nested object has other fields than the sent one."""

    def outline(shape: Shape) -> object:
        return shape.item and outline(shape.item), {f.name: outline(f.shape) for f in shape.fields}

    return outline((record.get(member.name) or member).shape) == outline(member.shape)


def _invalid(member: Field) -> list[str]:
    """Expressions for values that the field must refuse."""
    shape, rules = member.shape, member.shape.rules
    values: list[Any] = ["text" if shape.kind != "string" else 1]
    if rules.keys() & {"enum", "format", "pattern"} and shape.kind == "string":
        values.append("? !")
    values += [rules[rule] + step for rule, step in _PAST_BOUNDS.items() if rule in rules]
    refused = [repr(value) for value in values if not shape.accepts(value)]
    if 1 < rules.get("minLength", 0) < MAX_LENGTH:
        refused.append(f"'x' * {rules['minLength'] - 1}")
    if rules.get("maxLength", MAX_LENGTH) < MAX_LENGTH:
        refused.append(f"'x' * {rules['maxLength'] + 1}")
    if shape.item and rules.get("maxItems", 1000) < 1000:
        refused.append(f"[{sample(shape.item, member.name)!r}] * {rules['maxItems'] + 1}")
    return [*refused, "'   '"] if member.non_blank else refused


def _first_page(listing: Listing, role: str) -> int | None:
    return listing.first_page if role == "page" else 0 if role == "offset" else listing.page_size


def _filters(listing: Listing, stored: Json) -> list[tuple[Json, int]]:
    """Queries, each with the number of records that it finds once `stored` was created."""
    cases = []
    for parameter in listing.filters:
        if parameter.target is None or parameter.target.name not in stored:
            continue
        value, one = stored[parameter.target.name], parameter.shape.item or parameter.shape
        held = value if isinstance(value, list) else [value]
        for wanted in (held[0], sample(replace(one, nullable=False), parameter.name, 2)):
            if parameter.shape.accepts([wanted] if parameter.shape.item else wanted) and not (
                parameter.shape.item and set(str(wanted)) & set(" ,|")
            ):
                cases.append(({parameter.name: wanted}, int(wanted in held)))
    return cases
