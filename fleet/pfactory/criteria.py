"""The criteria of a contract: those that were stated, and those that nobody writes down."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from fleet.domain.brief import BriefCriterion
from fleet.domain.contract import BuiltIn, Criterion, Lane, Service
from fleet.domain.openapi import Api, Operation

_NAMING_FIELDS = ("name", "title")
_HEALTH_NAMES = ("health", "healthz", "healthcheck", "health-check")


def numbered(criteria: Iterable[Criterion]) -> tuple[Criterion, ...]:
    return tuple(each.model_copy(update={"id": f"AC-{n}"}) for n, each in enumerate(criteria, 1))


def stated(criterion: BriefCriterion, source: Literal["brief", "prose", "planner"]) -> Criterion:
    lane = Lane.CHECK if criterion.check else Lane.ACCEPTANCE
    if criterion.journey or criterion.browser:
        lane = Lane.BROWSER
    text, check, journey = criterion.text, criterion.check, criterion.journey
    return Criterion(id="", text=text, source=source, lane=lane, check=check, journey=journey)


def for_operations(api: Api) -> Iterator[Criterion]:
    for operation in api.operations:
        summary = " ".join(str(operation.spec.get("summary", "")).split())[:200].rstrip(".")
        subject = f"{operation.name} ({summary})" if summary else operation.name
        yield Criterion(
            id="",
            text=f"{subject} behaves as the OpenAPI document says",
            source="openapi",
            lane=Lane.API,
            probe=BuiltIn.OPERATION,
            operation=operation.name,
        )


def starts() -> Criterion:
    text = "The service starts from its own entrypoint and serves HTTP on the port in $PORT"
    return _implicit(text, Lane.API, BuiltIn.STARTS)


def for_service(service: Service, api: Api | None) -> Iterator[Criterion]:
    """The implicit criteria of every service. The fleet proves them with no tester."""
    yield starts()
    text = "Every dependency, those of the tests too, is declared: a fresh install runs the tests"
    yield _implicit(text, Lane.UNIT, BuiltIn.DEPENDENCIES)
    request = f", GET {service.health_path}," if service.health_path else ""
    text = f"The health check{request} answers with a 2xx status"
    yield _implicit(text, Lane.API, BuiltIn.HEALTH)
    text = (
        "The service is deployable: a Dockerfile has the same start command "
        "(checked statically; no image is built)"
    )
    yield _implicit(text, Lane.STATIC, BuiltIn.DEPLOYABLE)
    if api is None:
        return
    if service.stores_data:
        yield persists(by_tester=False)
    for operation in api.operations:
        for field in _required_names(api, operation):
            text = (
                f"{operation.name} refuses an empty or whitespace-only `{field}` with a 4xx status"
            )
            criterion = _implicit(text, Lane.API, BuiltIn.REJECTS_BLANK)
            yield criterion.model_copy(update={"operation": operation.name, "field": field})


def persists(*, by_tester: bool) -> Criterion:
    """With no OpenAPI document, only a tester knows how to write data."""
    proof = (Lane.ACCEPTANCE, None) if by_tester else (Lane.API, BuiltIn.PERSISTENCE)
    return _implicit("Stored data is still there after a restart", *proof)


def reads_back(api: Api) -> bool:
    """Whether something that one operation writes can be read with another."""
    readable = {_shape(each.path) for each in api.operations if each.method == "GET"}
    return any(
        readable & {_shape(each.path), _shape(each.path) + "/{}"}
        for each in api.operations
        if each.method in ("POST", "PUT") and api.json_schema(each.request_body)
    )


def documented_health_path(api: Api) -> str | None:
    paths = (each.path for each in api.operations if each.method == "GET" and "{" not in each.path)
    return next((p for p in paths if p.rstrip("/").rpartition("/")[2] in _HEALTH_NAMES), None)


def _shape(path: str) -> str:
    return re.sub(r"\{[^{}]*\}", "{}", path).rstrip("/")


def _implicit(text: str, lane: Lane, probe: BuiltIn | None) -> Criterion:
    return Criterion(id="", text=text, source="implicit", lane=lane, probe=probe)


def _required_names(api: Api, operation: Operation) -> Iterator[str]:
    """A field that the document itself allows to be empty, or fixes to a list, is left alone."""
    body = api.json_schema(operation.request_body)
    if operation.method not in ("POST", "PUT", "PATCH") or not body:
        return
    for name in body.get("required", []):
        field = api.flatten(body.get("properties", {}).get(name))
        types = field.get("type", [])
        is_text = "string" in ([types] if isinstance(types, str) else types)
        is_free = not (field.get("readOnly") or field.keys() & {"enum", "const"})
        if name.lower() in _NAMING_FIELDS and is_text and is_free and field.get("minLength") != 0:
            yield name
