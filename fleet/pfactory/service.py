"""Whether a brief is about a service, and what that service is like."""

from fleet.domain.base_url import uses_base_url
from fleet.domain.brief import Brief, slug
from fleet.domain.contract import Service
from fleet.domain.document import table
from fleet.domain.openapi import Api
from fleet.pfactory import criteria, wording
from fleet.pfactory.catalog_entities import main_entity
from fleet.pfactory.stack import DEFAULT_FRAMEWORKS, Stack

_SERVED_TYPES = ("service", "website")


def declared_service(brief: Brief) -> bool | None:
    """What the author has said, with an OpenAPI document or a catalog entry's type."""
    kind = str(table(main_entity(brief.catalog), "spec").get("type")).lower()
    if brief.openapi is not None or kind in _SERVED_TYPES:
        return True
    return False if kind == "library" else None


def must_start(brief: Brief) -> bool:
    """Whether something in the brief can only be checked against the running code."""
    return bool(brief.commands.serve) or any(
        each.journey or uses_base_url(each.check) for each in brief.criteria
    )


def service_for(
    brief: Brief, said: str, stack: Stack, *, is_new: bool, stores_data: bool | None
) -> Service:
    """`stores_data` is the planner's word, if it gave one. An OpenAPI document outranks it."""
    api = Api(brief.openapi) if brief.openapi else None
    language = stack.language or "unknown"
    name = table(main_entity(brief.catalog), "metadata").get("name")
    writes = criteria.reads_back(api) if api else wording.speaks_of_storing(said)
    if stores_data is None or api:
        stores_data = writes and not wording.lets_data_go(said)
    return Service(
        name=slug(str(name or brief.title or "service")),
        language=language,
        framework=stack.framework or (DEFAULT_FRAMEWORKS.get(language) if is_new else None),
        health_path=(api and criteria.documented_health_path(api)) or wording.health_path(said),
        stores_data=stores_data,
    )
