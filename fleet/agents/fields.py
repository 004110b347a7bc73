"""Reads JSON from a model or an agent, where any field may be missing or of another type."""

import json
from typing import Any

from fleet.domain.document import Json


def parsed(text: str | bytes) -> Json:
    """The object that `text` holds, or an empty one."""
    try:
        return part(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def part(node: Any, *names: str) -> Json:
    """The object under `names`, or an empty one."""
    for name in names:
        node = node.get(name) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def objects(node: Json, name: str) -> list[Json]:
    """The objects in the list under `name`."""
    found = node.get(name)
    return [part(each) for each in found] if isinstance(found, list) else []
