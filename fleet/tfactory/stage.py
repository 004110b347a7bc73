"""The verify stage: a verdict on a fresh clone, and a handback if it fails."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection

from fleet.domain.acceptance import Acceptance
from fleet.domain.attempt import BUILDER_ROLES
from fleet.domain.change_requests import Answers, Doubt
from fleet.domain.closing import Trial
from fleet.domain.contract import Contract
from fleet.domain.epic import SharedPlan
from fleet.domain.evidence import Disputes, Handback, LaneResult, Returned
from fleet.domain.failure import IntentUnclear
from fleet.domain.file_edits import BaseChange
from fleet.domain.kind import Kind
from fleet.domain.lifecycle import Stage, State
from fleet.domain.review import Review
from fleet.domain.verification import Verdict
from fleet.domain.work import RetryOnNewBase
from fleet.engine.clean_cache import CleanCache
from fleet.engine.handback import is_unaided, reject
from fleet.engine.job import Job, StageResult
from fleet.git.change.model import Change, Policy
from fleet.git.change.resolution import DROPPED
from fleet.ledger import attempts, documents, items
from fleet.ledger.artifacts import Artifacts
from fleet.tfactory import own_changes
from fleet.tfactory.context import Context
from fleet.tfactory.contradictions import revisit, set_aside, unexamined
from fleet.tfactory.gates.review import review_change
from fleet.tfactory.kinds import kind_of
from fleet.tfactory.tester import Tester, reexamine, write_acceptance
from fleet.tfactory.triage import Repairs
from fleet.tfactory.trial import try_on_base
from fleet.tfactory.verifier import verify

MAX_RUNS_FOR_DOCS = 3


def run(job: Job) -> StageResult:
    try:
        trial = job.documents.find(Trial)
        return try_on_base(job, trial) if trial else _verify(job)
    except IntentUnclear as question:
        if replanned := _back_to_the_planner(job, question.detail):
            return replanned
        raise


def _back_to_the_planner(job: Job, question: str) -> StageResult | None:
    """Once, since a person did not write the planner's criteria and should not have to mend one."""
    criteria = job.documents.contract().criteria
    is_planners = any(each.source == "planner" for each in criteria)
    if not is_planners or job.documents.find(Doubt) or job.documents.find(SharedPlan):
        return None
    doubt = Doubt(question=question, criteria=tuple(f"{e.id}: {e.text}" for e in criteria))

    def record(db: Connection) -> None:
        documents.keep(db, job.item.id, doubt)
        documents.drop(db, job.item.id, Acceptance, Trial)
        if attempts.has_unjudged_build(db, job.item):
            attempts.judge(db, job.item, "replanned")

    job.executor.say(f"The tester's question goes to the planner first: {question}")
    return StageResult(State.QUEUED, stage=Stage.PLAN, status="doubted", writes=record)


def _verify(job: Job) -> StageResult:
    checkout = job.work.checkout()
    if job.documents.find(RetryOnNewBase):
        checkout = job.work.follow_base(checkout)
        job.documents.drop(RetryOnNewBase)
    item, contract = job.item, job.documents.contract()
    environment = contract.project_environment
    baseline = job.baselines.get(
        environment, checkout, recheck=lambda known: known.red or known.passing_none
    )
    policy = Policy.of(contract, job.settings.gates)
    kind = kind_of(contract.kind, Change(checkout, str(item.base_commit), checkout.head, policy))
    unshown = job.dispatcher.unseen_images()  # A retry may have brought other providers.
    contract = contract.model_copy(update={"unseen_images": unshown | contract.unseen_images})
    as_it_is = contract.model_copy(update={"kind": kind})
    acceptance = None if kind is Kind.DOCS else _acceptance(job, as_it_is, baseline.red)
    cache = CleanCache(item.repo, checkout, str(item.base_commit), environment)
    cache.fill()
    with cache.copy():
        verdict = verify(
            job.executor,
            contract,
            item.repo,
            str(item.commit),
            artifacts=Artifacts(job.settings, f"{item.artifact_prefix}/{job.lease.name}"),
            base_commit=item.base_commit,
            baseline=baseline,
            acceptance=acceptance,
            repairs=_repairs(job, kind),
            reviewer=_reviewer(job),
            gates=job.lease.read(lambda db: own_changes.gates_for(db, item)),
            keep_baseline=partial(job.baselines.keep_verified, environment, checkout),
        )
    if verdict.verdict == "fail" and _replaces_a_proof(job, contract, acceptance, verdict):
        detail = (
            "A request for changes replaced a criterion's proof, so the work is verified again."
        )
        return StageResult(State.QUEUED, "proof_replaced", detail, status="reverify")
    # An approval covers the concerns that the person was shown.
    unseen = {"approved": False} if item.approved and _has_new_concerns(job, verdict) else {}

    def record(db: Connection) -> None:
        items.amend(db, item, **documents.add_verdict(db, item.id, verdict), **unseen, kind=kind)

    job.lease.write(record)
    if verdict.verdict == "blocked":
        return StageResult(
            State.BLOCKED_ENVIRONMENT, verdict.reason or "not_verified", verdict.detail
        )
    if verdict.verdict == "fail":
        return reject(job, verdict.findings)

    def close(db: Connection) -> None:
        attempts.judge(db, item, "passed")
        if all(concern.code != DROPPED for concern in verdict.concerns):
            documents.drop(db, item.id, BaseChange)

    return job.passed(
        writes=close,
        evidence={"commit": verdict.commit, "achieved_level": verdict.verification.achieved_level},
    )


def _reviewer(job: Job) -> Callable[[Context], LaneResult] | None:
    """A reviewer reads what an agent wrote."""
    if is_unaided(job) or job.lease.read(lambda db: own_changes.is_only_its_parts(db, job.item)):
        return None
    return partial(
        review_change,
        dispatcher=job.dispatcher,
        earlier=job.documents.find(Review),
        keep=job.documents.keep,
        avoid=_main_builder(job),
    )


def _before(job: Job) -> str:
    return job.lease.read(lambda db: own_changes.commit_before(db, job.item))


def _repairs(job: Job, kind: Kind) -> Repairs:
    answers = (job.documents.find(Answers) or Answers()).pairs
    builds = job.lease.read(lambda db: attempts.builds(db, job.item))
    runs = len(job.lease.read(lambda db: attempts.of_item(db, job.item.id)))
    # A repair takes a fixer's run, with a reviewer's before it and after it.
    runs += 1 + 2 * job.dispatcher.has("reviewer")
    has_runs_left = kind is not Kind.DOCS or runs <= MAX_RUNS_FOR_DOCS
    return Repairs(
        returned=job.documents.find(Returned) or Returned(),
        answer=answers[-1][1] if answers else None,
        resolved=job.documents.find(BaseChange),
        possible=has_runs_left
        and job.dispatcher.has("fixer")
        and len(builds) < job.settings.limits.max_attempts,
        unaided=is_unaided(job),
    )


def _has_new_concerns(job: Job, verdict: Verdict) -> bool:
    before = job.lease.read(lambda db: documents.last_verdict(db, job.item.id))
    shown = {concern.heading for concern in before.concerns} if before else set()
    return any(concern.heading not in shown for concern in verdict.concerns)


def _replaces_a_proof(
    job: Job, contract: Contract, acceptance: Acceptance | None, verdict: Verdict
) -> bool:
    """Asks the tester whether what fails is what a person asked to have changed."""
    item = job.item
    before = acceptance or Acceptance(base_commit=str(item.base_commit))
    failed = unexamined(contract, before, verdict.findings)
    if not (failed and job.dispatcher.has("tester")):
        return False
    tester = Tester(job.executor, job.dispatcher, contract, item.repo, _before(job), _builder(job))
    after = revisit(tester, contract, before, failed)
    job.documents.keep(after)
    return after.tests != before.tests


def _builder(job: Job) -> str | None:
    builds = job.lease.read(lambda db: attempts.builds(db, job.item))
    return builds[-1].provider if builds else None


def _main_builder(job: Job) -> str | None:
    turns = job.lease.read(lambda db: attempts.of_item(db, job.item.id))
    built = Counter(turn.provider for turn in turns if turn.role in BUILDER_ROLES)
    return max(built, key=built.__getitem__, default=None)


def _acceptance(job: Job, contract: Contract, red: tuple[str, ...]) -> Acceptance | None:
    """The tester's tests: written once, and looked at again where the fixer disputes them."""
    item, builder, acceptance = job.item, _builder(job), job.documents.find(Acceptance)
    in_force = acceptance.in_force(contract) if acceptance else contract
    setting = (job.executor, job.dispatcher, in_force, item.repo, _before(job))
    disputes, handback = job.documents.find(Disputes), job.documents.find(Handback)
    if acceptance is None:
        acceptance = write_acceptance(*setting, avoid=builder, red=red)
    elif disputes and disputes.raised and handback:
        acceptance = reexamine(
            *setting, acceptance, disputes.raised, handback.findings, avoid=builder, red=red
        )
    if disputes and handback and contract.change_requests and not job.dispatcher.has("tester"):
        acceptance = acceptance or Acceptance(base_commit=str(item.base_commit))
        failed = unexamined(contract, acceptance, handback.findings)
        acceptance = set_aside(acceptance, failed, disputes.raised)
    if acceptance:
        job.documents.keep(acceptance)
    return acceptance
