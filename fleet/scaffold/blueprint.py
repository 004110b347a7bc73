"""Decides whether the scaffold can meet a contract, and describes the service that does."""

import re
from dataclasses import dataclass

from fleet.domain.contract import BuiltIn, Contract
from fleet.domain.document import Json
from fleet.scaffold.layout import Segments, sort_operations
from fleet.scaffold.models import Model
from fleet.scaffold.names import snake
from fleet.scaffold.record import Record, describe_record
from fleet.scaffold.refusal import CannotBuild, noting
from fleet.scaffold.replies import Errors, Health, describe_errors, describe_health
from fleet.scaffold.resources import Planner, Resource
from fleet.scaffold.shapes import Reader


@dataclass(frozen=True)
class Blueprint:
    name: str
    title: str
    description: str
    document: Json
    models: list[Model]
    resources: list[Resource]
    errors: Errors
    health: list[Health]

    @property
    def unstored(self) -> list[str]:
        """Fields that are accepted, but that no response shows and so nothing keeps."""
        records = [resource.record for resource in self.resources]
        names = [
            f"{record.noun} {member.name}"
            for record in records
            for shape in record.inputs.values()
            for member in shape.fields
            if not record.shape.get(member.name)
        ]
        return list(dict.fromkeys(names))


def draw_blueprint(contract: Contract) -> Blueprint:
    api = contract.api()
    if api is None:
        raise CannotBuild("the brief has no OpenAPI document")
    _check_stack(contract)
    collections, checks = sort_operations(api)
    info = api.document.get("info", {})
    reader, version = Reader(api), str(info.get("version", ""))
    planner = Planner(reader, version)
    records: dict[Segments | None, Record | None] = {None: None}
    causes: list[str] = []
    for collection in collections:
        if collection.parent not in records:
            continue
        names = {operation.name for operation in collection.operations.values()}
        non_blank = {
            criterion.field or ""
            for criterion in contract.criteria
            if criterion.probe == BuiltIn.REJECTS_BLANK and criterion.operation in names
        }
        with noting(causes):
            record = describe_record(reader, collection, records[collection.parent], non_blank)
            planner.add(record)
            records[collection.segments] = record
    if causes:
        raise CannotBuild(*causes)
    routes = [route for resource in planner.resources for route in resource.routes.values()]
    health = {path: Health(path) for path in _health_paths(contract)}
    health |= {check.path: describe_health(reader, check, version) for check in checks}
    title = " ".join(str(info.get("title") or contract.feature).split())
    return Blueprint(
        name=snake(contract.service.name if contract.service else title, "service"),
        title=title,
        description=str(info.get("description", "")),
        document=api.document,
        models=planner.models.classes,
        resources=planner.resources,
        errors=describe_errors(reader, {route.function: route.operation for route in routes}),
        health=list(health.values()),
    )


def _check_stack(contract: Contract) -> None:
    service = contract.service
    if service is None:
        return
    for asked, known in ((service.language, "python"), (service.framework, "fastapi")):
        if asked and asked.lower() != known:
            raise CannotBuild(f"the brief asks for {asked}, and the scaffold writes only FastAPI")


def _health_paths(contract: Contract) -> list[str]:
    asked = contract.service.health_path if contract.service else None
    return ["/healthz", *([asked] if asked and re.fullmatch(r"/[\w./-]+", asked) else [])]
