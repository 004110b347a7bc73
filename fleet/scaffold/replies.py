"""Expressions for the bodies that are not records: errors, health, envelopes, acknowledgements."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

from fleet.domain.openapi import Operation, is_json
from fleet.scaffold.bodies import response_shape, success_response, success_status
from fleet.scaffold.names import plain
from fleet.scaffold.refusal import CannotBuild, concerning
from fleet.scaffold.samples import sample
from fleet.scaffold.shapes import ABSENT, Field, Reader, Shape

Meaning = Callable[[Field], str | None]
"""The expression for a field's value, or None if the field's meaning is not known."""

_MESSAGES = ("message", "msg", "detail", "error", "errors", "description", "errormessage", "reason")
_PLAIN_ERROR = ("{'detail': message}", "application/json")
_HINTS = {404: "found|missing", 409: "conflict|exist|duplicate"}


def fill(member: Field, meaning: Meaning) -> str | None:
    """An expression of the field's shape. Optional parts that mean nothing are left out."""
    if known := meaning(member):
        return known
    shape = member.shape
    if shape.kind == "object" and not shape.item:
        if not member.required and not any(map(meaning, shape.fields)):
            return None
        values = {part.name: fill(part, meaning) for part in shape.fields}
        return "{" + ", ".join(f"{name!r}: {v}" for name, v in values.items() if v) + "}"
    if not member.required:
        return None
    if member.default is not ABSENT:
        return repr(member.default)
    empty: list[object] = [None, *shape.rules.get("enum", []), [], {}]
    for value in empty:
        if shape.accepts(value):
            return repr(value)
    raise CannotBuild(f"the meaning of `{member.name}` in its response is not known")


def all_is_well(shape: Shape, version: str) -> str:
    """The body of a health check, or of a deletion's acknowledgement."""

    def meaning(member: Field) -> str | None:
        name, shape = plain(member.name), member.shape
        good = [
            v for v in shape.rules.get("enum", []) if re.match("ok|up|health|pass", str(v), re.I)
        ]
        if name == "version" and shape.accepts(version):
            return repr(version)
        if shape.rules.get("format") == "date-time":
            return "now()"
        if name in ("status", "state", "message", "result", "ok", "healthy", "success", "deleted"):
            return next((repr(v) for v in [*good, "ok", True] if shape.accepts(v)), None)
        return None

    if shape.kind == "any" or (shape.kind == "object" and shape.item):
        return "{'status': 'ok'}" if shape.accepts({"status": "ok"}) else "{}"
    return str(fill(Field("status", shape, required=True), meaning))


@dataclass(frozen=True)
class Health:
    path: str
    status: int = 200
    body: str | None = "{'status': 'ok'}"
    is_text: bool = False


def describe_health(reader: Reader, operation: Operation, version: str) -> Health:
    status, content = success_status(operation), success_response(operation).get("content", {})
    with concerning(operation.name):
        if [media_type.partition(";")[0] for media_type in content] == ["text/plain"]:
            text = reader.response(next(iter(content.values())).get("schema", {"type": "string"}))
            return Health(operation.path, status, all_is_well(text, version), is_text=True)
        shape = response_shape(reader, operation)
        return Health(operation.path, status, all_is_well(shape, version) if shape else None)


@dataclass(frozen=True)
class Errors:
    """A form is a body's expression and its media type. Routes go by their function's name."""

    invalid_status: int
    invalid_in: dict[str, int]
    usual_form: tuple[str, str]
    by_status: dict[int, tuple[str, str]]
    by_route: dict[tuple[str, str], list[tuple[str, int]]]

    def invalid(self, route: str) -> int:
        return self.invalid_in.get(route, self.invalid_status)


def describe_errors(reader: Reader, routes: dict[str, Operation]) -> Errors:
    stated = {
        name: [status for status in (422, 400) if str(status) in operation.responses]
        for name, operation in routes.items()
    }
    usual = Counter(status for one in stated.values() for status in one).most_common(1)
    invalid = usual[0][0] if usual else 400
    invalid_in = {name: one[0] for name, one in stated.items() if one and invalid not in one}
    forms = {}
    for name, operation in routes.items():
        for status in (invalid_in.get(name, invalid), 404, 409):
            with concerning(operation.name):
                if form := _error_form(reader, operation, status):
                    forms[name, status] = form
    usual_form = next(iter(Counter(forms.values()).most_common(1)), (_PLAIN_ERROR, 0))[0]
    by_status: dict[int, tuple[str, str]] = {}
    by_route = defaultdict(list)
    for (name, status), form in forms.items():
        if by_status.setdefault(status, form) != form:
            by_route[form].append((name, status))
    by_status = {status: form for status, form in by_status.items() if form != usual_form}
    return Errors(invalid, invalid_in, usual_form, by_status, dict(by_route))


def _error_form(reader: Reader, operation: Operation, status: int) -> tuple[str, str] | None:
    keys = [key for key in (str(status), "4XX", "4xx", "default") if key in operation.responses]
    content = operation.responses[keys[0]].get("content", {}) if keys else {}
    for media_type, media in content.items():
        if is_json(media_type):
            shape = reader.response(_without_choices(reader, media.get("schema", {})))
            body = _error_value(Field("error", shape, required=True), status)
            return str(body), media_type.replace("*/*", "application/json")
    if any(media_type.startswith("text/plain") for media_type in content):
        return "message", "text/plain"
    if content:
        raise CannotBuild(f"its {status} response is not JSON")
    return None


def _without_choices(reader: Reader, node: object, depth: int = 0) -> object:
    """The schema with the first option of each `anyOf`: an error needs only one valid form."""
    schema = reader.flatten(node)
    if depth > 6:
        return {}
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return _without_choices(reader, options[0], depth + 1)
    if "items" in schema:
        schema["items"] = _without_choices(reader, schema["items"], depth + 1)
    properties = schema.get("properties", {})
    for name in [name for name in properties if name in schema.get("required", []) or depth < 3]:
        properties[name] = _without_choices(reader, properties[name], depth + 1)
    return schema


def _error_value(root: Field, status: int) -> str | None:
    def meaning(member: Field) -> str | None:
        name, shape = plain(member.name), member.shape
        wanted = member.required or name in (*_MESSAGES, "code", "status", "title")
        if not wanted or (shape.kind == "object" and not shape.item):
            return None
        if choices := shape.rules.get("enum"):
            hint = f"{status}|{_HINTS.get(status, 'valid|bad')}"
            return repr(next((v for v in choices if re.search(hint, str(v), re.I)), choices[0]))
        if shape.kind in ("any", "object"):
            is_free = member is root and shape.accepts({"detail": "text"})
            return _PLAIN_ERROR[0] if is_free else None
        if shape.item and (name in _MESSAGES or shape.rules.get("minItems")):
            return f"[{fill(Field('message', shape.item, required=True), meaning)}]"
        if shape.kind == "string":
            return _error_text(name, shape, status)
        if shape.kind in ("integer", "number"):
            return "status" if shape.accepts(status) else repr(sample(shape, name))
        return "False" if shape.kind == "boolean" else None

    return fill(root, meaning)


def _error_text(name: str, shape: Shape, status: int) -> str:
    if shape.rules.get("format") == "date-time":
        return "now()"
    if not shape.rules.keys() - {"minLength", "maxLength"}:
        limit = f"[:{shape.rules['maxLength']}]" if "maxLength" in shape.rules else ""
        if name in _MESSAGES:
            return "message" + limit
        if name in ("path", "instance"):
            return "request.url.path" + limit
        if name == "title":
            return "HTTPStatus(status).phrase" + limit
    if name in ("code", "errorcode", "status", "type") and shape.accepts(HTTPStatus(status).name):
        return "HTTPStatus(status).name"
    if name == "type" and shape.rules.get("format") in ("uri", "uri-reference"):
        return "'about:blank'"
    return "message" if not shape.rules else repr(sample(shape, name))
