"""What the fleet saw when it ran something."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, computed_field

from fleet.domain.contract import Lane
from fleet.domain.document import Document, Stored
from fleet.domain.excerpt import without_noise
from fleet.domain.policy import is_policy

MAX_ARGUMENT_CHARS = 4000

Status = Literal["passed", "failed", "not_run"]
Text = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode())]
"""Has `?` for the bytes of a name that is not UTF-8, so that it reads the same once stored."""


class Finding(Document):
    """One fault, in words that a builder may read: never a check's or a test's source."""

    lane: Lane
    code: str = Field(description="The fault's snake_case name.")
    subject: Text = Field("", description="What failed; free of times, paths, ports and ids.")
    criterion_id: str | None = None
    criterion: str | None = None
    sent: Text = ""
    expected: Text
    observed: Text

    model_config = Document.model_config | {"extra": "ignore"}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def signature(self) -> str:
        """Names what failed. It stays the same from round to round, and a dispute quotes it."""
        return ":".join(part for part in (self.lane, self.code, self.subject) if part)

    @property
    def full_signature(self) -> str:
        """The signature and a digest of what was observed, which tells progress from a loop."""
        digest = hashlib.sha256(without_noise(self.observed).encode()).hexdigest()
        return f"{self.signature}#{digest[:8]}"

    @property
    def summary(self) -> str:
        observed = " ".join(self.observed.split())
        if len(observed) > 300:
            observed = f"{observed[:100]} … {observed[-200:]}"
        return f"{self.signature}: expected {self.expected}; observed {observed}"


class Concern(Document):
    """Something that only a person can weigh. Work that has one never merges by itself."""

    code: str
    subject: Text = ""
    detail: Text

    @property
    def heading(self) -> str:
        subject = "" if self.subject == "." else self.subject  # The only component has no name.
        return ": ".join(filter(None, (self.code.replace("_", " "), subject)))


class Proof(Document):
    """What one test showed about one criterion. `detail` says why, unless it passed."""

    criterion_id: str
    test: str
    status: Status
    detail: str = ""
    output: str = ""


class LaneResult(Document):
    """A lane with findings has failed. One that ran nothing did not run, and says why."""

    lane: Lane
    ran: tuple[str, ...] = Field((), description="The commands and probes that really ran.")
    reason: str = Field("", description="Why nothing ran.")
    findings: tuple[Finding, ...] = ()
    concerns: tuple[Concern, ...] = ()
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
    notes: tuple[str, ...] = Field((), description="What the commit lacks of the builder's work.")


class Dispute(Document):
    """A fixer's objection to what one finding expects."""

    signature: str
    argument: str = Field(min_length=1, max_length=MAX_ARGUMENT_CHARS)


class Disputes(Stored, stored_as="Disputes"):
    raised: tuple[Dispute, ...] = ()


class ReturnedFinding(Document):
    finding: Finding
    argument: str | None = None


class Returned(Stored, stored_as="Returned"):
    """Kept for an item's whole life, so that a dispute outlasts later rounds and a moved base."""

    findings: tuple[ReturnedFinding, ...] = ()

    def adding(self, handed: Sequence[Finding], disputes: Sequence[Dispute]) -> "Returned":
        """A dispute counts only against a finding that this fixer was handed."""
        arguments = {dispute.signature: dispute.argument for dispute in disputes}
        known = {(each.finding.signature, bool(each.argument)): each for each in self.findings}
        for finding in (finding for finding in handed if is_policy(finding.code)):
            argument = arguments.get(finding.signature)
            returned = ReturnedFinding(finding=finding, argument=argument)
            known[finding.signature, bool(argument)] = returned
        return Returned(findings=tuple(known.values()))
