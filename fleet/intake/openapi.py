"""Any supported OpenAPI document as one valid, self-contained OpenAPI 3 document."""

import importlib.util
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema_rs

from fleet.domain.document import Json, table
from fleet.domain.openapi import Api
from fleet.intake.bundle import Bundle
from fleet.intake.source import Source, holds
from fleet.intake.swagger import from_swagger

MAX_OPERATIONS = 2_000

_SCHEMA_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def read_openapi(source: Source, folder: Path | None) -> Json:
    """`folder` bounds the files that a `$ref` may name. With None, it may name none."""
    version = _version(source)
    base_path = _base_path(source.data)
    bundle = Bundle(source, folder)
    document = bundle.document
    _quote_versions(document, version)
    for error in _validator(version).iter_errors(document):
        raise _refusal(bundle, version, (), error)
    if version == "3.1":  # Its schema leaves Schema Objects to JSON Schema's own.
        validator = jsonschema_rs.validator_for({"$ref": _SCHEMA_DIALECT}, validate_formats=False)
        for pointer, schema in bundle.schemas:
            for error in validator.iter_errors(schema):
                raise _refusal(bundle, version, pointer, error)
    _check_operations(bundle)
    document = from_swagger(document) if version == "2.0" else document
    return document | {"servers": [{"url": base_path}]} if base_path else document


def _base_path(document: Json) -> str:
    """The path of the API's address, such as `/v1`. The host is dropped, so it is never called."""
    servers = document.get("servers")
    listed = servers if isinstance(servers, list) else []
    server = next((each for each in listed if isinstance(each, dict)), {})
    url = str(document.get("basePath") or server.get("url", ""))
    for name in table(server, "variables"):
        url = url.replace(f"{{{name}}}", str(table(server, "variables", name).get("default")))
    path = re.sub(r"^([^/]*:)?//[^/]*", "", url).rstrip("/")
    return path if re.fullmatch(r"(/[\w~-][\w.~-]*)+", path, re.ASCII) else ""


def _version(source: Source) -> str:
    if not isinstance(source.data, dict) or not source.data.keys() & ("openapi", "swagger"):
        raise source.fault((), "is not an OpenAPI document: it has no `openapi` or `swagger` field")
    field = "swagger" if "swagger" in source.data else "openapi"
    stated = str(source.data[field])
    if not re.fullmatch(r"2\.0" if field == "swagger" else r"3\.[01](\.\d+.*)?", stated):
        supported = "swagger 2.0, openapi 3.0 and openapi 3.1 are"
        raise source.fault([field], f"`{field}: {stated[:40]}` is not supported; {supported}")
    return stated[:3]


def _quote_versions(document: Json, version: str) -> None:
    """Turn version numbers back into text, since YAML reads an unquoted `1.0` as a number."""
    if version == "2.0":
        document["swagger"] = version
    elif str(document["openapi"]) == version:
        document["openapi"] = f"{version}.0"
    info = document.get("info")
    if isinstance(info, dict) and isinstance(info.get("version"), int | float):
        info["version"] = str(info["version"])


@cache
def _validator(version: str) -> Any:
    """The OpenAPI Initiative's schema, from the copy that openapi-spec-validator ships.

    That library's own checks are not used: they follow `$ref`s without bound and may fetch them.
    """
    package = importlib.util.find_spec("openapi_spec_validator")
    assert package and package.origin
    file = Path(package.origin).parent / "resources" / "schemas" / f"v{version}" / "schema.json"
    return jsonschema_rs.validator_for(json.loads(file.read_bytes()), validate_formats=False)


def _refusal(bundle: Bundle, version: str, at: tuple[str | int, ...], error: Any) -> Exception:
    error = _most_precise(error)
    pointer = _with_text_keys(bundle.document, [*at, *error.instance_path])
    if unexpected := getattr(error.kind, "unexpected", None):
        pointer += unexpected[:1]
    message = error.message
    if len(message) > 240:
        message = f"{message[:80]} … {message[-160:]}"
    place = ".".join(map(str, pointer)) or "the top level"
    return bundle.fault(pointer, f"is not valid OpenAPI {version}: at {place}, {message}")


def _with_text_keys(node: Any, pointer: list[str | int]) -> list[str | int]:
    """The validator reports a key such as "200" as a number."""
    parts: list[str | int] = []
    for part in pointer:
        parts.append(str(part) if isinstance(node, dict) else part)
        node = node[parts[-1]] if holds(node, parts[-1]) else None
    return parts


def _most_precise(error: Any) -> Any:
    """When no alternative of a schema matches, the error from the one that came closest."""
    while branches := [found for found in getattr(error.kind, "context", ()) if found]:
        meant = [found for found in branches if not any(map(_wants_reference, found))] or branches
        closest = min(meant, key=lambda found: (-max(map(_depth, found)), len(found)))
        error = max(closest, key=_depth)
    return error


def _depth(error: Any) -> int:
    return len(error.instance_path)


def _wants_reference(error: Any) -> bool:
    return getattr(error.kind, "property", None) == "$ref"


def _check_operations(bundle: Bundle) -> None:
    """The rules of the specification that its schema cannot state."""
    operations = Api(bundle.document).operations
    if len(operations) > MAX_OPERATIONS:
        raise bundle.fault(["paths"], f"has too many operations: the limit is {MAX_OPERATIONS:,}")
    named: dict[str, str] = {}
    for operation in operations:
        at = ["paths", operation.path, operation.method.lower()]
        declared = {found["name"] for found in operation.parameters if found["in"] == "path"}
        for name in sorted(declared ^ set(re.findall(r"\{([^{}]*)\}", operation.path))):
            lack = "is not in its path" if name in declared else "is not declared"
            raise bundle.fault(at, f"the path parameter `{name}` of {operation.name} {lack}")
        identifier = operation.spec.get("operationId")
        if identifier and named.setdefault(identifier, operation.name) != operation.name:
            cause = f"the operationId `{identifier}` is already used by {named[identifier]}"
            raise bundle.fault([*at, "operationId"], cause)
