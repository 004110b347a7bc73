"""The review that a plan must pass before it is signed."""

from fleet.domain.contract import Contract, Lane, Probe
from fleet.domain.document import Json
from fleet.pfactory import criteria, wording

QUESTIONS = (
    "What should be built or changed? Name the behaviour, and where a user meets it.",
    "How would you tell that it works? Give an example: an input or action, and its result.",
)


def entry(check: str, status: str, detail: str, remediation: str | None = None) -> Json:
    found = {"check": check, "status": status, "detail": detail}
    return found | ({"remediation": remediation} if remediation else {})


def review(contract: Contract, *, has_tester: bool) -> list[Json]:
    """Each check is `pass`, `warn` or `fail`. One that did not pass says what would mend it."""
    return [
        _intent(contract),
        *([_starts(contract)] if contract.service else []),
        _ui_lane(contract),
        _provable(contract, has_tester),
        _prose(contract),
    ]


def remediated(contract: Contract, *, has_tester: bool) -> Contract:
    """The contract with its review, after the remediations that need no person."""
    applied = {}
    if contract.service and (found := _starts(contract))["status"] == "fail":
        completed = criteria.numbered([*contract.criteria, criteria.starts()])
        contract = contract.model_copy(update={"criteria": completed})
        applied[found["check"]] = {"remediated": found["remediation"]}
    checks = review(contract, has_tester=has_tester)
    readiness = (*contract.readiness, *(each | applied.get(each["check"], {}) for each in checks))
    return contract.model_copy(update={"readiness": readiness})


def _intent(contract: Contract) -> Json:
    if any(criterion.source != "implicit" for criterion in contract.criteria):
        return entry("usable_intent", "pass", "The brief gives something to verify.")
    detail = "The brief gives nothing to verify."
    return entry("usable_intent", "fail", detail, "\n".join(QUESTIONS))


def _starts(contract: Contract) -> Json:
    if any(criterion.probe is Probe.STARTS for criterion in contract.criteria):
        return entry("starts_and_serves", "pass", "A criterion has the service start and serve.")
    detail = "This is a service, but no criterion has it start and serve."
    return entry(
        "starts_and_serves", "fail", detail, "Add the criterion that it starts and serves."
    )


def _ui_lane(contract: Contract) -> Json:
    astray = [
        each.id
        for each in contract.criteria
        if each.lane is not Lane.BROWSER
        and not each.probe
        and (each.journey or wording.is_about_ui(each.text))
    ]
    if not astray:
        return entry("ui_in_browser", "pass", "No UI criterion is outside the browser lane.")
    detail = f"UI criteria outside the browser lane: {', '.join(astray)}."
    return entry("ui_in_browser", "fail", detail, "Move them to the browser lane.")


def _provable(contract: Contract, has_tester: bool) -> Json:
    unproven = [each.id for each in contract.criteria if each.needs_tester and not has_tester]
    if not unproven:
        return entry("provable", "pass", "Every criterion has a probe, check, journey or tester.")
    return entry(
        "provable",
        "warn",
        f"Nothing can prove {', '.join(unproven)}, so the work will wait in final_review.",
        "Give each a `check` or a `journey`, or add a provider with the role tester.",
    )


def _prose(contract: Contract) -> Json:
    if contract.prose_verified:
        return entry("prose_covered", "pass", "No prose is left without criteria.")
    return entry(
        "prose_covered",
        "warn",
        "No planner read the prose: only the criteria will be verified.",
        "State what matters as criteria, or add a provider with the role planner.",
    )
