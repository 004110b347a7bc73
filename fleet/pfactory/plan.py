"""All that a planner may say. There is no place in it for a check, a journey or a waiver."""

import graphlib
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from fleet.domain.contract import Criterion, Foresight
from fleet.domain.document import Document
from fleet.domain.kind import Kind

MAX_PARTS = 20
Sentence = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=3, max_length=1000, pattern=r"^[^\x00]*$"),
]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=300, pattern=r"^[^\x00\n]*$"),
]
Prose = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=4000, pattern=r"^[^\x00]*$")
]


def _text(most: int, pattern: str = r"^[^\x00]*$", least: int = 1) -> StringConstraints:
    return StringConstraints(
        strip_whitespace=True, min_length=least, max_length=most, pattern=pattern
    )


class Part(Document):
    title: Annotated[str, _text(200, r"^[^\x00\r\n]*$")]
    text: Annotated[str, _text(20_000, least=0)] = ""
    criteria: tuple[Annotated[str, _text(1000, least=3)], ...] = Field(
        min_length=1, max_length=30, description="Sentences, or ids of the brief's own criteria."
    )
    after: tuple[int, ...] = Field((), max_length=MAX_PARTS, description="Counted from 1.")


def check_order(parts: Sequence[Part]) -> Sequence[Part]:
    """Raises ValueError, for the planner, if the parts cannot be built in any order."""
    graph = {number: part.after for number, part in enumerate(parts, 1)}
    for number, after in graph.items():
        if unknown := set(after) - graph.keys():
            raise ValueError(
                f"part {number} is after {min(unknown)}, but the parts are 1 to {len(parts)}"
            )
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(map(str, error.args[1]))
        raise ValueError(f"the parts' `after` forms a cycle: {cycle}") from None
    return parts


class PlannedCriterion(Document):
    text: Sentence
    browser: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return {"text": written}
        if written.keys() - {"id", "text", "browser"}:
            raise ValueError("each is only a sentence: a planner gives no check, journey or waiver")
        return {name: value for name, value in written.items() if name != "id"}


class Plan(Document):
    """What a planner leaves as None, it has not declared."""

    criteria: tuple[PlannedCriterion, ...] = Field((), max_length=30)
    questions: tuple[Sentence, ...] = Field((), max_length=10)
    service: bool | None = None
    stores_data: bool | None = None
    browser: tuple[Name, ...] = Field((), description="Ids of the brief's own criteria.")
    names: tuple[Name, ...] = Field((), max_length=100, description="For builder and tester.")
    refactor: bool = False
    changes_tests: tuple[Name, ...] = Field((), max_length=200)
    changes_protected: tuple[Name, ...] = Field((), max_length=50)
    reason: Prose = ""
    kind: Kind = Kind.FEATURE
    benchmark: Prose = ""
    nothing_to_do: Prose = Field("", description="Why the base already does what is asked.")
    duplicate_of: Prose = Field("", description="The key of an item that does the same.")
    after: tuple[Name, ...] = Field((), max_length=20, description="The keys of items to follow.")
    parts: Annotated[tuple[Part, ...], AfterValidator(check_order)] = Field(
        (), max_length=MAX_PARTS
    )

    @field_validator("questions", mode="before")
    @classmethod
    def _texts(cls, written: Any) -> Any:
        if not isinstance(written, list):
            return written
        return [each.get("text") if isinstance(each, dict) else each for each in written]

    @field_validator("duplicate_of", "after", mode="before")
    @classmethod
    def _issue_numbers(cls, written: Any) -> Any:
        if isinstance(written, list):
            return [cls._issue_numbers(each) for each in written]
        return str(written).removeprefix("#") if type(written) in (str, int) else written

    @property
    def needs_criteria(self) -> bool:
        return not (self.nothing_to_do or self.duplicate_of or self.parts)

    def as_one(self, known: Sequence[Criterion]) -> "Plan":
        """For work that cannot be split: the parts' criteria, less the `known`, become its own."""
        own = {each.text for each in self.criteria} | {w for c in known for w in (c.id, c.text)}
        texts = dict.fromkeys(text for part in self.parts for text in part.criteria)
        added = (PlannedCriterion(text=text) for text in texts if text not in own)
        return self.model_copy(update={"criteria": (*self.criteria, *added), "parts": ()})

    def needs_browser(self, criterion: Criterion) -> bool:
        named = {*self.browser, *(each.text for each in self.criteria if each.browser)}
        return not criterion.probe and not named.isdisjoint((criterion.id, criterion.text))

    @property
    def foresight(self) -> Foresight | None:
        if not (self.refactor or self.changes_tests or self.changes_protected):
            return None
        return Foresight(
            reason=self.reason.strip() or "the brief needs it.",
            refactor=self.refactor,
            changes_tests=self.changes_tests,
            changes_protected=self.changes_protected,
        )
