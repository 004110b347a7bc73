"""The part of JSON Schema that the scaffold can express as pydantic models."""

from dataclasses import dataclass, field, replace
from typing import Any

import jsonschema_rs

from fleet.domain.document import Json
from fleet.domain.openapi import Api
from fleet.scaffold.refusal import CannotBuild, concerning

MAX_DEPTH = 12
MAX_SCHEMAS = 50_000
ABSENT: Any = object()
SCALARS = ("string", "integer", "number", "boolean")

_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_RULES = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "integer": (*_BOUNDS, "format"),
    "number": _BOUNDS,
    "array": ("minItems", "maxItems", "uniqueItems"),
    "object": ("minProperties", "maxProperties"),
}
_UNSUPPORTED = (
    *("oneOf", "anyOf", "not", "if", "prefixItems", "contains", "patternProperties"),
    *("propertyNames", "dependentRequired", "dependentSchemas", "dependencies", "$dynamicRef"),
)
_KINDS = {str: "string", int: "integer", float: "number", bool: "boolean"}


@dataclass(frozen=True)
class Field:
    name: str
    shape: "Shape"
    required: bool = False
    default: Any = ABSENT
    read_only: bool = False
    write_only: bool = False
    non_blank: bool = False
    description: str = field(default="", compare=False)


@dataclass(frozen=True)
class Shape:
    """`item` is the shape of an array's items, or of the values of an object without `fields`."""

    kind: str = "any"
    nullable: bool = False
    rules: Json = field(default_factory=dict)
    item: "Shape | None" = None
    fields: tuple[Field, ...] = ()
    closed: bool = False
    name: str = field(default="", compare=False)
    examples: tuple[Any, ...] = field(default=(), compare=False)

    def get(self, name: str) -> Field | None:
        return next((member for member in self.fields if member.name == name), None)

    def accepts(self, value: Any) -> bool:
        validator = jsonschema_rs.Draft202012Validator(self._schema(), validate_formats=True)
        try:
            return validator.is_valid(value)
        except ValueError:
            return False

    def loosened(self) -> "Shape":
        """The types alone. Stored data has these, so a tighter limit never makes it unreadable."""
        return replace(
            self,
            rules={key: value for key, value in self.rules.items() if key == "enum"},
            item=self.item and self.item.loosened(),
            fields=tuple(Field(f.name, f.shape.loosened(), f.required) for f in self.fields),
            closed=False,
        )

    def holds(self, given: "Shape") -> bool:
        """Whether every `given` value but null has this shape's types."""
        if self.kind == "any":
            return True
        if given.kind != self.kind and (given.kind, self.kind) != ("integer", "number"):
            return False
        if "enum" in self.rules and not all(
            value in self.rules["enum"] for value in given.rules.get("enum", [ABSENT])
        ):
            return False
        pairs = [(self.item, given.item or Shape())] if self.item else []
        for member in self.fields:
            source = given.get(member.name)
            if member.required and not (source and is_always_set(source)):
                return False
            pairs += [(member.shape, source.shape)] if source else []
        if self.fields and given.item:
            return False
        return all(a.holds(b) and (a.nullable or not b.nullable) for a, b in pairs)

    def _schema(self) -> Json:
        schema = dict(self.rules)
        if self.kind != "any":
            schema["type"] = self.kind
        if self.item:
            key = "items" if self.kind == "array" else "additionalProperties"
            schema[key] = self.item._schema()
        if self.fields:
            schema["properties"] = {member.name: member.shape._schema() for member in self.fields}
            schema["required"] = [member.name for member in self.fields if member.required]
        if self.closed:
            schema["additionalProperties"] = False
        return {"anyOf": [schema, {"type": "null"}]} if self.nullable else schema


def is_always_set(member: Field) -> bool:
    return member.required or member.default is not ABSENT


class Reader:
    """Reads a document's schemas. Requests lose `readOnly` fields, responses `writeOnly` ones."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self._count = 0

    def request(self, schema: Any) -> Shape:
        return self._shape(schema, "readOnly", 0)

    def response(self, schema: Any) -> Shape:
        return self._shape(schema, "writeOnly", 0)

    def flatten(self, node: Any) -> Json:
        """One schema, with a choice between null and one other schema folded into `nullable`."""
        schema = self.api.flatten(node)
        for key in ("anyOf", "oneOf"):
            options = [self.api.flatten(option) for option in schema.get(key, [])]
            others = [option for option in options if option.get("type") not in ("null", ["null"])]
            if len(others) == 1:
                nullable = {"nullable": True} if len(options) > 1 else {}
                schema = others[0] | {k: v for k, v in schema.items() if k != key} | nullable
        return schema

    def _shape(self, node: Any, hidden: str, depth: int) -> Shape:
        self._count += 1
        if depth > MAX_DEPTH:
            raise CannotBuild(f"its schema is recursive, or nests deeper than {MAX_DEPTH} levels")
        if self._count > MAX_SCHEMAS:
            raise CannotBuild(f"the document expands to more than {MAX_SCHEMAS} schemas")
        schema = self.flatten(node)
        if unsupported := [key for key in _UNSUPPORTED if key in schema]:
            raise CannotBuild(f"its schema uses `{unsupported[0]}`")
        kind, nullable = _kind(schema)
        examples = schema.get("examples")
        shape = Shape(
            kind,
            nullable,
            _rules(schema, kind),
            name=_component(node),
            examples=(schema.get("example"), *(examples if isinstance(examples, list) else ())),
        )
        if kind == "array":
            return replace(shape, item=self._shape(schema.get("items", {}), hidden, depth + 1))
        return self._object(shape, schema, hidden, depth + 1) if kind == "object" else shape

    def _object(self, shape: Shape, schema: Json, hidden: str, depth: int) -> Shape:
        required = schema.get("required", [])
        properties = dict(schema.get("properties", {}))
        properties |= {name: {} for name in required if name not in properties}
        others = schema.get("additionalProperties", schema.get("unevaluatedProperties", True))
        if not properties and others is not False:
            return replace(shape, item=self._shape(others, hidden, depth))
        if others and isinstance(others, dict):
            raise CannotBuild("its schema has both `properties` and typed `additionalProperties`")
        fields = []
        for name, node in properties.items():
            flat = self.flatten(node)
            if flat.get(hidden):
                continue
            if depth > 1:
                member = self._shape(node, hidden, depth)
            else:
                with concerning(f"field `{name}`"):
                    member = self._shape(node, hidden, depth)
            has_default = "default" in flat and member.accepts(flat["default"])
            fields.append(
                Field(
                    name,
                    member,
                    required=name in required,
                    default=flat["default"] if has_default else ABSENT,
                    read_only=bool(flat.get("readOnly")),
                    write_only=bool(flat.get("writeOnly")),
                    description=str(flat.get("description", "")),
                )
            )
        return replace(shape, fields=tuple(fields), closed=others is False)


def _component(node: Any) -> str:
    return str(node.get("$ref", "")).rpartition("/")[2] if isinstance(node, dict) else ""


def _choices(schema: Json) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _kind(schema: Json) -> tuple[str, bool]:
    stated, choices = schema.get("type", []), _choices(schema)
    kinds = {stated} if isinstance(stated, str) else set(stated)
    if not kinds and choices:
        kinds = {"null" if one is None else _KINDS.get(type(one), "any") for one in choices}
    nullable = bool(schema.get("nullable")) or ("null" in kinds and None in (choices or [None]))
    kinds -= {"null", "integer"} if "number" in kinds else {"null"}
    if len(kinds) > 1 or (stated and not kinds):
        raise CannotBuild("its schema does not have exactly one type")
    if kinds:
        return kinds.pop(), nullable
    if "properties" in schema or "additionalProperties" in schema:
        return "object", nullable
    return ("array", nullable) if "items" in schema else ("any", True)


def _rules(schema: Json, kind: str) -> Json:
    rules = {key: schema[key] for key in _RULES.get(kind, ()) if key in schema}
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(rules.get(exclusive), bool) and rules.pop(exclusive) and bound in rules:
            rules[exclusive] = rules.pop(bound)
    if rules.get("uniqueItems") is False:
        del rules["uniqueItems"]
    try:
        validator = jsonschema_rs.Draft202012Validator(rules, validate_formats=True)
        if (choices := _choices(schema)) is None:
            return rules
        allowed = [one for one in choices if one is not None and validator.is_valid(one)]
    except ValueError as error:
        raise CannotBuild(f"its schema is unusable: {str(error).splitlines()[0]}") from None
    if not allowed or not all(map(Shape(kind).accepts, allowed)):
        raise CannotBuild("its `enum` does not fit its type")
    return {"enum": allowed}
