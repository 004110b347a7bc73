"""The review that a plan must pass before it is signed."""

from fleet.domain.contract import BuiltIn, Lane
from fleet.domain.contract_sections import ASSUMED, ReadinessCheck
from fleet.pfactory.scope import Scope

QUESTIONS = (
    "What should be built or changed? Name the behaviour, and where a user meets it.",
    "How would you tell that it works? Give an example: an input or action, and its result.",
)


def passed(check: str, detail: str) -> ReadinessCheck:
    return ReadinessCheck(check=check, status="pass", detail=detail)


def warned(check: str, detail: str, remediation: str) -> ReadinessCheck:
    return ReadinessCheck(check=check, status="warn", detail=detail, remediation=remediation)


def _failed(check: str, detail: str, remediation: str) -> ReadinessCheck:
    return ReadinessCheck(check=check, status="fail", detail=detail, remediation=remediation)


def review(scope: Scope, *, has_tester: bool) -> list[ReadinessCheck]:
    return [
        _intent(scope),
        *([_starts(scope)] if scope.service else []),
        _ui_lane(scope),
        _provable(scope, has_tester),
        _prose(scope),
        *([_assumed(scope)] if scope.assumed else []),
    ]


def _intent(scope: Scope) -> ReadinessCheck:
    if any(criterion.source != "implicit" for criterion in scope.criteria):
        return passed("usable_intent", "The brief gives something to verify.")
    return _failed("usable_intent", "The brief gives nothing to verify.", "\n".join(QUESTIONS))


def _starts(scope: Scope) -> ReadinessCheck:
    if any(criterion.probe is BuiltIn.STARTS for criterion in scope.criteria):
        return passed("starts_and_serves", "A criterion has the service start and serve.")
    detail = "This is a service, but no criterion has it start and serve."
    return _failed("starts_and_serves", detail, "Add the criterion that it starts and serves.")


def _ui_lane(scope: Scope) -> ReadinessCheck:
    astray = [
        each.id
        for each in scope.criteria
        if (each.lane is Lane.BROWSER and not (scope.service or each.check))
        or (each.journey and each.lane is not Lane.BROWSER)
    ]
    if not astray:
        return passed("ui_in_browser", "Every UI criterion has the browser lane and a service.")
    detail = f"UI criteria that no browser could reach: {', '.join(astray)}."
    return _failed("ui_in_browser", detail, "Give them the browser lane, and a service.")


def _provable(scope: Scope, has_tester: bool) -> ReadinessCheck:
    unproven = [each.id for each in scope.criteria if each.needs_tester and not has_tester]
    if not unproven:
        return passed("provable", "Every criterion has a probe, check, journey or tester.")
    return warned(
        "provable",
        f"Nothing can prove {', '.join(unproven)}, so the work will wait for review.",
        "Give each a `check` or a `journey`, or add a provider with the role tester.",
    )


def _prose(scope: Scope) -> ReadinessCheck:
    if scope.prose_verified:
        return passed("prose_covered", "No prose is left without criteria.")
    return warned(
        "prose_covered",
        "No planner read the prose: only the criteria will be verified.",
        "State what matters as criteria, or add a provider with the role planner.",
    )


def _assumed(scope: Scope) -> ReadinessCheck:
    return warned(
        ASSUMED,
        f"Assumed, since nobody declared it: {'; '.join(scope.assumed)}.",
        "State `service` or `stores_data` in the front matter, or give a catalog entry.",
    )
