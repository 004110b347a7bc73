"""Sorts a document's operations into collections, and refuses those that are not CRUD."""

import re
from dataclasses import dataclass, field

from fleet.domain.openapi import Api, Operation, is_json
from fleet.scaffold.refusal import CannotBuild, concerning, noting

MAX_COLLECTIONS = 100
OWN_PATHS = ("healthz", "openapi.json", "_ui")

_ON_COLLECTION = {"GET": "list", "POST": "create"}
_ON_RECORD = {"GET": "get", "PUT": "replace", "PATCH": "update", "DELETE": "delete"}
_HEALTH = re.compile(r"_?(health([z]|-?check)?|live(z|ness)?|ready?(z|iness)?|ping|status)", re.I)

Segments = tuple[str, ...]


@dataclass
class Collection:
    """`segments` is the collection's path, with `{}` for the id of each parent."""

    segments: Segments
    operations: dict[str, Operation] = field(default_factory=dict)

    @property
    def parent(self) -> Segments | None:
        ids = [at for at, segment in enumerate(self.segments) if segment == "{}"]
        return self.segments[: ids[-1]] if ids else None

    @property
    def subject(self) -> str:
        return ", ".join(operation.name for operation in self.operations.values())


def sort_operations(api: Api) -> tuple[list[Collection], list[Operation]]:
    """The collections, parents first, and the health operations."""
    collections: dict[Segments, Collection] = {}
    health: list[Operation] = []
    causes = [f"webhook {name}: it is not CRUD" for name in api.document.get("webhooks", {})]
    for operation in api.operations:
        with noting(causes), concerning(operation.name):
            _check_plain(operation)
            if _is_health(api, operation):
                health.append(operation)
                continue
            segments, action = _place(operation)
            known = collections.setdefault(segments, Collection(segments)).operations
            if known.setdefault(action, operation) is not operation:
                raise CannotBuild(f"it repeats {known[action].name}")
    if len(collections) > MAX_COLLECTIONS:
        raise CannotBuild(f"the document has more than {MAX_COLLECTIONS} collections")
    for collection in collections.values():
        with noting(causes), concerning(collection.subject):
            _check_collection(collection, collections)
    if causes or not collections:
        raise CannotBuild(*causes or ["the OpenAPI document describes no collection"])
    return sorted(collections.values(), key=lambda one: one.segments.count("{}")), health


def _check_plain(operation: Operation) -> None:
    if operation.secured:
        raise CannotBuild("it needs authentication")
    if operation.spec.get("callbacks"):
        raise CannotBuild("it has callbacks")
    if not operation.success:
        raise CannotBuild("it documents no 2xx response")
    for media_type in (operation.request_body or {}).get("content", {}):
        if not is_json(media_type):
            raise CannotBuild(f"its request body may be {media_type}, which is not JSON")
    if operation.request_body and operation.method in ("GET", "DELETE"):
        raise CannotBuild("it takes a request body")
    is_list = operation.method == "GET" and not operation.path.rstrip("/").endswith("}")
    for parameter in operation.parameters:
        if parameter["in"] != "path" and not (parameter["in"] == "query" and is_list):
            place, name = parameter["in"], parameter["name"]
            raise CannotBuild(f"the meaning of its {place} parameter `{name}` is not known")


def _is_health(api: Api, operation: Operation) -> bool:
    path = operation.path.rstrip("/")
    return (
        bool(_HEALTH.fullmatch(path.rpartition("/")[2]))
        and not operation.parameters
        and "{" not in path
        and all(other.method == "GET" for other in api.operations if other.path == operation.path)
    )


def _place(operation: Operation) -> tuple[Segments, str]:
    path = re.sub(r"\{[^{}/]*\}", "{}", operation.path)
    segments = tuple(path[1:].removesuffix("/").split("/"))
    if segments in (("",), ("{}",)):
        raise CannotBuild("its collection is at /, where the web page is served")
    if not all(re.fullmatch(r"\{\}|[\w~@$-][\w.~@$-]*", segment) for segment in segments):
        raise CannotBuild("its path is not made of plain names and whole ids")
    if segments[0] in OWN_PATHS:
        raise CannotBuild(f"the service itself uses /{segments[0]}")
    on_record = segments[-1] == "{}"
    action = (_ON_RECORD if on_record else _ON_COLLECTION).get(operation.method)
    collection = segments[:-1] if on_record else segments
    if not action or collection[-1] == "{}":
        raise CannotBuild("it is not a CRUD operation")
    return collection, action


def _check_collection(collection: Collection, known: dict[Segments, Collection]) -> None:
    segments = collection.segments
    if "create" not in collection.operations:
        raise CannotBuild("not CRUD, since no POST adds to this collection")
    if len(collection.operations) == 1:
        raise CannotBuild("not CRUD, since nothing reads, changes or deletes what it is sent")
    if collection.parent is not None and collection.parent not in known:
        raise CannotBuild("an id in its path belongs to no collection")
    if any(segments[:end] in known and segments[end] != "{}" for end in range(len(segments))):
        raise CannotBuild("its path can be mistaken for a record of another collection")
    if collection.parent and any(
        other.parent is None and other.segments[-1] == segments[-1] for other in known.values()
    ):
        raise CannotBuild(f"`{segments[-1]}` is both a nested and a top-level collection")
