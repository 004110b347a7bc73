"""What the fleet saw when it ran something."""

from typing import Literal

from pydantic import Field, computed_field

from fleet.domain.contract import Lane
from fleet.domain.document import Document, Stored

Status = Literal["passed", "failed", "not_run"]


class Finding(Document):
    """One fault, in words that a builder may read: never a check's or a test's source."""

    lane: Lane
    code: str = Field(description="The fault's snake_case name.")
    subject: str = Field("", description="What failed; free of times, paths, ports and ids.")
    criterion_id: str | None = None
    criterion: str | None = None
    sent: str = ""
    expected: str
    observed: str

    model_config = Document.model_config | {"extra": "ignore"}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def signature(self) -> str:
        return ":".join(part for part in (self.lane, self.code, self.subject) if part)

    @property
    def summary(self) -> str:
        observed = " ".join(self.observed.split())
        if len(observed) > 300:
            observed = f"{observed[:100]} … {observed[-200:]}"
        return f"{self.signature}: expected {self.expected}; observed {observed}"


class Proof(Document):
    """What one test showed about one criterion. `detail` says why, unless it passed."""

    criterion_id: str
    test: str
    status: Status
    detail: str = ""


class LaneResult(Document):
    """A lane with findings has failed. One that ran nothing did not run, and says why."""

    lane: Lane
    ran: tuple[str, ...] = Field((), description="The commands and probes that really ran.")
    reason: str = Field("", description="Why nothing ran.")
    findings: tuple[Finding, ...] = ()
    proofs: tuple[Proof, ...] = ()
    notes: tuple[str, ...] = Field((), description="For the report: waivers, tests red before.")

    @property
    def status(self) -> Status:
        if self.findings:
            return "failed"
        return "passed" if self.ran else "not_run"


class Handback(Stored, stored_as="Handback"):
    """Rejected work, as the fixer gets it in handback_received.json."""

    correlation_key: str
    commit: str
    source: str = Field(description="The factory that rejected the commit.")
    findings: tuple[Finding, ...]
    merge_commit: str | None = Field(None, description="A moved base that the work conflicts with.")


class Dispute(Document):
    """A fixer's objection to what one finding expects."""

    signature: str
    argument: str = Field(min_length=1, max_length=4000)


class Disputes(Stored, stored_as="Disputes"):
    raised: tuple[Dispute, ...] = ()
