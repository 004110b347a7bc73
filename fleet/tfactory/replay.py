"""The receipt: runs a delivered item's proofs again, before and after, with no model."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

from pydantic import Field, computed_field

from fleet.domain.acceptance import Acceptance, Behaviour
from fleet.domain.baseline import Baseline
from fleet.domain.contract import Contract
from fleet.domain.document import Document
from fleet.domain.evidence import LaneResult, Status
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.review import Review
from fleet.domain.verification import Trace, Verdict
from fleet.git.checkout import Checkout
from fleet.ledger.artifacts import Artifacts
from fleet.sandbox.executor import Executor
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Gate, result
from fleet.tfactory.installation import Installation
from fleet.tfactory.proving import traces_on_base
from fleet.tfactory.reviewer import review_digest
from fleet.tfactory.verifier import verify

Shown = Literal["new", "preserved", "holds", "reviewed", "unproven", "broken"]
_BY_BASE: dict[Status, Shown] = {"failed": "new", "passed": "preserved", "not_run": "holds"}


class Row(Document):
    criterion_id: str
    criterion: str
    base: Status
    delivered: Status
    shows: Shown = Field(
        description="`holds`: it passes now, and was not tried on the base. `reviewed`: a reviewer "
        "read these documents, and is not asked again."
    )
    detail: str = ""


class Receipt(Document):
    base_commit: str
    commit: str
    rows: tuple[Row, ...]
    verdict: Verdict

    model_config = Document.model_config | {"extra": "ignore"}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        """The commit passes, something is proven, and no proof ended otherwise than promised."""
        shown = {row.shows for row in self.rows}
        return (
            self.verdict.verdict == "pass" and "broken" not in shown and bool(shown - {"unproven"})
        )


def replay(
    executor: Executor,
    contract: Contract,
    repo: str,
    base_commit: str,
    commit: str,
    acceptance: Acceptance | None,
    baseline: Baseline | None,
    artifacts: Artifacts,
    *,
    review: Review | None = None,
    gates: Iterable[Gate] | None = None,
    earlier: str | None = None,
) -> Receipt:
    """Raises EnvironmentBlocked if this machine cannot run the proofs.

    `earlier` is the commit without the work, if the base is not.
    """
    acceptance = acceptance or Acceptance(base_commit=base_commit)
    contract = acceptance.in_force(contract)
    executor.say(f"replaying on the delivered commit, {commit[:12]}")
    verdict = verify(
        executor,
        contract,
        repo,
        commit,
        artifacts=artifacts,
        base_commit=base_commit,
        baseline=baseline,
        acceptance=acceptance,
        reviewer=partial(_recall, review) if review else None,
        gates=gates,
    )
    base_commit = earlier or base_commit
    if verdict.verdict == "blocked":
        raise EnvironmentBlocked(verdict.reason or "blocked", verdict.detail or "")
    executor.say(f"replaying on the base, {base_commit[:12]}")
    clone = Checkout.clone(executor, repo, base_commit)
    base = Installation(executor, clone, base_commit, contract.project_environment)
    before = traces_on_base(base, contract, acceptance)
    promised = {test.criterion: test.behaviour for test in acceptance.tests}
    read = {each.id for each in contract.criteria if each.needs_tester} - promised.keys()
    rows = tuple(
        _row(before[after.ac_id], after, promised.get(after.ac_id), is_read=after.ac_id in read)
        for after in verdict.verification.traceability
        if after.ac_id in before
    )
    return Receipt(base_commit=base_commit, commit=verdict.commit, rows=rows, verdict=verdict)


def _recall(review: Review, context: Context) -> LaneResult:
    """The stored review counts again if it is of this change, and left nothing open."""
    is_clean = not (review.objections or any(fault.stands for fault in review.faults))
    if is_clean and review.digest == review_digest(context.contract, context.change):
        context.shown.reviewed_by = review.provider
    return result()


def _row(before: Trace, after: Trace, promised: Behaviour | None, *, is_read: bool) -> Row:
    shows, detail = _BY_BASE[before.status], before.reason if before.status == "failed" else ""
    if after.status != "passed":
        shows, detail = "broken" if after.status == "failed" else "unproven", after.reason
    elif is_read:
        shows, detail = "reviewed", ""
    elif promised and shows != promised:
        shows, detail = (
            "broken",
            f"A test of {promised} behaviour, but {before.status} on the base.",
        )
    return Row(
        criterion_id=after.ac_id,
        criterion=after.ac_text,
        base=before.status,
        delivered=after.status,
        shows=shows,
        detail=detail or "",
    )
