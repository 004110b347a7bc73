"""The findings about policy that went back to a fixer, and what the fixer said about them."""

from collections.abc import Sequence

from fleet.domain.document import Document, Stored
from fleet.domain.evidence import Dispute, Finding
from fleet.domain.policy import is_policy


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
