"""What kind of object each field of an OpenAPI 2 or 3 document holds.

This is needed to tell the keywords `$ref` and `servers` from a property or example that has the
same name. In the table, a kind in braces is a mapping from any names to that kind, and the entries
of a list have the kind of its field.
"""

from fleet.domain.openapi import METHODS

PLAIN = "plain"
DATA = "data"
ILLUSTRATION = "illustration"

COMPONENTS = {
    "schema": "schemas",
    "parameter": "parameters",
    "response": "responses",
    "requestBody": "requestBodies",
    "header": "headers",
    "example": "examples",
    "link": "links",
    "callback": "callbacks",
    "securityScheme": "securitySchemes",
}
SWAGGER_COMPONENTS = {"schema": "definitions", "parameter": "parameters", "response": "responses"}

_ONE_SCHEMA = (
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "contains"),
    *("additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties"),
    *("propertyNames", "contentSchema"),
)
_NAMED_SCHEMAS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_VALUES = {"default": DATA, "enum": DATA, "const": DATA, "example": ILLUSTRATION}
_PARAMETER = {"schema": "schema", "content": "{media}", "examples": "{example}"} | _VALUES

_FIELDS: dict[str, dict[str, str]] = {
    "document": {"paths": "paths", "webhooks": "{pathItem}", "components": "components"}
    | {section: f"{{{kind}}}" for kind, section in SWAGGER_COMPONENTS.items()}
    | {"security": DATA, "securityDefinitions": DATA},
    "components": {section: f"{{{kind}}}" for kind, section in COMPONENTS.items()}
    | {"pathItems": "{pathItem}"},
    "pathItem": dict.fromkeys(METHODS, "operation") | {"parameters": "parameter"},
    "operation": {
        "parameters": "parameter",
        "requestBody": "requestBody",
        "responses": "responses",
        "callbacks": "{callback}",
        "security": DATA,
    },
    "parameter": _PARAMETER,
    "header": _PARAMETER,
    "requestBody": {"content": "{media}"},
    "response": {
        "content": "{media}",
        "headers": "{header}",
        "links": "{link}",
        "schema": "schema",
        "examples": ILLUSTRATION,
    },
    "media": _PARAMETER | {"encoding": "{encoding}"},
    "encoding": {"headers": "{header}"},
    "example": {"value": ILLUSTRATION},
    "link": {"parameters": ILLUSTRATION, "requestBody": ILLUSTRATION},
    "schema": dict.fromkeys(_ONE_SCHEMA, "schema")
    | dict.fromkeys(_NAMED_SCHEMAS, "{schema}")
    | _VALUES
    | {"examples": ILLUSTRATION},
}
_ANY_FIELD = {"paths": "pathItem", "callback": "pathItem", "responses": "response"}

# Addresses that a client could send to or fetch from, and keywords that would re-base a `$ref`.
_DROPPED = {
    "document": ("servers", "host", "basePath", "schemes", "jsonSchemaDialect"),
    "pathItem": ("servers",),
    "operation": ("servers", "schemes"),
    "link": ("server",),
    "example": ("externalValue",),
    "schema": ("$id", "$schema"),
}


def field_kind(kind: str, field: str) -> str | None:
    """The kind of `field` in an object of `kind`. None if the field is dropped."""
    if kind.startswith("{"):
        return kind[1:-1]
    if kind in (DATA, ILLUSTRATION):
        return DATA
    if field.startswith("x-"):
        return ILLUSTRATION
    if field in _DROPPED.get(kind, ()):
        return None
    return _ANY_FIELD.get(kind) or _FIELDS.get(kind, {}).get(field, PLAIN)
