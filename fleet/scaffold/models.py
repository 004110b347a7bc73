"""Writes shapes as pydantic models and type annotations."""

from dataclasses import dataclass, replace
from typing import Any

from fleet.scaffold.names import Names, attributes, pascal, singular
from fleet.scaffold.shapes import ABSENT, Field, Shape

_TYPES = {"string": "str", "integer": "int", "number": "Number", "boolean": "bool", "any": "Any"}
_SIZED = {"int32": "Int32", "int64": "Int64"}
_LIMITS = {
    "minLength": "min_length",
    "maxLength": "max_length",
    "minItems": "min_length",
    "maxItems": "max_length",
    "minimum": "ge",
    "maximum": "le",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
}


@dataclass(frozen=True)
class Model:
    name: str
    base: str
    shape: Shape
    lines: list[str]


class Models:
    """The classes of app/models.py, each after those that it uses."""

    def __init__(self, names: Names) -> None:
        self.classes: list[Model] = []
        self._names = names

    def declare(self, shape: Shape, name: str, base: str = "Model") -> str:
        shape = replace(shape, nullable=False)
        for model in self.classes:
            if (model.base, model.shape) == (base, shape):
                return model.name
        name = self._names.claim(name)
        named = attributes(member.name for member in shape.fields)
        lines = ['model_config = ConfigDict(extra="forbid")\n'] if shape.closed else []
        if shape.rules:
            check = f"checker({_arguments(shape.rules)})"
            lines.append(f'_size = model_validator(mode="before")({check})\n')
        lines += [self._line(member, named[member.name]) for member in shape.fields]
        self.classes.append(Model(name, base, shape, lines))
        return name

    def annotation(self, shape: Shape, name: str, *marks: str) -> str:
        rules = dict(shape.rules)
        if shape.kind == "string" and "enum" in rules:
            base = f"Literal[{', '.join(map(repr, rules.pop('enum')))}]"
        elif shape.item:
            item = self.annotation(shape.item, singular(name))
            base = f"list[{item}]" if shape.kind == "array" else f"dict[str, {item}]"
        elif shape.kind == "object":
            base, rules = self.declare(shape, pascal(shape.name or name)), {}
        elif shape.kind == "integer":
            base = _SIZED.get(rules.pop("format", ""), "int")
        else:
            base = _TYPES[shape.kind]
        limits = {
            keyword: rules.pop(rule)
            for rule, keyword in _LIMITS.items()
            if rule in rules and (shape.kind == "number" or isinstance(rules[rule], int))
        }
        checks = [f"Field({_arguments(limits)})"] if limits else []
        checks += [f"conforms({_arguments(rules)})"] if rules else []
        if checks or marks:
            base = f"Annotated[{', '.join([base, *checks, *marks])}]"
        return f"{base} | None" if shape.nullable and shape.kind != "any" else base

    def _line(self, member: Field, attribute: str) -> str:
        marks = ["NonBlank"] if member.non_blank else []
        implied = [("minLength", 1)] if member.non_blank else []
        rules = dict(rule for rule in member.shape.rules.items() if rule not in implied)
        annotation = self.annotation(replace(member.shape, rules=rules), member.name, *marks)
        arguments = []
        if member.default is not ABSENT:
            arguments.append(repr(member.default))
        elif not member.required:
            annotation += " | MISSING"
            arguments.append("MISSING")
        if isinstance(member.default, list | dict):
            arguments.append("validate_default=True")
        if attribute != member.name:
            arguments.append(f"alias={member.name!r}")
        if attribute != member.name or isinstance(member.default, list | dict):
            return f"{attribute}: {annotation} = Field({', '.join(arguments)})"
        return f"{attribute}: {annotation}" + "".join(f" = {value}" for value in arguments)


def _arguments(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())
