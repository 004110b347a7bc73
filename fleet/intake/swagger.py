"""A valid, bundled Swagger 2 document as OpenAPI 3.0."""

import re
from typing import Any
from urllib.parse import unquote

from fleet.domain.document import Json
from fleet.domain.openapi import METHODS, Api

_JSON = ["application/json"]
_FORMS = ("multipart/form-data", "application/x-www-form-urlencoded")
_NOT_SCHEMA = ("name", "in", "description", "required", "allowEmptyValue", "collectionFormat")
_STYLES = {"csv": "form", "multi": "form", "ssv": "spaceDelimited", "pipes": "pipeDelimited"}
_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}
_MOVED = ("swagger", "consumes", "produces", "definitions", "parameters", "responses")


def from_swagger(swagger: Json) -> Json:
    """Shared parameters and responses are written out, as their form depends on the operation."""
    api = Api(swagger)
    document: Json = {"openapi": "3.0.3"} | _without(swagger, *_MOVED, "securityDefinitions")
    document["paths"] = {
        path: _path_item(api, item) if path.startswith("/") else item
        for path, item in swagger["paths"].items()
    }
    schemas = {_name(name): _schema(node) for name, node in swagger.get("definitions", {}).items()}
    document["components"] = {"schemas": schemas}
    if schemes := swagger.get("securityDefinitions"):
        converted = {name: _security_scheme(scheme) for name, scheme in schemes.items()}
        document["components"]["securitySchemes"] = converted
    return document


def _without(node: Json, *names: str) -> Json:
    return {name: value for name, value in node.items() if name not in names}


def _only(node: Json, *names: str) -> Json:
    return {name: node[name] for name in names if name in node}


def _name(name: str) -> str:
    """OpenAPI 3 allows fewer characters in a component's name. Distinct names stay distinct."""
    return re.sub(r"[^A-Za-z0-9._-]", lambda match: f"_{ord(match[0]):x}_", name)


def _path_item(api: Api, item: Json) -> Json:
    shared = item.get("parameters", [])
    return {
        name: _operation(api, value, shared) if name in METHODS else value
        for name, value in _without(item, "parameters").items()
    }


def _operation(api: Api, old: Json, shared: list[Json]) -> Json:
    consumes = old.get("consumes") or api.document.get("consumes") or _JSON
    produces = old.get("produces") or api.document.get("produces") or _JSON
    listed = map(api.resolve, [*shared, *old.get("parameters", [])])
    parameters = {(found["in"], found["name"]): found for found in listed}.values()
    operation = _without(old, "consumes", "produces", "parameters")
    if plain := [found for found in parameters if found["in"] not in ("body", "formData")]:
        operation["parameters"] = [_parameter(found) for found in plain]
    if form := [found for found in parameters if found["in"] == "formData"]:
        operation["requestBody"] = _form(form, consumes)
    for body in (found for found in parameters if found["in"] == "body"):
        content = {media: {"schema": _schema(body["schema"])} for media in consumes}
        operation["requestBody"] = _only(body, "description", "required") | {"content": content}
    operation["responses"] = {
        status: node if status.startswith("x-") else _response(api.resolve(node), produces)
        for status, node in old["responses"].items()
    }
    return operation


def _parameter(old: Json) -> Json:
    parameter = _only(old, "name", "in", "description", "required", "allowEmptyValue")
    if old["in"] == "query" and old.get("type") == "array":
        written = old.get("collectionFormat", "csv")
        parameter |= {"style": _STYLES.get(written, "form"), "explode": written == "multi"}
    return parameter | {"schema": _schema(_without(old, *_NOT_SCHEMA))}


def _form(fields: list[Json], consumes: list[str]) -> Json:
    properties = {field["name"]: _schema(_without(field, *_NOT_SCHEMA)) for field in fields}
    schema: Json = {"type": "object", "properties": properties}
    if required := [field["name"] for field in fields if field.get("required")]:
        schema["required"] = required
    has_file = any(field.get("type") == "file" for field in fields)
    types = [media for media in consumes if media in _FORMS] or [_FORMS[0 if has_file else 1]]
    return {"required": bool(required), "content": {media: {"schema": schema} for media in types}}


def _response(old: Json, produces: list[str]) -> Json:
    response = _without(old, "schema", "examples", "headers")
    if "headers" in old:
        response["headers"] = {
            name: _only(header, "description") | {"schema": _schema(_without(header, *_NOT_SCHEMA))}
            for name, header in old["headers"].items()
        }
    if "schema" in old:
        response["content"] = {media: {"schema": _schema(old["schema"])} for media in produces}
        for media in old.get("examples", {}).keys() & produces:
            response["content"][media]["example"] = old["examples"][media]
    return response


def _schema(old: Any) -> Any:
    if isinstance(old, list):
        return [_schema(part) for part in old]
    if not isinstance(old, dict):
        return old
    if "$ref" in old:
        name = unquote(old["$ref"].rpartition("/")[2]).replace("~1", "/").replace("~0", "~")
        return {"$ref": f"#/components/schemas/{_name(name)}"}
    schema = _without(old, "x-nullable", "collectionFormat")
    for keyword in schema.keys() & ("items", "allOf", "additionalProperties"):
        schema[keyword] = _schema(old[keyword])
    if "properties" in old:
        schema["properties"] = {name: _schema(node) for name, node in old["properties"].items()}
    if isinstance(old.get("items"), list):
        schema["items"] = {"anyOf": schema["items"]}
    if "discriminator" in old:
        schema["discriminator"] = {"propertyName": old["discriminator"]}
    if old.get("x-nullable") is True:
        schema["nullable"] = True
    if old.get("type") == "file":
        schema |= {"type": "string", "format": "binary"}
    if isinstance(types := old.get("type"), list):
        choices = [{"type": name, "nullable": "null" in types} for name in types if name != "null"]
        schema = _without(schema, "type") | (choices[0] if len(choices) == 1 else {})
    return schema


def _security_scheme(old: Json) -> Json:
    if old["type"] == "basic":
        return old | {"type": "http", "scheme": "basic"}
    if old["type"] != "oauth2":
        return old
    flow: Json = {"scopes": {}} | _only(old, "authorizationUrl", "tokenUrl", "scopes")
    flows = {_FLOWS.get(old["flow"], old["flow"]): flow}
    return _only(old, "type", "description") | {"flows": flows}
