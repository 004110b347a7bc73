"""What the lane has seen so far, and what that proves about each criterion."""

from collections.abc import Callable, Sequence

from fleet.domain.contract import API_PROOFS, BuiltIn, Criterion, Lane
from fleet.domain.evidence import Finding, Proof, Status
from fleet.domain.openapi import Operation
from fleet.tfactory.lanes.api.client import Exchange
from fleet.tfactory.lanes.api.responses import Breach

Claim = tuple[BuiltIn | None, str, str]
"""A built-in proof, and the operation and the field that it is about."""
PERSISTENCE: Claim = (BuiltIn.PERSISTENCE, "", "")


def works(operation: Operation) -> Claim:
    return BuiltIn.OPERATION, operation.name, ""


def claim_of(criterion: Criterion) -> Claim:
    if criterion.probe == BuiltIn.PERSISTENCE:
        return PERSISTENCE
    return criterion.probe, criterion.operation or "", criterion.field or ""


class Claims:
    def __init__(self, criteria: Sequence[Criterion], scrub: Callable[[str], str]) -> None:
        self.criteria = [criterion for criterion in criteria if criterion.probe in API_PROOFS]
        self.findings: dict[str, Finding] = {}
        self._scrub = scrub
        self._notes: dict[str, None] = {}
        self._proven: dict[Claim, str] = {}
        self._failed: dict[Claim, Finding] = {}
        self._obstacles: dict[Claim, str] = {}

    def prove(self, claim: Claim, test: str) -> None:
        self._proven.setdefault(claim, test)

    def obstruct(self, claim: Claim, reason: str) -> None:
        """Record why `claim` could not be tested.

        The reason is reported if nothing later proves or fails it.
        """
        self._obstacles.setdefault(claim, self._scrub(reason))

    def note(self, text: str) -> None:
        self._notes[self._scrub(text)] = None

    def fault(
        self, operation: Operation, breach: Breach, exchange: Exchange, claim: Claim | None = None
    ) -> None:
        observed = f"{breach.remark}, in: {exchange.answer}" if breach.remark else exchange.answer
        finding = Finding(
            lane=Lane.API,
            code=breach.code,
            subject=f"{operation.name} {breach.field}".strip(),
            sent=exchange.sent,
            expected=breach.expected,
            observed=observed,
        )
        self.add(finding, claim or works(operation))

    def add(self, finding: Finding, claim: Claim | None) -> None:
        update = {name: self._scrub(getattr(finding, name)) for name in ("sent", "observed")}
        if criterion := next((c for c in self.criteria if claim_of(c) == claim), None):
            update |= {"criterion_id": criterion.id, "criterion": criterion.text}
        finding = self.findings.setdefault(finding.signature, finding.model_copy(update=update))
        if claim:
            self._failed.setdefault(claim, finding)

    def has_failed(self, claim: Claim) -> bool:
        return claim in self._failed

    def is_decided(self, claim: Claim) -> bool:
        return claim in self._failed or claim in self._proven

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes)

    def proofs(self, otherwise: str) -> tuple[Proof, ...]:
        return tuple(self._proof(criterion, otherwise) for criterion in self.criteria)

    def _proof(self, criterion: Criterion, otherwise: str) -> Proof:
        claim = claim_of(criterion)
        test = " ".join(filter(None, ("API probe:", *claim)))
        status: Status
        if claim in self._failed:
            status, detail = "failed", self._failed[claim].summary
        elif claim in self._proven:
            status, detail, test = "passed", "", self._proven[claim]
        else:
            status, detail = "not_run", self._obstacles.get(claim, otherwise)
        return Proof(criterion_id=criterion.id, test=test, status=status, detail=detail)
