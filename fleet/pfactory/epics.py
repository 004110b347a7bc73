"""Splits a brief into parts, plans each of them, and then the check of those parts together."""

from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from fleet.domain.acceptance import Acceptance, AcceptanceTest
from fleet.domain.brief import Brief, BriefCriterion
from fleet.domain.change_requests import Answers
from fleet.domain.contract import Contract
from fleet.domain.epic import AWAITS_PARTS, WAITING_FOR_PARTS, SharedPlan
from fleet.domain.failure import IntentUnclear
from fleet.domain.kind import Kind
from fleet.domain.lifecycle import Stage, State
from fleet.engine.alerts import tell_issue
from fleet.engine.epics import NewPart, add_parts
from fleet.engine.job import Job, StageResult
from fleet.engine.stacking import stack_on
from fleet.git.checkout import Checkout
from fleet.ledger import documents, items
from fleet.pfactory.plan import Part, Plan
from fleet.pfactory.planner import Reading
from fleet.pfactory.readiness import passed
from fleet.pfactory.starting_point import base_checkout, planning_of, starting_point

_PLANNED_FOR_ALL = {
    *("kind", "benchmark", "names", "reason"),
    *("refactor", "changes_tests", "changes_protected"),
}
_STATED_FOR_ALL = (
    *("repo", "base", "commands", "catalog", "images", "benchmark"),
    *("changes_tests", "refactor", "waivers"),
)


def split(job: Job, brief: Brief, plan: Plan) -> StageResult:
    """The parts are added in the transaction that ends the stage, so there are all or none."""
    before = job.work.record.upstream or str(job.item.base_commit)
    kind = brief.stated_kind or plan.kind
    own = SharedPlan(plan=plan.model_dump(mode="json", exclude={"parts", "kind"}), before=before)
    share = SharedPlan(plan=plan.model_dump(mode="json", include=_PLANNED_FOR_ALL), before=before)
    answers = job.documents.find(Answers) or Answers()
    parts = [
        NewPart(_brief_of(part, brief, plan, answers), share, part.after) for part in plan.parts
    ]

    def record(db: Connection) -> None:
        if not (parent := items.get(db, job.item.id)).cancel_requested:
            documents.keep(db, parent.id, own)
            add_parts(db, parent, parts)
            listed = "\n".join(f"{each.key}: {each.title}" for each in items.parts(db, parent))
            tell_issue(db, job.settings, parent._replace(reason=AWAITS_PARTS, detail=listed))

    job.executor.say(f"split into {len(parts)} parts")
    waiting = StageResult(State.WAITING, AWAITS_PARTS, WAITING_FOR_PARTS, status="split")
    return replace(waiting, writes=record, changes={"kind": kind})


def _brief_of(part: Part, whole: Brief, plan: Plan, answers: Answers) -> Brief:
    own = {each.text: each for each in whole.criteria}
    own |= {f"AC-{number}": each for number, each in enumerate(whole.criteria, 1)}
    others = "\n".join(f"- {each.title}" for each in plan.parts if each is not part)
    text = (
        part.text,
        f'This is one part of "{whole.title}". Do only this part. The others are:\n{others}',
        f"The whole brief, as background:\n\n{whole.text}",
        *(f"Question: {question}\nAnswer: {answer}" for question, answer in answers.pairs),
    )
    return Brief(
        **{name: getattr(whole, name) for name in _STATED_FOR_ALL},
        kind=whole.kind,
        title=part.title,
        text="\n\n".join(filter(None, text)),
        criteria=tuple(own.get(each) or BriefCriterion(text=each) for each in part.criteria),
    )


def plan_part(job: Job, brief: Brief, share: SharedPlan) -> StageResult:
    contract = _contract(job, brief, Plan.model_validate(share.plan), starting_point(job))
    return job.passed(
        writes=lambda db: documents.keep(db, job.item.id, contract),
        changes={"kind": contract.kind},
        evidence={"criteria": len(contract.criteria)},
    )


def plan_whole(job: Job, brief: Brief, share: SharedPlan) -> StageResult:
    """A parent has nothing to build, until one of its criteria fails on the parts together."""
    _respect_reverts(job)
    checkout = starting_point(job) if job.item.has_own_work else _combine(job)
    if checkout is None:
        return StageResult(State.QUEUED, stage=Stage.MERGE, status="combined")
    plan = Plan.model_validate(share.plan)
    proven: dict[str, AcceptanceTest] = {}
    # The proof of a kind compares a change with its base, and each part has had that.
    keeps_behaviour = plan.refactor or job.item.kind not in (Kind.FEATURE, Kind.FIX)
    plan = plan.model_copy(update={"refactor": keeps_behaviour})
    brief = brief.model_copy(update={"kind": None})
    if not (brief.criteria or plan.criteria):
        proven, texts = _proofs(job)
        criteria = tuple(BriefCriterion(text=text) for text in proven or texts)
        brief = brief.model_copy(update={"criteria": criteria})
    contract = _contract(job, brief, plan, checkout)
    tests = tuple(
        proven[each.text].model_copy(update={"criterion": each.id})
        for each in contract.criteria
        if each.text in proven
    )

    def record(db: Connection) -> None:
        documents.keep(db, job.item.id, contract)
        if tests:
            documents.keep(db, job.item.id, Acceptance(base_commit=share.before, tests=tests))

    if job.item.has_own_work:
        return job.passed(writes=record)
    return StageResult(State.QUEUED, stage=Stage.VERIFY, status="combined", writes=record)


def _respect_reverts(job: Job) -> None:
    """A fixer would otherwise build again what a person took back."""
    parts = job.lease.read(lambda db: items.parts(db, job.item))
    related = job.lease.read(lambda db: items.relatives(db, parts))
    undone = {each.reverts_id for each in related if each.state is State.MERGED}
    keys = ", ".join(part.key for part in parts if part.id in undone)
    question = (
        f"{keys} was reverted, so a criterion of the whole may fail. Should a builder mend that, "
        "and how? If not, cancel this item: its merged parts stay."
    )
    answers = job.documents.find(Answers) or Answers()
    if keys and not any(question in asked for asked, _ in answers.pairs):
        raise IntentUnclear(question)


def _combine(job: Job) -> Checkout | None:
    """The parts together on the base branch, as the parent's commit. None if that is verified."""
    stack = stack_on(job.lease, base_checkout(job), str(job.item.base))
    record = job.work.record.model_copy(update=stack.placement)
    is_signed = job.lease.read(lambda db: documents.stored(db, job.item.id, Contract))
    if is_signed and job.item.verified and stack.checkout.tree() == job.item.tree:
        job.work.note(record)
        return None
    job.work.save(stack.checkout, record, base_commit=stack.checkout.head)
    return stack.checkout


def _contract(job: Job, brief: Brief, plan: Plan, checkout: Checkout) -> Contract:
    record = passed("planner", "The planner read the prose when it split the brief.")
    return planning_of(job, brief, checkout).contract(Reading(plan, record), datetime.now(UTC))


def _ids(db: Connection, job: Job) -> list[int]:
    return [part.id for part in items.parts(db, job.item)]


def _proofs(job: Job) -> tuple[dict[str, AcceptanceTest], list[str]]:
    """The tester's tests by their criteria's words, and the words of all the parts' criteria."""
    contracts = job.lease.read(lambda db: documents.of_items(db, _ids(db, job), Contract))
    written = job.lease.read(lambda db: documents.of_items(db, _ids(db, job), Acceptance))
    briefs = job.lease.read(lambda db: documents.of_items(db, _ids(db, job), Brief))
    proven = {
        each.text: test
        for number, contract in sorted(contracts.items())
        for each in contract.criteria
        if number in written and (test := written[number].test_of(each.id))
    }
    texts = (each.text for _, brief in sorted(briefs.items()) for each in brief.criteria)
    return proven, list(dict.fromkeys(texts))
