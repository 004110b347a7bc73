"""A Backstage catalog-info.yaml, and the OpenAPI document that it defines."""

from pathlib import Path

from fleet.domain.document import Json, table
from fleet.intake.files import URL, read_text, referenced_file
from fleet.intake.source import Source, parse_one
from fleet.pfactory.catalog_entities import is_kind, main_entity

_PLACEHOLDERS = ("$text", "$openapi", "$yaml", "$json")


def is_entity(source: Source) -> bool:
    return isinstance(source.data, dict) and "backstage.io/" in str(source.data.get("apiVersion"))


def entities(sources: list[Source]) -> tuple[Json, ...]:
    for source in sources:
        if not isinstance(source.data, dict) or not isinstance(source.data.get("kind"), str):
            raise source.fault((), "is not a catalog entity: it has no `kind`")
        name = table(source.data, "metadata").get("name")
        if not isinstance(name, str | int) or name == "":
            raise source.fault(["metadata"], "the entity has no `metadata.name`")
        if "{{" in str(name):
            cause = "is an unrendered template; render it first"
            raise source.fault(["metadata", "name"], cause)
    return tuple(source.data for source in sources)


def defined_openapi(sources: list[Source], folder: Path) -> Source | None:
    """The document of the API that the component provides. One at a URL is never fetched."""
    spec = table(main_entity([source.data for source in sources]), "spec")
    provided, consumed = _names(spec.get("providesApis")), _names(spec.get("consumesApis"))
    apis = [source for source in sources if _is_local_openapi(source.data)]
    own = [api for api in apis if _name(api) in provided]
    own = own or [api for api in apis if _name(api) not in consumed]
    if len(own) > 1:
        names = ", ".join(map(_name, own))
        raise own[1].fault((), f"defines several OpenAPI documents ({names}); a brief takes one")
    return _definition(own[0], folder) if own else None


def _name(api: Source) -> str:
    return str(api.data["metadata"]["name"]).lower()


def _names(references: object) -> set[str]:
    """An entity reference is `[kind:][namespace/]name`."""
    listed = references if isinstance(references, list) else []
    return {str(entry).replace(":", "/").rpartition("/")[2].lower() for entry in listed}


def _placeholder(entity: Json) -> str | None:
    definition = table(entity, "spec", "definition")
    return next((str(definition[word]) for word in _PLACEHOLDERS if word in definition), None)


def _is_local_openapi(entity: Json) -> bool:
    spec = table(entity, "spec")
    is_openapi = is_kind(entity, "api") and str(spec.get("type")).lower() == "openapi"
    return is_openapi and bool(spec.get("definition")) and not URL.match(_placeholder(entity) or "")


def _definition(api: Source, folder: Path) -> Source:
    at = ["spec", "definition"]
    definition = api.data["spec"]["definition"]
    if isinstance(definition, str):
        return parse_one(definition, api.name, first_line=api.line(at) + 1)
    if (reference := _placeholder(api.data)) is None:
        return Source(api.name, definition, api.line(at), api.lines)
    try:
        path = referenced_file(reference, Path(api.name), folder)
    except ValueError as refusal:
        raise api.fault(at, f"the API's definition {reference!r} {refusal}") from None
    return parse_one(read_text(path), str(path))
