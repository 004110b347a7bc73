"""The house standards as a contract holds them: where each came from, and what was waived."""

from typing import Annotated, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from fleet.domain.document import OMIT_EMPTY, Document


class Conventions(Document):
    """The tools and the test layout that a repository itself shows."""

    linter: str | None = None
    formatter: str | None = None
    type_checker: str | None = None
    code_quality_tools: Annotated[tuple[str, ...], OMIT_EMPTY] = ()
    test_tools: Annotated[tuple[str, ...], OMIT_EMPTY] = ()
    test_layout: str | None = None


class ConventionsSource(Document):
    source: Literal["baseline"] = "baseline"
    kind: Literal["conventions"] = "conventions"
    conventions: Conventions
    content_hash: str


class TechDocsPage(Document):
    """A page that was read. Its text is in the artifact store, under its hash."""

    ref: str
    title: str
    content_hash: str


class CatalogSource(Document):
    """A Backstage component, or a template that sets a golden path."""

    source: Literal["backstage"] = "backstage"
    kind: Literal["component", "template"]
    entity_ref: str
    content_hash: str
    title: str | None = None
    spec_type: str | None = None
    lifecycle: str | None = None
    owner: str | None = None
    tags: tuple[str, ...] = ()
    techdocs_refs: tuple[str, ...] = ()
    techdocs: Annotated[tuple[TechDocsPage, ...], OMIT_EMPTY] = ()
    other_matches: Annotated[tuple[str, ...], OMIT_EMPTY] = ()


class Excuse(Document):
    content_hash: str = Field(description="Of the standard, as it was when it was waived.")
    reason: str


class Deviation(Document):
    """A tool or a template that the brief waives."""

    rule: str
    waiver: Excuse


class HouseStandards(Document):
    available: bool = False
    sources: tuple[ConventionsSource | CatalogSource, ...] = ()
    error: str | None = Field(None, description="Why Backstage's part may be incomplete.")
    deviations: Annotated[tuple[Deviation, ...], OMIT_EMPTY] = ()

    @model_serializer(mode="wrap")
    def _with_error(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """`error` is written even when null. A return type would replace the JSON Schema."""
        return {**serialize(self), "error": self.error}

    @property
    def conventions(self) -> list[ConventionsSource]:
        return [source for source in self.sources if isinstance(source, ConventionsSource)]

    @property
    def components(self) -> list[CatalogSource]:
        return [source for source in self._catalog if source.kind == "component"]

    @property
    def templates(self) -> list[CatalogSource]:
        return [source for source in self._catalog if source.kind == "template"]

    @property
    def pages(self) -> list[TechDocsPage]:
        """Every TechDocs page that was read, once."""
        read = {page.ref: page for source in self._catalog for page in source.techdocs}
        return list(read.values())

    @property
    def _catalog(self) -> list[CatalogSource]:
        return [source for source in self.sources if isinstance(source, CatalogSource)]
