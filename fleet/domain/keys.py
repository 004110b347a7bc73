"""How `key` and `repo#key` name an item."""

import shlex
from collections.abc import Collection, Mapping
from typing import TypeVar

from fleet.domain.failure import BadInput
from fleet.domain.repository_url import without_password

T = TypeVar("T")


class UnknownKey(BadInput):
    pass


def key_of(reference: str) -> str:
    return reference.rpartition("#")[2]


def pick(reference: str, by_repo: Mapping[str, T]) -> T:
    """`repo` may be the whole path or URL, or its last parts, with or without `.git`."""
    repo, _, key = reference.rpartition("#")
    found = _meant(repo, by_repo)
    if not found:
        raise UnknownKey(f"No item has the key {reference}.")
    if len(found) > 1:
        choices = " or ".join(f"{without_password(name)}#{key}" for name in found)
        raise BadInput(f"Several repositories have the key {key}. Say {choices}.")
    return by_repo[found[0]]


def reference_to(key: str, repo: str, repos: Collection[str]) -> str:
    """The shortest name of the key's item in `repo`, given all the `repos` that have the key."""
    if len(repos) < 2:
        return key
    parts = without_password(repo).removesuffix(".git").split("/")
    ends = ("/".join(parts[-count:]) for count in range(1, len(parts)))
    unique = (end for end in ends if end and end[0] != "-" and _meant(end, repos) == [repo])
    return f"{next(unique, without_password(repo))}#{key}"


def as_argument(reference: str) -> str:
    """For a command that is printed. A shell reads `#` inside a word as itself."""
    is_plain = shlex.quote(bare := reference.replace("#", "")) == bare
    return reference if is_plain else shlex.quote(reference)


def _meant(repo: str, repos: Collection[str]) -> list[str]:
    wanted = "/" + repo.strip("/").removesuffix(".git").lstrip("./")
    return [name for name in repos if repo and repo in (name, without_password(name))] or [
        name for name in repos if not repo or f"/{name}".removesuffix(".git").endswith(wanted)
    ]
