"""What the gates said of one commit, and of each spoiled version of it."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field

from fleet.domain.document import Document, Stored
from fleet.domain.evidence import Concern, Finding, Text

Outcome = Literal["passed", "held", "refused", "not_judged"]
Spoiler = Literal["hunk_undone", "fault_seeded", "assertion_gutted", "test_deleted"]

_DETAIL_CHARS = 600


class Stop(Document):
    """One gate's objection. `refuses` tells a finding from a concern."""

    code: str
    subject: Text = ""
    detail: Text = ""
    refuses: bool


def _stop(said: Finding | Concern, why: str) -> Stop:
    refuses = isinstance(said, Finding)
    return Stop(code=said.code, subject=said.subject, detail=why[-_DETAIL_CHARS:], refuses=refuses)


class Judgement(Document):
    outcome: Outcome
    stops: tuple[Stop, ...] = ()
    reason: Text | None = Field(None, description="Why it was not judged.")

    @classmethod
    def of(cls, findings: Iterable[Finding], concerns: Iterable[Concern] = ()) -> Self:
        refusals = [_stop(each, each.observed) for each in findings]
        stops = (*refusals, *(_stop(each, each.detail) for each in concerns))
        return cls(outcome="refused" if refusals else "held" if stops else "passed", stops=stops)

    @classmethod
    def impossible(cls, reason: str) -> Self:
        return cls(outcome="not_judged", reason=reason)

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(stop.code for stop in self.stops))


class Spoiled(Document):
    spoiler: Spoiler
    place: Text = Field(description="`path:line`, in the commit.")
    description: Text
    judgement: Judgement


class Replayed(Stored, stored_as="ReplayedCommit"):
    """Only a commit that passed is spoiled: any other would be stopped whatever was done to it."""

    commit: str
    subject: Text
    changes_source: bool = False
    changes_tests: bool = False
    judgement: Judgement
    spoiled: tuple[Spoiled, ...] = ()
    seconds: float = 0
