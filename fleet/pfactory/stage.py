"""The plan stage: settle what the work starts from, then write and sign the contract."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from fleet.domain.baseline import Baseline, RedBaseReported
from fleet.domain.brief import Brief
from fleet.domain.change_requests import ChangeRequests, Doubt
from fleet.domain.closing import BuildAnyway, Trial, Tried
from fleet.domain.contract import Contract, Lane
from fleet.domain.direct_change import DirectChange
from fleet.domain.environment import PROJECT_FILE
from fleet.domain.epic import SharedPlan
from fleet.domain.evidence import Finding, Handback
from fleet.domain.kind import Kind
from fleet.domain.lifecycle import Stage, State
from fleet.engine.job import Job, StageResult
from fleet.ledger import documents
from fleet.pfactory import direct_change, epics
from fleet.pfactory.other_work import OtherWork, await_original, duplicated, follow, other_work
from fleet.pfactory.plan import Plan
from fleet.pfactory.planner import UNREAD, Reading
from fleet.pfactory.planning import Planning
from fleet.pfactory.starting_point import planning_of, starting_point

_SHOWN_COMPONENTS = 3


def run(job: Job) -> StageResult:
    brief = job.documents.find(Brief)
    assert brief, "submitting stores the brief"
    asked = job.documents.find(ChangeRequests) or ChangeRequests()
    if amended := _amend(job, asked):
        return amended
    if direct := job.documents.find(DirectChange):
        return direct_change.make(job, brief, direct)
    if share := job.documents.find(SharedPlan):
        return (epics.plan_part if job.item.parent_id else epics.plan_whole)(job, brief, share)
    if waiting := await_original(job):
        return waiting
    checkout = starting_point(job)
    planning = planning_of(job, brief, checkout)
    baseline = job.baselines.get(
        planning.draft.project_environment, checkout, recheck=lambda known: known.passing_none
    )
    if stopped := _stop_for_red_base(job, baseline):
        return stopped
    if original := duplicated(job):
        return _signed(job, planning, UNREAD, Trial(claim="duplicate", said=original))
    has_work = job.item.has_own_work
    must_build = bool(has_work or planning.draft.unseen_images or job.documents.find(BuildAnyway))
    others = other_work(job) if job.dispatcher.has("planner") and not has_work else OtherWork()
    doubt = job.documents.find(Doubt)
    reading = planning.consult(others, red=baseline.red, must_build=must_build, doubt=doubt)
    plan = reading.plan or Plan()
    if waiting := follow(job, plan, others):
        return waiting
    if plan.parts and not (plan.nothing_to_do or has_work or brief.openapi):
        return epics.split(job, brief, plan)
    trial = None
    if plan.nothing_to_do:
        trial = Trial(claim="already_done", said=plan.nothing_to_do)
    elif (brief.stated_kind or plan.kind) is Kind.FIX and not must_build:
        trial = None if job.documents.find(Tried) else Trial(claim="fault")
    return _signed(job, planning, reading, trial)


def _signed(job: Job, planning: Planning, reading: Reading, trial: Trial | None) -> StageResult:
    """With a trial, TFactory runs the proofs on the base before any builder is paid."""
    contract = planning.contract(reading, datetime.now(UTC))
    job.executor.say(f"signed a contract with {len(contract.criteria)} criteria")

    def record(db: Connection) -> None:
        documents.keep(db, job.item.id, contract)
        documents.drop(db, job.item.id, Trial)
        if trial:
            documents.keep(db, job.item.id, trial)

    passed = job.passed(
        writes=record,
        changes={"kind": contract.kind},
        evidence={"criteria": len(contract.criteria)},
    )
    return replace(passed, stage=Stage.VERIFY, status="planned") if trial else passed


def _amend(job: Job, asked: ChangeRequests) -> StageResult | None:
    """Adds a person's request to the signed contract, and sends the work to a fixer.

    None if the contract holds every request already, or must be made anew.
    """
    is_signed = job.lease.read(lambda db: documents.stored(db, job.item.id, Contract))
    contract = job.documents.contract() if asked.requests and is_signed else None
    if contract is None or Counter(asked.for_agents) <= Counter(contract.change_requests):
        return None
    signed_at = datetime.now(UTC).isoformat(timespec="seconds")
    amended = contract.model_copy(update={"change_requests": asked.for_agents})
    finding = Finding(
        lane=Lane.STATIC,
        code="changes_requested",
        expected="the work as it is, with the change that a person asked for after reading it",
        observed=asked.requests[-1].text,
    )
    handback = Handback(
        correlation_key=job.item.key,
        commit=str(job.item.commit),
        source="person",
        findings=(finding,),
    )

    def record(db: Connection) -> None:
        documents.keep(db, job.item.id, amended.signed(job.settings.signing_key(), signed_at))
        documents.keep(db, job.item.id, handback)

    return StageResult(
        State.QUEUED, "changes_requested", stage=Stage.REPAIR, status="amended", writes=record
    )


def _stop_for_red_base(job: Job, baseline: Baseline) -> StageResult | None:
    """Stops the item if a component of its base passes none of its tests.

    A person who has been told, and has the item run again, wants it to go on.
    """
    if not baseline.passing_none or job.documents.find(RedBaseReported):
        return None
    problems = [
        f"{'The base commit' if name == '.' else f'The component {name}'} has tests, but {why}"
        for name, why in baseline.passing_none.items()
    ]
    headline, _, output = "\n\n".join(problems[:_SHOWN_COMPONENTS]).partition("\n")
    remedy = (
        f"State what they need (`services`, `env`, `setup` or `test`) in {PROJECT_FILE}; `fleet "
        "onboard` works one out and tries it. If this brief is meant to mend them, `fleet retry "
        f"{job.item.key}` goes on regardless."
    )
    return StageResult(
        State.BLOCKED_ENVIRONMENT,
        "base_tests_fail",
        f"{headline}\n{remedy}\n{output}",
        writes=lambda db: documents.keep(db, job.item.id, RedBaseReported()),
    )
