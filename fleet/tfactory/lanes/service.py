"""Checks that the service starts, is healthy and stays up, and that its Dockerfile starts it."""

from fleet.domain.contract import BuiltIn, Contract, Lane
from fleet.domain.evidence import Finding, LaneResult, Proof, Status
from fleet.domain.excerpt import both_ends
from fleet.git.checkout import Checkout
from fleet.onboarding.dockerfile import deploy_findings
from fleet.onboarding.entrypoint import start_command
from fleet.project.service import RunningService, health_findings
from fleet.tfactory.check_run import SHOWN_CHARS

NOT_STARTED = "The service did not start."


def deployable_lane(checkout: Checkout, contract: Contract) -> LaneResult:
    if not any(criterion.probe is BuiltIn.DEPLOYABLE for criterion in contract.criteria):
        return LaneResult(lane=Lane.STATIC)
    findings = deploy_findings(checkout, start_command(checkout, contract.commands))
    return built_in_result(
        contract, BuiltIn.DEPLOYABLE, Lane.STATIC, "the Dockerfile, read statically", findings
    )


def started(contract: Contract, service: RunningService) -> LaneResult:
    proofs = _proofs(contract, BuiltIn.STARTS, service.command, "passed")
    unhealthy = health_findings(contract, service)
    if not (service.health_path or unhealthy):
        return LaneResult(lane=Lane.API, ran=(service.command,), proofs=proofs)
    request = f"GET {service.health_path or service.health_paths[0]}"
    health = built_in_result(contract, BuiltIn.HEALTH, Lane.API, request, unhealthy)
    return health.model_copy(
        update={"ran": (service.command, request), "proofs": proofs + health.proofs}
    )


def not_started(contract: Contract, finding: Finding) -> LaneResult:
    result = built_in_result(
        contract, BuiltIn.STARTS, Lane.API, "a start of the service", [finding]
    )
    return result.model_copy(update={"reason": NOT_STARTED})


def died(contract: Contract, service: RunningService, during: str) -> LaneResult:
    finding = Finding(
        lane=Lane.API,
        code="service_died",
        sent=during,
        expected="the service keeps running",
        observed=both_ends(service.output, SHOWN_CHARS) or "it ended without a word",
    )
    return built_in_result(contract, BuiltIn.STARTS, Lane.API, service.command, [finding])


def built_in_result(
    contract: Contract, proof: BuiltIn, lane: Lane, test: str, findings: list[Finding]
) -> LaneResult:
    """The result of one built-in proof, for the criterion that stands for it."""
    criterion = next((each for each in contract.criteria if each.probe is proof), None)
    about = {"criterion_id": criterion.id, "criterion": criterion.text} if criterion else {}
    status: Status = "failed" if findings else "passed"
    return LaneResult(
        lane=lane,
        ran=(test,),
        findings=tuple(finding.model_copy(update=about) for finding in findings),
        proofs=_proofs(contract, proof, test, status, findings[0].summary if findings else ""),
    )


def _proofs(
    contract: Contract, proof: BuiltIn, test: str, status: Status, detail: str = ""
) -> tuple[Proof, ...]:
    return tuple(
        Proof(criterion_id=criterion.id, test=test, status=status, detail=detail)
        for criterion in contract.criteria
        if criterion.probe is proof
    )
