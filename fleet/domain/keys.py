"""How `key` and `repo#key` name an item."""

from collections.abc import Mapping
from typing import TypeVar

from fleet.domain.failure import BadInput

T = TypeVar("T")


class UnknownKey(BadInput):
    pass


def key_of(reference: str) -> str:
    return reference.rpartition("#")[2]


def pick(reference: str, by_repo: Mapping[str, T]) -> T:
    """`repo` may be the whole path or URL, or its last parts, with or without `.git`."""
    repo, _, key = reference.rpartition("#")
    wanted = "/" + repo.strip("/").removesuffix(".git").lstrip("./")
    found = [name for name in by_repo if name == repo] or [
        name for name in by_repo if not repo or f"/{name}".removesuffix(".git").endswith(wanted)
    ]
    if not found:
        raise UnknownKey(f"No item has the key {reference}.")
    if len(found) > 1:
        choices = " or ".join(f"{name}#{key}" for name in found)
        raise BadInput(f"Several repositories have the key {key}. Say {choices}.")
    return by_repo[found[0]]
