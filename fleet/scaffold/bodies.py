"""Finds the schemas of what an operation takes and gives."""

from fleet.domain.document import Json
from fleet.domain.openapi import Operation, is_json
from fleet.scaffold.refusal import CannotBuild
from fleet.scaffold.shapes import Field, Reader, Shape


def success_status(operation: Operation) -> int:
    status = operation.success or ""
    return int(status) if status.isdigit() else 201 if operation.method == "POST" else 200


def success_response(operation: Operation) -> Json:
    return operation.responses[operation.success or ""]


def request_shape(reader: Reader, operation: Operation) -> Shape:
    content = (operation.request_body or {}).get("content", {})
    schemas = [media["schema"] for media in content.values() if "schema" in media]
    shape = reader.request(schemas[0]) if schemas else Shape()
    if not shape.fields:
        raise CannotBuild("its request body is not a JSON object with named fields")
    return shape


def response_shape(reader: Reader, operation: Operation) -> Shape | None:
    """None for a response without a body. One without a schema has the shape `any`."""
    content = success_response(operation).get("content")
    if success_status(operation) == 204 or not (content or operation.method == "GET"):
        return None
    for media_type, media in (content or {"*/*": {}}).items():
        if is_json(media_type) and "+" not in media_type:
            return reader.response(media.get("schema", {}))
    raise CannotBuild(f"it answers with {next(iter(content or ''))}, not application/json")


def listed(shape: Shape) -> tuple[Shape, Field | None]:
    """The shape of a list's records, and the field that holds them if there is an envelope."""
    if shape.kind in ("array", "any"):
        return shape.item or shape, None
    arrays = [f for f in shape.fields if f.shape.kind == "array" and f.shape.item]
    holders = [(f.shape.item, f) for f in arrays if f.shape.item and f.shape.item.fields]
    if len(holders) != 1:
        raise CannotBuild("its response is neither an array of records nor an envelope around one")
    return holders[0]
