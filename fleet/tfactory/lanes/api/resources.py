"""Groups operations into resources: a collection path, and the path of one member under it."""

from collections import defaultdict
from dataclasses import dataclass

from fleet.domain.document import Json
from fleet.domain.openapi import Api, Operation
from fleet.tfactory.lanes.api.caller import PLACEHOLDER
from fleet.tfactory.lanes.api.fields import bare, referent


@dataclass(frozen=True, eq=False)
class Resource:
    shape: str
    create: Operation | None
    listing: Operation | None
    read: Operation | None
    updates: tuple[Operation, ...]
    delete: Operation | None

    @property
    def members(self) -> list[Operation]:
        """The operations on one record."""
        return [operation for operation in (self.read, *self.updates, self.delete) if operation]

    @property
    def operations(self) -> list[Operation]:
        listed = (self.create, self.listing, *self.members)
        return list({operation.name: operation for operation in listed if operation}.values())

    @property
    def id_parameter(self) -> Json:
        return path_parameters(self.members[0])[-1] if self.members else {"name": "id"}

    def is_named_by(self, field: str) -> bool:
        """Whether a field or parameter such as `listId` holds the id of one of these."""
        thing = referent(field)
        if not thing:
            return False
        plurals = (thing, f"{thing}s", f"{thing}es", f"{thing[:-1]}ies")
        segment = bare(self.shape.rpartition("/")[2])
        return segment in plurals or thing == referent(self.id_parameter["name"])


def shape(path: str) -> str:
    """The path without parameter names, so that `/lists/{id}/` equals `/lists/{listId}`."""
    return PLACEHOLDER.sub("{}", path).rstrip("/")


def path_parameters(operation: Operation) -> list[Json]:
    """In the order of the path."""
    listed = {p["name"]: p for p in operation.parameters if p["in"] == "path"}
    return [listed.get(name, {"name": name}) for name in PLACEHOLDER.findall(operation.path)]


def collections_along(operation: Operation) -> list[str]:
    """For each path parameter, the shape of the collection that it picks from."""
    return [
        shape(operation.path[: found.start()]) for found in PLACEHOLDER.finditer(operation.path)
    ]


def find_resources(api: Api) -> dict[str, Resource]:
    """Parents come before their children. A POST that nothing reads back is not a resource."""
    paths: dict[str, dict[str, Operation]] = defaultdict(dict)
    for operation in api.operations:
        paths[shape(operation.path)][operation.method] = operation
    resources = {}
    for name in sorted({path.removesuffix("/{}") for path in paths}, key=lambda s: (len(s), s)):
        whole, member = paths[name], paths[f"{name}/{{}}"]
        create = whole.get("POST")
        if not create and "PUT" in member and "201" in member["PUT"].responses:
            create = member["PUT"]
        updates = tuple(member[method] for method in ("PUT", "PATCH") if method in member)
        resource = Resource(
            name, create, whole.get("GET"), member.get("GET"), updates, member.get("DELETE")
        )
        stores = create and create.request_body and resource.listing
        if not name.endswith("{}") and (
            stores or (resource.members and (create or resource.listing))
        ):
            resources[name] = resource
    return resources
