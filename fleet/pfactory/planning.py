"""From a brief to a complete, reviewed and signed contract."""

import json
import re
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime

from fleet.agents.crew import Crew
from fleet.artifacts.techdocs import store_pages
from fleet.domain.brief import Brief, BriefCriterion
from fleet.domain.contract import Contract, Criterion, Lane, Provenance
from fleet.domain.failure import IntentUnclear
from fleet.domain.openapi import Api
from fleet.git.checkout import Checkout
from fleet.pfactory import criteria, manifest, readiness, wording
from fleet.pfactory.catalog_entities import main_entity, section
from fleet.pfactory.planner import consult_planner
from fleet.pfactory.service import describes_service, must_start, service_for
from fleet.pfactory.stack import DEFAULT_LANGUAGE, Stack, find_stack
from fleet.pfactory.standards.retrieval import attach_house_standards
from fleet.project.toolchain import Toolchain, detect_toolchain
from fleet.sandbox.bench import Bench
from fleet.standards.conformance import standards_conformance

# What a forge puts into a repository that it has just created, and a catalog entry.
_STARTER_FILE = re.compile(r"(readme|licen[cs]e)(\.\w+)?|\.git\w+|catalog-info\.ya?ml", re.I)


def make_contract(
    bench: Bench,
    brief: Brief,
    checkout: Checkout | None,
    crew: Crew | None,
    *,
    base: str,
    answers: Sequence[tuple[str, str]] = (),
    now: datetime,
) -> Contract:
    """`checkout` is at the base commit; None if there is no repository yet.

    Raises IntentUnclear with what a person must answer.
    """
    has_code = checkout is not None and not all(map(_STARTER_FILE.fullmatch, checkout.files()))
    has_tester = crew is not None and crew.has("tester")
    commands = brief.commands
    toolchain = Toolchain("none", None, commands.install, commands.lint, commands.test)
    if checkout and has_code:
        toolchain = detect_toolchain(checkout, commands)
    stack = find_stack(brief, checkout if has_code else None, toolchain.language)
    contract = Contract(
        correlation_key=brief.correlation_key,
        feature=brief.title or textwrap.shorten(brief.text, 80) or brief.correlation_key,
        workflow_type="refactor" if brief.refactor else "feature",
        change_mode="modify" if has_code else "greenfield",
        provenance=Provenance(
            issue_number=brief.issue,
            repo=manifest.project_slug(brief),
            base_ref=base,
            baseline_commit=checkout.head if checkout else None,
        ),
        criteria=criteria.numbered(_stated(brief)),
        openapi_json=json.dumps(brief.openapi, separators=(",", ":")) if brief.openapi else None,
        commands=commands,
        changes_tests=brief.changes_tests,
        required_commands=manifest.required_commands(toolchain),
        environment=manifest.environment(stack.language, toolchain, commands.serve),
    )
    prose = _prose(brief, answers, has_criteria=bool(contract.criteria))
    contract = contract.model_copy(update={"intent": _intent(prose, brief, answers)})
    if not (contract.criteria or prose):
        raise IntentUnclear(*readiness.QUESTIONS)

    contract = _with_standards(bench, contract, brief, checkout)
    contract = _with_prose(bench, contract, prose, checkout, crew)
    stack = stack._replace(language=contract.environment.get("language"))
    contract = _with_service(contract, brief, prose, stack, has_tester)
    contract = readiness.remediated(contract, has_tester=has_tester)
    if failed := [check for check in contract.readiness if check["status"] == "fail"]:
        raise IntentUnclear(
            *(line for check in failed for line in check["remediation"].split("\n"))
        )
    contract = manifest.completed(contract, bench.settings.gates.min_diff_coverage)
    _require_conformance(contract)
    timestamp = now.astimezone(UTC).isoformat(timespec="seconds")
    return contract.signed(bench.settings.signing_key(), timestamp)


def _stated(brief: Brief) -> list[Criterion]:
    operations = criteria.for_operations(Api(brief.openapi or {}))
    return [*(criteria.stated(each, "brief") for each in brief.criteria), *operations]


def _prose(brief: Brief, answers: Sequence[tuple[str, str]], *, has_criteria: bool) -> str:
    """A person's own words. A catalog entry with nothing beside it speaks by its description."""
    own = brief.text.strip()
    if not (own or has_criteria):
        own = str(section(main_entity(brief.catalog), "metadata").get("description") or "")
    return "\n\n".join(filter(None, [own.strip(), *(answer.strip() for _, answer in answers)]))


def _intent(prose: str, brief: Brief, answers: Sequence[tuple[str, str]]) -> str:
    asked = [f"Question: {question}\nAnswer: {answer}" for question, answer in answers]
    return "\n\n".join(filter(None, [brief.text.strip() if answers else prose, *asked]))


def _with_standards(
    bench: Bench, contract: Contract, brief: Brief, checkout: Checkout | None
) -> Contract:
    """The default language comes last, so that a golden path can name one first."""
    contract, pages = attach_house_standards(contract, brief, checkout, bench.settings)
    store_pages(bench.settings, pages)
    if contract.change_mode == "greenfield":
        environment = {"language": DEFAULT_LANGUAGE} | contract.environment
        contract = contract.model_copy(update={"environment": environment})
    _require_conformance(contract)  # Here too, so that a lapsed waiver costs no planner's turn.
    return contract


def _with_prose(
    bench: Bench, contract: Contract, prose: str, checkout: Checkout | None, crew: Crew | None
) -> Contract:
    """A planner adds criteria for the prose. Without one, lone prose is its own criterion."""
    if not prose:
        return contract
    planned = None
    if crew and crew.has("planner"):
        planned, record = consult_planner(bench, crew, contract, checkout)
        contract = contract.model_copy(update={"readiness": (record,)})
    if planned is not None:
        added = [criteria.stated(BriefCriterion(text=text), "planner") for text in planned]
    elif contract.criteria:
        return contract.model_copy(update={"prose_verified": False})
    elif wording.says_something(prose):
        added = [criteria.stated(BriefCriterion(text=prose), "prose")]
    else:
        added = []
    return contract.model_copy(update={"criteria": criteria.numbered([*contract.criteria, *added])})


def _with_service(
    contract: Contract, brief: Brief, prose: str, stack: Stack, has_tester: bool
) -> Contract:
    """Code that only has to start, as for a journey, gets that criterion from the review."""
    is_new = contract.change_mode == "greenfield"
    said = "\n".join([prose, brief.title, *(each.text for each in brief.criteria)])
    described = describes_service(brief, said, is_new=is_new)
    has_ui = any(each.lane is Lane.BROWSER and not each.check for each in contract.criteria)
    if not (described or must_start(brief) or (is_new and has_ui)):
        return contract
    service = service_for(brief, said, stack, is_new=is_new)
    api = Api(brief.openapi) if brief.openapi else None
    implicit = list(criteria.for_service(service, api)) if described else []
    # What the fleet adds must never be the only reason why work waits for a tester.
    tester_works = has_tester and any(each.needs_tester for each in contract.criteria)
    if described and is_new and api is None and tester_works:
        implicit += criteria.for_tester(service, said)
    everything = criteria.numbered([*contract.criteria, *implicit])
    return contract.model_copy(update={"service": service, "criteria": everything})


def _require_conformance(contract: Contract) -> None:
    result = standards_conformance(contract.as_json(), None, upto="declared")
    if result["status"] == "fail":
        raise IntentUnclear(*map(_standards_question, result["reasons"]))


def _standards_question(reason: str) -> str:
    if reason.startswith("unwaived_deviation"):
        ask = "Does the waiver still apply? Correct or remove it under `waivers`"
    else:
        ask = "Should the work follow that standard? Change the brief to fit, or add to `waivers`"
    return f"The brief departs from the house standards ({reason}). {ask}, and submit it again."
