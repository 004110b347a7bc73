"""Reads JSON from a model or an agent, where any field may be missing or of another type."""

import json

from fleet.domain.document import Json, table


def parsed(text: str | bytes) -> Json:
    """The object that `text` holds, or an empty one."""
    try:
        return table(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def objects(node: Json, name: str) -> list[Json]:
    """The objects in the list under `name`."""
    found = node.get(name)
    return [table(each) for each in found] if isinstance(found, list) else []
