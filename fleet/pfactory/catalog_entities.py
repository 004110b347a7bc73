"""Reading the entities of a Backstage catalog-info.yaml, whose fields are often out of place."""

from collections.abc import Sequence

from fleet.domain.document import Json, table


def is_kind(entity: Json, kind: str) -> bool:
    return str(entity.get("kind", "")).lower() == kind


def main_entity(catalog: Sequence[Json]) -> Json:
    """The entity that a brief is about: the first Component, else the first API."""
    found = (entity for kind in ("component", "api") for entity in catalog if is_kind(entity, kind))
    return next(found, {})


def tags(entity: Json) -> list[str]:
    listed = table(entity, "metadata").get("tags") or table(entity, "spec").get("tags")
    return [str(tag).lower() for tag in listed] if isinstance(listed, list) else []
