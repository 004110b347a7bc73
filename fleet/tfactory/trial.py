"""Runs the proofs on the base alone: to reproduce a fault, or to see if there is nothing to do."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from fleet.domain.acceptance import Acceptance
from fleet.domain.closing import ALREADY_DONE, DUPLICATE, BuildAnyway, PlannedOrder, Trial, Tried
from fleet.domain.contract import UPKEEP, Contract, Criterion, Lane
from fleet.domain.evidence import Finding
from fleet.domain.excerpt import both_ends
from fleet.domain.kind import Kind
from fleet.domain.lifecycle import Stage, State
from fleet.domain.verification import Trace
from fleet.engine.clean_cache import CleanCache
from fleet.engine.closing import close
from fleet.engine.handback import reject
from fleet.engine.job import Job, StageResult
from fleet.ledger import attempts, documents
from fleet.tfactory.installation import Installation
from fleet.tfactory.proving import traces_on_base
from fleet.tfactory.tester import NOTHING_NEW, write_acceptance
from fleet.tfactory.vetting import PASSES_ALREADY, run_in_empty_folder

# Their criteria hold before the work as well as after it.
_NEVER_DONE_ALREADY = (Kind.REFACTOR, Kind.TESTS, Kind.PERFORMANCE)
_SHOWN = 20


def try_on_base(job: Job, trial: Trial) -> StageResult:
    contract, commit = job.documents.contract(), str(job.item.base_commit)
    checkout, environment = job.work.checkout(), contract.project_environment
    baseline = job.baselines.find(environment, checkout)
    acceptance = _acceptance(job, contract, trial, baseline.red if baseline else ())
    cache = CleanCache(job.item.repo, checkout, commit, environment)
    cache.fill()
    with cache.copy():
        base = Installation(job.executor, checkout, commit, environment)
        asked = [each for each in contract.criteria if each.probe not in UPKEEP]
        found = traces_on_base(base, contract, acceptance)
        traces = [found[each.id] for each in asked]
        doubt = None if trial.claim == "fault" else _doubt(base, contract, asked, traces)
    failures = tuple(_line(each) for each in traces if each.status == "failed")[:_SHOWN]
    evidence = "\n".join(
        [
            f"Fleet ran the proofs on {job.item.base} at {commit[:12]}:",
            *map(_line, traces[:_SHOWN]),
            *([] if contract.prose_verified else ["The brief's prose has no proof of its own."]),
        ]
    )
    job.executor.say(evidence)
    if trial.claim == DUPLICATE:
        return _as_duplicate(job, trial, evidence, doubt, is_refuted=bool(failures))
    if trial.claim == ALREADY_DONE and not doubt:
        said = f"The base already does this. The {trial.by} says: {trial.said}"
        return close(job, ALREADY_DONE, f"{said}\n{evidence}")
    if doubt:
        job.executor.say(f"The {trial.by} says that there is nothing to do, but {doubt}.")
    tried = Tried(failures=() if base.fault else failures, undecided=bool(doubt and not failures))

    def end_trial(db: Connection) -> None:
        documents.drop(db, job.item.id, Trial)
        documents.keep(db, job.item.id, tried)

    if trial.claim == "fault" and not failures and _is_refuted(traces):
        question = (
            "The fault does not show on the base, so no builder was asked. Which input and result "
            f"show it? If it is gone, cancel this item; `fleet retry` builds it anyway.\n{evidence}"
        )
        return _ask(question, Stage.BUILD, end_trial)
    if tried.undecided and (job.documents.find(Tried) or Tried()).undecided:

        def build_anyway(db: Connection) -> None:
            end_trial(db)
            documents.keep(db, job.item.id, BuildAnyway())
            attempts.judge(db, job.item, ALREADY_DONE)

        said = f"Twice an agent has found nothing to do. The {trial.by} says: {trial.said}"
        return _ask(f"{_unconfirmed(said, doubt)}\n{evidence}", Stage.BUILD, build_anyway)
    if acceptance.tests:
        job.documents.keep(acceptance)
    if trial.by == "planner":
        return StageResult(State.QUEUED, stage=Stage.BUILD, status="tried", writes=end_trial)
    job.lease.write(end_trial)
    observed = "\n".join(
        [f"no change. You said that there is nothing to do, but {doubt}", *failures]
    )
    finding = Finding(
        lane=Lane.STATIC, code="empty_diff", expected="a change to the code", observed=observed
    )
    return reject(job, [finding])


def _acceptance(job: Job, contract: Contract, trial: Trial, red: Sequence[str]) -> Acceptance:
    """The tests written now are the ones that later judge the change."""
    commit = str(job.item.base_commit)
    written = job.documents.find(Acceptance)
    if not (written or contract.kind is Kind.DOCS):
        written = write_acceptance(
            *(job.executor, job.dispatcher, contract, job.item.repo, commit),
            avoid=None,
            red=red,
            may_hold=trial.claim != "fault",
        )
    return written or Acceptance(base_commit=commit)


def _doubt(
    base: Installation, contract: Contract, asked: Sequence[Criterion], traces: Sequence[Trace]
) -> str | None:
    """Why these results do not show that the work is done already."""
    if base.fault:
        return "the base does not install"
    if unmet := [each.ac_id for each in traces if each.status != "passed"]:
        return f"these are not proven on the base: {', '.join(unmet)}"
    if contract.kind in _NEVER_DONE_ALREADY:
        return f"no run of the base alone can show that for the kind `{contract.kind}`"
    if contract.unseen_images:
        return "an image of the brief was not seen"
    stated = [each for each in asked if each.source != "implicit"]
    if all(each.check and run_in_empty_folder(base, {}, each.check).ok for each in stated):
        return "its checks pass in an empty folder too"
    return None


def _is_refuted(traces: Sequence[Trace]) -> bool:
    """Whether every proof that was tried passed. One that nobody could try refutes nothing."""
    return all(
        each.status == "passed" or (each.reason or "").endswith((PASSES_ALREADY, NOTHING_NEW))
        for each in traces
    )


def _as_duplicate(
    job: Job, trial: Trial, evidence: str, doubt: str | None, *, is_refuted: bool
) -> StageResult:
    """The base holds the other item's work. Unless it closes, the item is planned afresh."""
    if not doubt:
        return close(job, DUPLICATE, f"{trial.said}\n{evidence}")

    def overrule(db: Connection) -> None:
        documents.drop(db, job.item.id, Trial)
        documents.keep(db, job.item.id, BuildAnyway())
        order = documents.find(db, job.item.id, PlannedOrder) or PlannedOrder()
        documents.keep(db, job.item.id, PlannedOrder(after=order.after))

    if not is_refuted:
        return _ask(f"{_unconfirmed(trial.said, doubt)}\n{evidence}", Stage.PLAN, overrule)
    job.executor.say("It is no duplicate: its proofs fail on the other item's work.")
    return StageResult(State.QUEUED, stage=Stage.PLAN, status="tried", writes=overrule)


def _unconfirmed(said: str, doubt: str | None) -> str:
    return (
        f"{said}\nFleet cannot confirm that, since {doubt}. What is still to do? If nothing is, "
        "cancel this item; `fleet retry` builds it anyway."
    )


def _ask(question: str, stage: Stage, writes: Callable[[Connection], None]) -> StageResult:
    return StageResult(State.HUMAN_REQUIRED, "ambiguous_intent", question, stage, writes=writes)


def _line(trace: Trace) -> str:
    text = both_ends(" ".join(trace.ac_text.split()), 300)
    how = ", ".join(trace.tests) if trace.status == "passed" else trace.reason or ""
    return f"{trace.ac_id} {trace.status.replace('_', ' ')}: {text} ({both_ends(how, 600)})"
