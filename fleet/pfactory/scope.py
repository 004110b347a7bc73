"""What the work must prove: the brief's own criteria, those for its prose, and a service's."""

from collections.abc import Sequence
from typing import NamedTuple

from fleet.domain.brief import Brief, BriefCriterion
from fleet.domain.contract import Criterion, Lane, Service
from fleet.domain.openapi import Api
from fleet.pfactory import criteria, wording
from fleet.pfactory.service import describes_service, must_start, service_for
from fleet.pfactory.stack import Stack


class Scope(NamedTuple):
    criteria: tuple[Criterion, ...]
    service: Service | None = None
    prose_verified: bool = True


def stated_criteria(brief: Brief) -> tuple[Criterion, ...]:
    own = (criteria.stated(each, "brief") for each in brief.criteria)
    return criteria.numbered([*own, *criteria.for_operations(Api(brief.openapi or {}))])


def find_scope(
    brief: Brief,
    prose: str,
    planned: Sequence[str] | None,
    stack: Stack,
    *,
    is_new: bool,
    has_tester: bool,
) -> Scope:
    """`planned` holds the planner's criteria, and is None if no planner read the prose."""
    stated = stated_criteria(brief)
    asked = [*stated, *_for_prose(prose, planned, has_criteria=bool(stated))]
    prose_verified = not (prose and stated and planned is None)
    said = "\n".join([prose, brief.title, *(each.text for each in brief.criteria)])
    described = describes_service(brief, said, is_new=is_new)
    has_ui = any(each.lane is Lane.BROWSER and not each.check for each in asked)
    if not (described or must_start(brief) or (is_new and has_ui)):
        return Scope(criteria.numbered(asked), None, prose_verified)
    service = service_for(brief, said, stack, is_new=is_new)
    api = Api(brief.openapi) if brief.openapi else None
    implicit = list(criteria.for_service(service, api)) if described else [criteria.starts()]
    # What the fleet adds must never be the only reason why work waits for a tester.
    tester_works = has_tester and any(each.needs_tester for each in asked)
    if described and is_new and api is None and tester_works:
        implicit += criteria.for_tester(service, said)
    return Scope(criteria.numbered([*asked, *implicit]), service, prose_verified)


def _for_prose(prose: str, planned: Sequence[str] | None, *, has_criteria: bool) -> list[Criterion]:
    """Without a planner, prose that stands alone is its own criterion."""
    if planned is not None:
        return [criteria.stated(BriefCriterion(text=text), "planner") for text in planned]
    if not has_criteria and wording.says_something(prose):
        return [criteria.stated(BriefCriterion(text=prose), "prose")]
    return []
