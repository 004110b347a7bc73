"""The planner's turn: prose becomes further criteria, or questions. Its word is validated."""

import json
import re
from typing import Annotated, Any, NamedTuple

from pydantic import Field, StringConstraints, ValidationError, field_validator

from fleet.agents.crew import Crew
from fleet.agents.outbox import read_outbox
from fleet.agents.prompts import render_prompt
from fleet.agents.provider import Assignment
from fleet.artifacts.techdocs import place_pages
from fleet.domain.contract import Contract
from fleet.domain.contract_sections import ReadinessCheck
from fleet.domain.document import Document
from fleet.domain.failure import EnvironmentBlocked, IntentUnclear
from fleet.git.checkout import Checkout
from fleet.pfactory.readiness import passed, warned
from fleet.sandbox.bench import Bench

MAX_TRIES = 3
PLAN_FILE = "plan.json"

Sentence = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=3, max_length=1000, pattern=r"^[^\x00]*$"),
]
_PLAN_OPENING = re.compile(r'\{\s*"(criteria|questions)"\s*:')


class Plan(Document):
    """All that a planner may say. There is no place in it for a check, a journey or a waiver."""

    criteria: tuple[Sentence, ...] = Field((), max_length=30)
    questions: tuple[Sentence, ...] = Field((), max_length=10)

    @field_validator("criteria", "questions", mode="before")
    @classmethod
    def _texts(cls, written: Any) -> Any:
        if not isinstance(written, list):
            return () if written is None else written
        if any(isinstance(each, dict) and each.keys() - {"id", "text"} for each in written):
            raise ValueError("each is only a sentence: a planner gives no check, journey or waiver")
        return [each.get("text") if isinstance(each, dict) else each for each in written]


class Reading(NamedTuple):
    """`criteria` is None unless a planner read the prose. `record` is for the readiness review."""

    criteria: list[str] | None
    record: ReadinessCheck


def consult_planner(
    bench: Bench, crew: Crew, draft: Contract, checkout: Checkout | None
) -> Reading:
    """Raises IntentUnclear with the planner's questions."""
    pages = place_pages(bench, draft)
    rejection = ""
    for _ in range(MAX_TRIES):
        outbox = bench.folder("outbox")
        assignment = Assignment(
            role="planner",
            key=draft.correlation_key,
            prompt=render_prompt("planner", draft, outbox=outbox, pages=pages, rejection=rejection),
            checkout=checkout.copy().path if checkout else bench.folder("planner"),
            outbox=outbox,
            readable=[pages] if pages else [],
        )
        try:
            turn = crew.run(assignment)
        except EnvironmentBlocked as blocked:
            if blocked.reason != "no_provider":
                raise
            return _unread(bench, "Every planner declined.")
        written = (read_outbox(outbox, PLAN_FILE) or "").strip() or _printed(turn.reply.detail)
        if not written:
            return _unread(bench, f"The planner {turn.provider!r} gave no plan.")
        try:
            plan = _validated(bench.scrub(written), draft)
        except ValueError as fault:
            rejection = str(fault)
            bench.say(f"The plan was rejected: {rejection}")
            continue
        if plan.questions:
            raise IntentUnclear(*plan.questions)
        added = _new(plan, draft)
        detail = f"The planner {turn.provider!r} read the prose. Criteria added: {len(added)}."
        return Reading(added, passed("planner", detail))
    return _unread(bench, f"The planner's plan was rejected {MAX_TRIES} times: {rejection}")


def _unread(bench: Bench, why: str) -> Reading:
    bench.say(f"{why} Planning goes on without one.")
    remediation = f"Have the planner write $FLEET_OUTBOX/{PLAN_FILE}, or take that role from it."
    return Reading(None, warned("planner", why, remediation))


def _printed(output: str) -> str:
    """The plan that ends an agent's output, with or without a code fence."""
    openings = list(_PLAN_OPENING.finditer(output))
    if not openings:
        return ""
    text = output[openings[-1].start() :].rstrip().removesuffix("```").rstrip()
    return text if text.endswith("}") else ""


def _validated(written: str, draft: Contract) -> Plan:
    unfenced = written.removeprefix("```json").removeprefix("```").removesuffix("```")
    try:
        plan = Plan.model_validate_json(unfenced)
    except ValidationError as error:
        problems = (
            f"{json.dumps('.'.join(map(str, found['loc']))[:80] or PLAN_FILE)}: {found['msg']}"
            for found in error.errors()[:5]
        )
        raise ValueError("; ".join(problems)) from None
    is_empty = not (plan.criteria or plan.questions)
    if not plan.model_fields_set or (is_empty and not draft.criteria):
        raise ValueError("the plan has neither criteria nor questions")
    return plan


def _new(plan: Plan, draft: Contract) -> list[str]:
    """A criterion that is only repeated would lose its check, and then could not be proven."""
    known = {_gist(criterion.text) for criterion in draft.criteria}
    return list({_gist(text): text for text in plan.criteria if _gist(text) not in known}.values())


def _gist(text: str) -> str:
    return " ".join(re.sub(r"^AC-\d+:?", "", text).split()).rstrip(".").casefold()
