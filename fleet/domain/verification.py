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


class ProofRecord(Document):
    """What was run for a criterion. It holds a check's source, so builders never get it."""

    test: str
    command: str = Field(description="The shell command, the journey's steps or the request.")
    status: Status
    on_base: Status | None = Field(None, description="Null if it was not tried on the base.")
    artifact: str | None = Field(None, description="The log that holds its output.")


class Trace(Document):
    ac_id: str
    ac_text: str
    tests: tuple[str, ...] = ()
    val_level: ValLevel | None = None
    status: Status
    reason: str | None = None
    shows: Literal["new", "preserved"] | None = Field(
        None, description="Of a proven criterion: `new` if its proof does not pass on the base."
    )
    proofs: tuple[ProofRecord, ...] = ()


class Verification(Document):
    target_level: ValLevel
    achieved_level: ValLevel
    levels: tuple[Level, ...]
    claim: str
    traceability: tuple[Trace, ...]

    @property
    def unproven(self) -> tuple[Trace, ...]:
        return tuple(trace for trace in self.traceability if trace.status != "passed")


class ChangedTests(Document):
    """The project's own tests that speak for the change. All of them pass with it."""

    new: tuple[str, ...] = Field((), description="These fail on the base's code.")
    preserved: tuple[str, ...] = Field((), description="These pass on the base's code too.")


class Mutation(Document):
    """How the tests fared against small faults that were put into the changed lines."""

    killed: int = Field(0, description="The faults that made a test fail.")
    survivors: tuple[str, ...] = Field((), description="Those that no test noticed.")
    seconds: float = Field(0, description="The time that all of this took.")


class Verdict(Document):
    """`pass` means that nothing failed. There may still be concerns and unproven criteria."""

    verdict: Literal["pass", "fail", "blocked"]
    commit: str
    tree: str
    findings: tuple[Finding, ...] = ()
    concerns: tuple[Concern, ...] = ()
    verification: Verification
    changed_tests: ChangedTests | None = None
    mutation: Mutation | None = None
    conformance: Json | None = None
    reason: str | None = Field(None, description="The snake_case cause of `blocked`.")
    detail: str | None = None
    notes: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    start_command: str | None = Field(None, description="Installs and starts it, in a clone.")
    sandbox: str = "not sandboxed"
