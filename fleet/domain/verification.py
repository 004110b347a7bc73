"""The verdict on one commit, and the verification block that says how much it proves."""

from typing import Literal

from pydantic import Field

from fleet.domain.document import Document, Json
from fleet.domain.evidence import Concern, Finding, Status

ValLevel = Literal["VAL-0", "VAL-1", "VAL-2", "VAL-3"]


class Level(Document):
    level: ValLevel
    status: Status
    ran: tuple[str, ...] = ()
    evidence: str | None = None
    reason: str | None = None


class Trace(Document):
    ac_id: str
    ac_text: str
    tests: tuple[str, ...] = ()
    val_level: ValLevel | None = None
    status: Status
    reason: str | None = None


class Verification(Document):
    target_level: ValLevel
    achieved_level: ValLevel
    levels: tuple[Level, ...]
    claim: str
    traceability: tuple[Trace, ...]

    @property
    def unproven(self) -> tuple[Trace, ...]:
        return tuple(trace for trace in self.traceability if trace.status != "passed")


class Verdict(Document):
    """`pass` means that nothing failed. There may still be concerns and unproven criteria."""

    verdict: Literal["pass", "fail", "blocked"]
    commit: str
    tree: str
    findings: tuple[Finding, ...] = ()
    concerns: tuple[Concern, ...] = ()
    verification: Verification
    conformance: Json | None = None
    reason: str | None = Field(None, description="The snake_case cause of `blocked`.")
    detail: str | None = None
    notes: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    start_command: str | None = Field(None, description="Installs and starts it, in a clone.")
    sandbox: str = "not sandboxed"
