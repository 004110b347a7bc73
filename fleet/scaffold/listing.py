"""Understands a list operation: its filters, its paging and its envelope."""

from dataclasses import dataclass, field, replace
from typing import Any

from fleet.domain.document import Json
from fleet.scaffold.bodies import listed
from fleet.scaffold.models import Models
from fleet.scaffold.names import Names, plain, singular, snake
from fleet.scaffold.record import Record
from fleet.scaffold.refusal import CannotBuild
from fleet.scaffold.replies import fill
from fleet.scaffold.shapes import SCALARS, Field, Reader, Shape

PAGE_SIZE = 20

_PAGING = {
    **dict.fromkeys(("limit", "top", "take", "pagesize", "perpage", "maxresults"), "limit"),
    **dict.fromkeys(("size", "count", "max"), "limit"),
    **dict.fromkeys(("offset", "skip", "start"), "offset"),
    **dict.fromkeys(("page", "pagenumber"), "page"),
}
_TOTALS = ("total", "totalcount", "totalitems", "totalelements", "totalresults", "count")


@dataclass(frozen=True)
class Parameter:
    """`declaration` is the route function's argument. A filter has a `condition` on `record`."""

    name: str
    variable: str
    shape: Shape
    default: Any
    required: bool
    declaration: str
    target: Field | None = None
    condition: str = ""


@dataclass
class Listing:
    """`most` is the response's `maxItems`, and `holder` the envelope's field for the records."""

    most: int | None
    holder: str | None
    filters: list[Parameter] = field(default_factory=list)
    paging: dict[str, Parameter] = field(default_factory=dict)

    @property
    def parameters(self) -> list[Parameter]:
        every = [*self.filters, *self.paging.values()]
        return sorted(every, key=lambda parameter: not parameter.required)

    @property
    def first_page(self) -> int:
        page = self.paging["page"]
        return 0 if 0 in (page.default, page.shape.rules.get("minimum")) else 1

    @property
    def window(self) -> str:
        """The arguments that cut one page out of what was found."""
        values = {role: parameter.variable for role, parameter in self.paging.items()}
        if "page" in values:
            size = values.setdefault("limit", str(PAGE_SIZE))
            values["offset"] = f"({values.pop('page')} - {self.first_page}) * {size}"
        if self.most is not None:
            values["most"] = str(self.most)
        return ", ".join(f"{role}={value}" for role, value in values.items())

    @property
    def page_size(self) -> int | None:
        """The page that a client asks for when it wants every record."""
        limit = self.paging.get("limit")
        if limit is None:
            return PAGE_SIZE if "page" in self.paging else self.most
        rules = limit.shape.rules
        wanted = self.most or (100 if len(self.paging) > 1 else 10_000)
        options = [wanted, rules.get("maximum"), *rules.get("enum", []), limit.default, 1]
        return next((int(size) for size in options if size and limit.shape.accepts(size)), None)

    def envelope(self, shape: Shape, records: str) -> str:
        """The expression for the response, around the expression for its records."""

        def meaning(member: Field) -> str | None:
            name, kind = plain(member.name), member.shape.kind
            if member.name == self.holder and kind == "array":
                return records
            if kind == "boolean" and name in ("hasmore", "hasnext"):
                return "bool(shown) and shown[-1] is not found[-1]"
            if kind not in ("integer", "number"):
                return None
            if name in _TOTALS:
                is_page_count = name == "count" and any(
                    plain(other.name) in _TOTALS[:-1] for other in shape.fields
                )
                return "len(shown)" if is_page_count else "len(found)"
            if name in ("pages", "totalpages") and (limit := self.paging.get("limit")):
                return f"-(-len(found) // max({limit.variable} or len(found), 1))"
            return self._echo(_PAGING.get(name, ""), member)

        return str(fill(Field("", shape, required=True), meaning)) if self.holder else records

    def _echo(self, role: str, member: Field) -> str | None:
        parameter = self.paging.get(role)
        if parameter is None:
            return {"limit": "len(shown)", "offset": "0", "page": "1"}.get(role)
        value = parameter.variable
        if parameter.default is None and not parameter.required:
            value = f"len(shown) if {value} is None else {value}"
        return value if parameter.shape.kind in ("integer", member.shape.kind) else f"int({value})"


def describe_listing(reader: Reader, record: Record, models: Models, names: Names) -> Listing:
    output = record.outputs["list"] or Shape()
    holder = listed(output)[1]
    array = holder.shape if holder else output
    if array.rules.get("minItems"):
        raise CannotBuild("its list may never be empty")
    listing = Listing(array.rules.get("maxItems"), holder.name if holder else None)
    queries = [p for p in record.collection.operations["list"].parameters if p["in"] == "query"]
    is_paged = any(_PAGING.get(plain(query["name"])) == "page" for query in queries)
    for query in queries:
        name, shape = (
            query["name"],
            replace(reader.request(query.get("schema", {})), nullable=False),
        )
        default = reader.flatten(query.get("schema", {})).get("default")
        default = default if shape.accepts(default) else None
        target, role = _filtered(record, name, shape), _PAGING.get(plain(name))
        variable = names.claim(snake(name))
        if role and shape.kind in ("integer", "number") and (not target or role == plain(name)):
            if default is None:
                default = {"offset": 0, "page": 1}.get(role, PAGE_SIZE if is_paged else None)
            listing.paging[role] = _parameter(query, variable, shape, default, models)
        elif target and (query.get("required") or isinstance(default, list)):
            raise CannotBuild(
                f"its filter `{name}` always applies, so no page could show every record"
            )
        elif target:
            parameter = _parameter(query, variable, shape, default, models)
            condition = _condition(f"record.{record.attribute(target.name)}", target, parameter)
            listing.filters.append(replace(parameter, target=target, condition=condition))
        else:
            raise CannotBuild(f"the meaning of its query parameter `{name}` is not known")
    if len(listing.parameters) < len(queries) or {"page", "offset"} <= listing.paging.keys():
        raise CannotBuild("it has two ways of paging")
    return listing


def _filtered(record: Record, name: str, shape: Shape) -> Field | None:
    """The field that a parameter is named after, if the two can be compared."""
    wanted = _scalar(shape)
    exact = [member for member in record.shape.fields if plain(member.name) == plain(name)]
    related = [f for f in record.shape.fields if singular(plain(f.name)) == singular(plain(name))]
    for member in [*exact, *related]:
        kinds = {wanted, _scalar(member.shape)}
        if kinds <= {"integer", "number"} or (len(kinds) == 1 and wanted in SCALARS):
            return member
    return None


def _scalar(shape: Shape) -> str:
    return shape.item.kind if shape.kind == "array" and shape.item else shape.kind


def _condition(value: str, target: Field, parameter: Parameter) -> str:
    wanted, is_many = parameter.variable, parameter.shape.kind == "array"
    if target.shape.kind != "array":
        return f"{value} in {wanted}" if is_many else f"{value} == {wanted}"
    test = f"set({value}) & set({wanted})" if is_many else f"{wanted} in {value}"
    is_sure = target.required and not target.shape.nullable
    return test if is_sure else f"isinstance({value}, list) and {test}"


def _parameter(query: Json, variable: str, shape: Shape, default: Any, models: Models) -> Parameter:
    style, required = query.get("style", "form"), bool(query.get("required"))
    marks = {"string": [], "boolean": ["BooleanText"]}.get(_scalar(shape), ["NumberText"])
    if shape.item and not query.get("explode", style == "form"):
        separator = {"spaceDelimited": " ", "pipeDelimited": "|"}.get(style, ",")
        marks.append(f"separated_by({separator!r})")
    marks.append("Query()" if variable == query["name"] else f"Query(alias={query['name']!r})")
    annotation = models.annotation(shape, query["name"])
    if default is None and not required:
        annotation += " | None"
    declaration = f"{variable}: Annotated[{annotation}, {', '.join(marks)}]"
    if not required:
        declaration += f" = {default!r}"
    return Parameter(query["name"], variable, shape, default, required, declaration)
