"""What callers may post: briefs and events. Neither has a field for a state or a counter."""

from typing import Annotated, Any, Literal, Self, assert_never

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from fleet.client.fleet import Fleet
from fleet.client.run import Run
from fleet.domain.brief import KEY_PATTERN, MAX_CRITERIA, Commands, Waiver
from fleet.domain.direct_change import MAX_RULE_CHARS
from fleet.domain.document import Json
from fleet.domain.event import EventName
from fleet.domain.failure import BadInput
from fleet.engine.logging import log
from fleet.engine.steering import MAX_ANSWER_CHARS
from fleet.intake.brief import Brief, parse_brief
from fleet.settings import Settings
from fleet.web.repositories import allowed

_NEEDS_NO_TEXT: Json = {"not": {"enum": ["answer", "revise"]}}
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=1000)]
Filled = Annotated[str, Field(pattern=r"[^\s\x00-\x20\x85\xa0]")]

_SUBSTANCE = ("title", "text", "criteria", "openapi")


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class PostedCriterion(Body):
    text: Filled
    check: Filled | None = None
    journey: list[str | Json] = Field([], description="Steps, as in a brief's front matter.")
    browser: bool = False


class PostedBrief(Body):
    """The fields of a brief. It needs one of `title`, `text`, `criteria` and `openapi`."""

    model_config = ConfigDict(
        json_schema_extra={"anyOf": [{"required": [name]} for name in _SUBSTANCE]}
    )

    title: str = Field("", max_length=1000)
    text: str = ""
    key: str | None = Field(None, pattern=KEY_PATTERN, max_length=80)
    issue: int | None = Field(None, ge=1, lt=2**53)
    repo: Name | None = Field(None, description="A URL or absolute path within `allowed_repos`.")
    base: Name | None = None
    after: list[Name] = Field([], max_length=1000)
    commands: Commands = Commands()
    criteria: list[Filled | PostedCriterion] = Field([], max_length=MAX_CRITERIA)
    service: bool | None = None
    stores_data: bool | None = None
    changes_tests: list[str] = []
    refactor: bool = False
    waivers: list[Waiver] = []
    openapi: Json | None = Field(None, description="One document, with no `$ref` to a file.")
    catalog: list[Json] = Field([], description="The entities of catalog-info.yaml.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.model_fields_set.isdisjoint(_SUBSTANCE):
            raise ValueError(f"a brief needs one of {', '.join(_SUBSTANCE)}")
        return self


class PostedMarkdown(Body):
    markdown: Filled


class PostedRule(Body):
    text: Filled = Field(max_length=MAX_RULE_CHARS)
    repo: Name = Field(description="A URL or absolute path within `allowed_repos`.")
    base: Name | None = None


class PostedEvent(Body):
    """`type` is another name for `event`: give one of them. `answer` and `revise` need `text`."""

    model_config = ConfigDict(
        json_schema_extra={
            "oneOf": [{"required": ["event"]}, {"required": ["type"]}],
            "anyOf": [
                {"required": ["text"], "properties": {"text": TypeAdapter(Filled).json_schema()}},
                {"properties": dict.fromkeys(("event", "type"), _NEEDS_NO_TEXT)},
            ],
        }
    )

    event: Literal[EventName, "revert"]
    text: str = Field("", max_length=MAX_ANSWER_CHARS)
    commit: str | None = Field(
        None, pattern="^[0-9a-fA-F]{7,64}$", description="The one that was read; no other is taken."
    )
    remember: bool = Field(False, description="With `revise`: also add `text` to AGENTS.md.")

    @model_validator(mode="before")
    @classmethod
    def _type_as_event(cls, posted: Any) -> Any:
        if isinstance(posted, dict) and "event" not in posted:
            return {"event" if name == "type" else name: value for name, value in posted.items()}
        return posted

    @classmethod
    def published_schema(cls) -> Json:
        schema = cls.model_json_schema()
        schema["properties"]["type"] = schema["properties"]["event"]
        return schema | {"required": []}

    def apply(self, fleet: Fleet, reference: str) -> Run:
        match self.event:
            case "cancel":
                run = fleet.cancel(reference)
            case "retry":
                run = fleet.retry(reference)
            case "approve":
                run = fleet.approve(reference, commit=self.commit)
            case "answer":
                run = fleet.answer(reference, self.text)
            case "revise":
                run = fleet.revise(reference, self.text, commit=self.commit, remember=self.remember)
            case "revert":
                run = fleet.revert(reference)
            case _:
                assert_never(self.event)
        log.info("item_steered", correlation_key=fleet.find(reference).key, action=self.event)
        return run


def brief_from_json(settings: Settings, body: bytes) -> Brief:
    if "markdown" in TypeAdapter(Json).validate_json(body):
        return brief_from_markdown(settings, PostedMarkdown.model_validate_json(body).markdown)
    posted = PostedBrief.model_validate_json(body)
    repo = posted.repo and allowed(settings, posted.repo)
    return Brief.model_validate(posted.model_dump() | {"repo": repo})


def brief_from_markdown(settings: Settings, text: str) -> Brief:
    if not text.strip():
        raise BadInput("is empty", "brief")
    brief = parse_brief(text, "brief", None)
    if not all(name.isprintable() for name in (brief.base or "", *brief.after)):
        raise BadInput("`base` and `after` hold no control characters", "brief")
    return brief.model_copy(update={"repo": brief.repo and allowed(settings, brief.repo)})
