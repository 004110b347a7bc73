"""The planner's turn: prose becomes further criteria, or questions. Its word is validated."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fleet.agents.dispatcher import Dispatcher
from fleet.agents.instructions import Instructions, read_instructions
from fleet.agents.outbox import find_answer, parse_answer, write_outbox
from fleet.agents.prompts import render_prompt
from fleet.agents.provider import Assignment
from fleet.domain.change_requests import Doubt
from fleet.domain.contract import Contract
from fleet.domain.contract_sections import ReadinessCheck
from fleet.domain.document import Json
from fleet.domain.failure import EnvironmentBlocked, IntentUnclear
from fleet.git.checkout import Checkout
from fleet.ledger.techdocs import place_pages
from fleet.pfactory.other_work import OtherWork
from fleet.pfactory.plan import Plan
from fleet.pfactory.readiness import passed, warned
from fleet.project.ready import Ready, made_ready
from fleet.sandbox.executor import Executor

MAX_TRIES = 3
PLAN_FILE = "plan.json"
_OPENING_KEYS = ("kind", "criteria", "questions", "nothing_to_do", "duplicate_of", "parts")


class Reading(NamedTuple):
    """`plan` is None unless a planner read the prose. `record` is for the readiness review."""

    plan: Plan | None
    record: ReadinessCheck | None


UNREAD = Reading(None, None)


def consult_planner(
    executor: Executor,
    dispatcher: Dispatcher,
    draft: Contract,
    checkout: Checkout | None,
    others: OtherWork,
    *,
    red: Sequence[str] = (),
    must_build: bool = False,
    doubt: Doubt | None = None,
) -> Reading:
    """Raises IntentUnclear with the planner's questions."""
    with _installed(checkout, draft) as ready:
        facts: Json = {"others": others.lines, "red": red, "must_build": must_build, "doubt": doubt}
        facts |= {"ready": ready} if ready else {}
        reading = _ask(executor, dispatcher, draft, checkout, ready, others, facts)
    if reading.plan and must_build:
        plan = reading.plan
        overruled = plan.model_copy(update={"nothing_to_do": "", "duplicate_of": ""})
        return reading._replace(
            plan=overruled if plan.criteria or overruled.parts or plan.needs_criteria else None
        )
    return reading


@contextlib.contextmanager
def _installed(checkout: Checkout | None, draft: Contract) -> Iterator[Ready | None]:
    if checkout is None:
        yield None
    else:
        with made_ready(checkout.copy(), checkout.head, draft) as ready:
            yield ready


def _ask(
    executor: Executor,
    dispatcher: Dispatcher,
    draft: Contract,
    checkout: Checkout | None,
    ready: Ready | None,
    others: OtherWork,
    facts: Json,
) -> Reading:
    pages = place_pages(executor, draft)
    rejection = ""
    for _ in range(MAX_TRIES):
        outbox = executor.folder("outbox")
        write_outbox(outbox, "other-work.md", "\n\n".join(f"# {text}" for text in others.texts))
        assignment = Assignment(
            role="planner",
            key=draft.correlation_key,
            prompt=render_prompt(
                "planner",
                draft,
                outbox=outbox,
                pages=pages,
                rejection=rejection,
                protected=executor.settings.gates.protected_paths,
                **facts,
            ),
            checkout=ready.shell.cwd if ready else executor.folder("planner"),
            instructions=read_instructions(checkout) if checkout else Instructions(),
            outbox=outbox,
            readable=[pages] if pages else [],
        )
        try:
            turn = dispatcher.run(assignment.within(ready.shell) if ready else assignment)
        except EnvironmentBlocked as blocked:
            if blocked.reason != "no_provider":
                raise
            return _unread(executor, "Every planner declined.")
        written = find_answer(outbox, PLAN_FILE, turn.reply.detail, _OPENING_KEYS)
        if not written:
            return _unread(executor, f"The planner {turn.provider!r} gave no plan.")
        try:
            plan = _validated(executor.scrubber.answer(written), draft, others)
        except ValueError as fault:
            rejection = str(fault)
            executor.say(f"The plan was rejected: {rejection}")
            continue
        if plan.questions:
            raise IntentUnclear(*plan.questions)
        plan = _without_repeats(plan, draft)
        added = len(plan.criteria)
        detail = f"The planner {turn.provider!r} read the brief. Criteria added: {added}."
        return Reading(plan, passed("planner", detail))
    return _unread(executor, f"The planner's plan was rejected {MAX_TRIES} times: {rejection}")


def _unread(executor: Executor, why: str) -> Reading:
    executor.say(f"{why} Planning goes on without one.")
    remediation = f"Have the planner write $FLEET_OUTBOX/{PLAN_FILE}, or take that role from it."
    return Reading(None, warned("planner", why, remediation))


def _validated(written: str, draft: Contract, others: OtherWork) -> Plan:
    plan = parse_answer(Plan, PLAN_FILE, written)
    if strangers := {*plan.after, plan.duplicate_of} - {*others.items, ""}:
        raise ValueError(f"{min(strangers)!r} is not the key of any work that is listed")
    is_empty = plan.needs_criteria and not (plan.criteria or plan.questions)
    if not plan.model_fields_set or (is_empty and not draft.criteria):
        raise ValueError("the plan has neither criteria nor questions")
    named = {text for part in plan.parts for text in part.criteria if re.fullmatch(r"AC-\d+", text)}
    if missing := named - {each.id for each in draft.criteria}:
        raise ValueError(f"a part names {min(missing)}, which is no listed criterion's id")
    known = {each.text for each in draft.criteria} | {each.text for each in plan.criteria}
    if unknown := set(plan.browser) - known - {each.id for each in draft.criteria}:
        raise ValueError(f"`browser` names {min(unknown)!r}, which is no listed criterion's id")
    return plan


def _without_repeats(plan: Plan, draft: Contract) -> Plan:
    """A criterion that is only repeated would lose its check, and then could not be proven."""
    ids = {_gist(each.text): each.id for each in draft.criteria}
    planned = {_gist(each.text): each for each in plan.criteria}
    marked = [ids[gist] for gist, each in planned.items() if gist in ids and each.browser]
    return plan.model_copy(
        update={
            "criteria": tuple(each for gist, each in planned.items() if gist not in ids),
            "browser": (*plan.browser, *marked),
        }
    )


def _gist(text: str) -> str:
    return " ".join(re.sub(r"^AC-\d+:?", "", text).split()).rstrip(".").casefold()
