"""From a brief to a complete, reviewed and signed contract."""

import json
import re
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from fleet.agents.dispatcher import Dispatcher
from fleet.domain.advice import DEPARTS_FROM_STANDARDS
from fleet.domain.brief import Brief, Commands
from fleet.domain.change_requests import Doubt
from fleet.domain.contract import Contract, Provenance
from fleet.domain.contract_sections import EpicContext
from fleet.domain.document import table
from fleet.domain.environment import Environment
from fleet.domain.failure import IntentUnclear
from fleet.domain.kind import Kind
from fleet.domain.standards.conformance import standards_conformance
from fleet.domain.standards.rules import golden_path_language
from fleet.git.checkout import Checkout
from fleet.ledger.techdocs import store_pages
from fleet.onboarding.components import best_for, plan_components
from fleet.onboarding.toolchains import Toolchain, detect_toolchain
from fleet.pfactory import manifest, readiness
from fleet.pfactory.catalog_entities import main_entity
from fleet.pfactory.other_work import OtherWork
from fleet.pfactory.planner import UNREAD, Reading, consult_planner
from fleet.pfactory.scope import RepositoryFacts, find_scope, stated_criteria
from fleet.pfactory.stack import DEFAULT_LANGUAGE, find_stack
from fleet.pfactory.standards.retrieval import retrieve_house_standards
from fleet.pfactory.wording import says_something
from fleet.project.environment import find_environment
from fleet.project.project import Project
from fleet.sandbox.executor import Executor

# What a forge puts into a repository that it has just created, and a catalog entry.
_STARTER_FILE = re.compile(
    r"(readme|licen[cs]e)(\.\w+)?|\.git\w+|catalog-info\.ya?ml|fleet-project\.toml", re.I
)


def make_contract(
    executor: Executor,
    brief: Brief,
    checkout: Checkout | None,
    dispatcher: Dispatcher | None,
    *,
    base: str,
    answers: Sequence[tuple[str, str]] = (),
    now: datetime,
) -> Contract:
    """For a brief that is no item, and so has no other work beside it."""
    planning = Planning(executor, brief, checkout, dispatcher, base=base, answers=answers)
    return planning.contract(planning.consult(OtherWork()), now)


class Planning:
    """Each step raises IntentUnclear with what a person must answer."""

    def __init__(
        self,
        executor: Executor,
        brief: Brief,
        checkout: Checkout | None,
        dispatcher: Dispatcher | None,
        *,
        base: str,
        answers: Sequence[tuple[str, str]] = (),
        change_requests: tuple[str, ...] = (),
        environment: Environment | None = None,
    ) -> None:
        """`checkout` is at the base commit; None if there is no repository yet."""
        settings, commands = executor.settings, brief.commands
        has_code = checkout is not None and not all(map(_STARTER_FILE.fullmatch, checkout.files()))
        toolchain = Toolchain("none", None, commands.install, commands.test, commands)
        environment = environment or find_environment(
            executor, brief.repo or "", checkout, commands
        )
        if checkout and has_code:
            main = best_for("", plan_components(checkout, environment))
            own = main.spec.commands.model_copy(update=commands.as_json())
            toolchain = detect_toolchain(checkout, own, main.path, main.detected.language)
        stated = stated_criteria(brief)
        prose = _prose(brief, answers, has_criteria=bool(stated))
        has_planner = dispatcher is not None and dispatcher.has("planner")
        # A file's title may be only its name. An issue's is its author's own words.
        is_titled = brief.issue and has_planner and says_something(brief.title)
        if not (stated or prose or is_titled):
            raise IntentUnclear(*readiness.QUESTIONS)

        slug = manifest.project_slug(brief)
        stack = find_stack(brief, checkout if has_code else None, toolchain.language)
        standards, pages = retrieve_house_standards(
            brief, checkout, environment, settings, slug, stack.language
        )
        store_pages(settings, pages)
        default = None if has_code else DEFAULT_LANGUAGE
        stack = stack._replace(
            language=stack.language or golden_path_language(standards) or default
        )
        feature = brief.title or textwrap.shorten(brief.text, 80) or brief.correlation_key
        self._contract_with = partial(
            Contract,
            correlation_key=brief.correlation_key,
            feature=feature,
            workflow_type="refactor" if brief.refactor else "feature",
            change_mode="modify" if has_code else "greenfield",
            provenance=Provenance(
                issue_number=brief.issue,
                repo=slug,
                base_ref=base,
                baseline_commit=checkout.head if checkout else None,
            ),
            intent=_intent(prose, brief, answers),
            openapi_json=json.dumps(brief.openapi, separators=(",", ":"))
            if brief.openapi
            else None,
            commands=commands,
            project=environment.with_commands(Commands()),
            change_requests=change_requests,
            changes_tests=brief.changes_tests,
            kind_is_stated=brief.kind is not None,
            unseen_images=dispatcher.unseen_images()
            if dispatcher
            else {each.link: each.problem for each in brief.images if each.problem},
            required_commands=manifest.required_commands(toolchain, standards),
            environment=manifest.environment(stack.language, toolchain, commands.serve),
            epic_context=EpicContext(house_standards=standards),
        )

        self._executor, self._dispatcher = executor, dispatcher
        self._brief, self._prose, self._checkout = brief, prose, checkout
        has_tester = dispatcher is not None and dispatcher.has("tester")
        self._facts = RepositoryFacts(stack, not has_code, has_tester)
        self.draft = self._contract_with(criteria=stated, kind=brief.stated_kind or Kind.FEATURE)
        """What the planner reads. It is checked first, so a lapsed waiver costs no agent's turn."""
        _require_conformance(self.draft)

    def consult(
        self,
        others: OtherWork,
        *,
        red: Sequence[str] = (),
        must_build: bool = False,
        doubt: Doubt | None = None,
    ) -> Reading:
        if not (self._dispatcher and self._dispatcher.has("planner")):
            return UNREAD
        setting = (self._executor, self._dispatcher, self.draft, self._checkout, others)
        return consult_planner(*setting, red=red, must_build=must_build, doubt=doubt)

    def contract(self, reading: Reading, now: datetime) -> Contract:
        """The reading need not be a planner's."""
        brief, plan, settings = self._brief, reading.plan, self._executor.settings
        plan = plan and plan.as_one(self.draft.criteria)
        scope = find_scope(brief, self._prose, plan, self._facts)
        checks = [reading.record] if reading.record else []
        kind = brief.stated_kind or (plan.kind if plan else Kind.FEATURE)
        is_reviewed = kind is Kind.DOCS and self._dispatcher and self._dispatcher.has("reviewer")
        checks += readiness.review(scope, has_tester=bool(self._facts.has_tester or is_reviewed))
        if remedies := [check.remediation or "" for check in checks if check.status == "fail"]:
            raise IntentUnclear(*"\n".join(remedies).split("\n"))
        return self._contract_with(
            criteria=scope.criteria,
            service=scope.service,
            prose_verified=scope.prose_verified,
            kind=kind,
            reasoning=plan.reason if plan else "",
            benchmark=brief.benchmark or (plan.benchmark if plan else None) or None,
            names=plan.names if plan else (),
            foresight=plan.foresight if plan else None,
            readiness=tuple(checks),
            phases=manifest.phases(self.draft.feature, scope.criteria),
            final_acceptance=tuple(each.text for each in scope.criteria),
            tfactory=manifest.verification_profile(
                scope.criteria, self.draft.standards, settings.gates.min_diff_coverage
            ),
        ).signed(settings.signing_key(), now.astimezone(UTC).isoformat(timespec="seconds"))


def _prose(brief: Brief, answers: Sequence[tuple[str, str]], *, has_criteria: bool) -> str:
    """A person's own words. A catalog entry with nothing beside it speaks by its description."""
    own = brief.text.strip()
    if not (own or has_criteria):
        own = str(table(main_entity(brief.catalog), "metadata").get("description") or "")
    return "\n\n".join(filter(None, [own.strip(), *(answer.strip() for _, answer in answers)]))


def _intent(prose: str, brief: Brief, answers: Sequence[tuple[str, str]]) -> str:
    asked = [f"Question: {question}\nAnswer: {answer}" for question, answer in answers]
    return "\n\n".join(filter(None, [brief.text.strip() if answers else prose, *asked]))


def _require_conformance(contract: Contract) -> None:
    result = standards_conformance(contract.as_json(), None, upto="declared")
    if result["status"] == "fail":
        raise IntentUnclear(*map(_standards_question, result["reasons"]))


def _standards_question(reason: str) -> str:
    if reason.startswith("unwaived_deviation"):
        ask = "Does the waiver still apply? Correct or remove it under `waivers`"
    else:
        ask = "Should the work follow that standard? Change the brief to fit, or add to `waivers`"
    return f"{DEPARTS_FROM_STANDARDS} ({reason}). {ask}, and submit it again."


def contract_without_brief(executor: Executor, repo: str, base: Checkout) -> Contract:
    """It has no criteria and no waiver: only the base's environment and house standards."""
    brief = Brief(repo=repo)
    slug = manifest.project_slug(brief)
    environment = find_environment(executor, repo, base, Commands())
    settings, toolchain = executor.settings, Project(executor, base, environment).toolchain
    standards, _ = retrieve_house_standards(
        brief, base, environment, settings, slug, toolchain.language
    )
    return Contract(
        correlation_key="change",
        feature="A change with no brief",
        change_mode="modify",
        provenance=Provenance(repo=slug, baseline_commit=base.head),
        project=environment,
        required_commands=manifest.required_commands(toolchain, standards),
        tfactory=manifest.verification_profile((), standards, settings.gates.min_diff_coverage),
        epic_context=EpicContext(house_standards=standards),
    )
