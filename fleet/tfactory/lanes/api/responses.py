"""Whether a response is what the document says, for scripted and generated requests alike."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from jsonschema import ValidationError
from jsonschema.exceptions import best_match
from openapi_schema_validator import OAS30ReadValidator, OAS31Validator

from fleet.domain.document import Json
from fleet.domain.openapi import Api, Operation, is_json
from fleet.tfactory.lanes.api.client import NOT_JSON, Exchange
from fleet.tfactory.lanes.api.fields import concrete, properties


class Breach(NamedTuple):
    code: str
    expected: str
    field: str = ""
    remark: str = ""


def successes(operation: Operation) -> list[str]:
    """The statuses that mean success. An operation that documents none may answer any 2xx."""
    listed = [status.upper() for status in operation.responses if status[0] in "23"]
    return sorted(listed) or ["2XX"]


def is_success(operation: Operation, status: int) -> bool:
    return bool({str(status), f"{status // 100}XX"} & set(successes(operation)))


def documented(operation: Operation, status: int) -> Json | None:
    names = (str(status), f"{status // 100}XX", f"{status // 100}xx", "default")
    return next((operation.responses[name] for name in names if name in operation.responses), None)


def is_outage(operation: Operation, status: int) -> bool:
    """Whether the status is a documented answer for when a dependency of the service is down."""
    return status in (502, 503, 504) and str(status) in operation.responses


def success_breach(api: Api, operation: Operation, exchange: Exchange) -> Breach | None:
    if not is_success(operation, exchange.status):
        return Breach("wrong_status", f"status {' or '.join(successes(operation))}")
    response = documented(operation, exchange.status) or {}
    for name, header in response.get("headers", {}).items():
        if api.resolve(header).get("required") and name.lower() not in exchange.headers:
            return Breach("missing_header", f"the response header {name}", name)
    return body_breach(api, operation, exchange)


def body_breach(api: Api, operation: Operation, exchange: Exchange) -> Breach | None:
    content = (documented(operation, exchange.status) or {}).get("content", {})
    if not content or exchange.status in (204, 304) or operation.method == "HEAD":
        return None
    actual = exchange.media_type
    ranges = {name.partition(";")[0].strip().lower(): media for name, media in content.items()}
    fitting = [media for name, media in ranges.items() if fnmatchcase(actual, name)]
    if is_json(actual):
        fitting += [media for name, media in ranges.items() if is_json(name)]
    if not fitting:
        remark = f"Content-Type: {actual or 'none'}"
        return Breach("wrong_content_type", " or ".join(content), remark=remark)
    if not is_json(actual) or not exchange.whole:
        return None
    if exchange.body is NOT_JSON:
        return Breach("malformed_body", "a body that is JSON")
    return _schema_breach(api, fitting[0].get("schema", {}), exchange.body)


def _schema_breach(api: Api, schema: Json, body: Any) -> Breach | None:
    is_30 = str(api.document.get("openapi", "")).startswith("3.0")
    validator = (OAS30ReadValidator if is_30 else OAS31Validator)(
        api.document | {"allOf": [schema]}
    )
    breaches = []
    try:
        errors = [error for _, error in zip(range(200), validator.iter_errors(body), strict=False)]
    except RecursionError:
        return Breach("malformed_body", "a body of ordinary depth")
    for error in errors:
        names, field = _locate(api, schema, error.absolute_path)
        if error.instance is None and field.get("nullable"):
            continue
        if error.validator == "required":
            if not (absent := _absent(api, field, error)):
                continue
            names.append(absent[0])
        place = ".".join(names)
        remark = f"{place or 'the body'}: {best_match([error]).message[-200:]}"
        breaches.append(Breach("wrong_body", "a body that fits its schema", place, remark))
    return min(breaches, key=lambda breach: breach.field, default=None)


def _absent(api: Api, schema: Json, error: ValidationError) -> list[str]:
    fields = properties(api, schema)
    required: Any = error.validator_value
    present: Any = error.instance
    return [n for n in required if n not in present and not fields.get(n, {}).get("writeOnly")]


def _locate(api: Api, schema: Json, path: Iterable[str | int]) -> tuple[list[str], Json]:
    """The documented names along `path`, with no index or free key, and the schema at its end."""
    names, field = [], concrete(api, schema)
    for part in path:
        if isinstance(part, int):
            field = concrete(api, field.get("items"))
        elif part in field.get("properties", {}):
            names.append(part)
            field = concrete(api, field["properties"][part])
        else:
            field = concrete(api, field.get("additionalProperties"))
    return names, field
