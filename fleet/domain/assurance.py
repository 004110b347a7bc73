"""Builds a verdict's verification block from the lanes' results, claiming only what ran."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from fleet.domain.acceptance import Acceptance
from fleet.domain.contract import BuiltIn, Contract, Criterion, Lane
from fleet.domain.evidence import LaneResult, Proof, Status
from fleet.domain.excerpt import first_few
from fleet.domain.journey import Step
from fleet.domain.plain_words import LEVEL_WORDS, code_words
from fleet.domain.verification import (
    Level,
    ProofRecord,
    Trace,
    ValLevel,
    Verification,
)

LEVELS: tuple[ValLevel, ...] = get_args(ValLevel)
NOTHING_TO_RUN = {
    "VAL-0": "No static check ran.",
    "VAL-1": "No test ran.",
    "VAL-2": "There is no service to run.",
    "VAL-3": "The fleet deploys nothing, so nothing ran on a real target.",
}
NO_PROOF = "It has no check or journey, and no tester wrote a test for it."
PROSE = "prose"
"""The id under which a brief's prose is traced, where no criterion stands for it."""
ONLY_THE_BUILDER = (
    "Every listed criterion held before the change, so only the builder's own tests speak for "
    "what the prose asks. List a criterion that fails on the base, or add a planner and a tester."
)
NAMED_AT_MOST = 8


class Observation(NamedTuple):
    """A lane's result and its level. `cut_short` means that the lane could not finish its work."""

    level: ValLevel
    result: LaneResult
    cut_short: bool = False
    log: str | None = None
    """Where the lane's log is stored."""


def build_verification(
    contract: Contract,
    observations: Sequence[Observation],
    acceptance: Acceptance | None = None,
    on_base: Mapping[str, Trace] | None = None,
) -> Verification:
    acceptance = acceptance or Acceptance(base_commit="")
    levels: list[Level] = []
    for name in LEVELS:
        seen = [each for each in observations if each.level == name and name != "VAL-3"]
        failed_below = next((level.level for level in levels if level.status == "failed"), None)
        levels.append(_level(name, seen, failed_below))
    traces = tuple(
        _trace(each, observations, acceptance, (on_base or {}).get(each.id))
        for each in acceptance.criteria(contract)
    )
    traces += _uncovered_prose(contract, traces)
    passed = [level.level for level in levels if level.status == "passed"]
    served = contract.service or any(each.level == "VAL-2" for each in observations)
    return Verification(
        target_level="VAL-2" if served else "VAL-1",
        achieved_level=max(passed, default=LEVELS[0]),
        levels=tuple(levels),
        claim=_claim(contract, levels, traces, observations),
        traceability=traces,
    )


def _uncovered_prose(contract: Contract, traces: Sequence[Trace]) -> tuple[Trace, ...]:
    """Listed criteria stand for prose that no planner read only if one of them needs the change."""
    asked = {each.id for each in contract.criteria if each.source != "implicit"}
    shown = {each.shows for each in traces if each.ac_id in asked}
    adds_behaviour = contract.kind.changes_behaviour and contract.workflow_type != "refactor"
    if contract.prose_verified or not adds_behaviour or shown != {"preserved"}:
        return ()
    text = textwrap.shorten(contract.intent, 300, placeholder=" …")
    return (Trace(ac_id=PROSE, ac_text=text, status="not_run", reason=ONLY_THE_BUILDER),)


def _level(name: ValLevel, seen: Sequence[Observation], failed_below: str | None) -> Level:
    results = [each.result for each in seen]
    ran = tuple(dict.fromkeys(command for result in results for command in result.ran))
    faults = [finding.signature for result in results for finding in result.findings]
    faults = faults or [p.test for result in results for p in result.proofs if p.status == "failed"]
    if faults:
        return Level(level=name, status="failed", ran=ran, reason=f"Failed: {_named(faults)}.")
    unfinished = [each.result for each in seen if each.cut_short]
    if unfinished or not ran:
        reasons = dict.fromkeys(result.reason for result in unfinished or results if result.reason)
        reason = " ".join(reasons) or NOTHING_TO_RUN[name]
        return Level(level=name, status="not_run", ran=ran, reason=reason)
    if failed_below:
        reason = f"What ran found nothing, but does not count after a failure in {failed_below}."
        return Level(level=name, status="not_run", ran=ran, reason=reason)
    lanes = dict.fromkeys(result.lane.value for result in results if result.ran)
    return Level(level=name, status="passed", ran=ran, evidence=f"No finding: {', '.join(lanes)}.")


def _trace(
    criterion: Criterion,
    observations: Sequence[Observation],
    acceptance: Acceptance,
    on_base: Trace | None,
) -> Trace:
    """A criterion's status: it passes if a proof passed, and no proof or finding says otherwise."""
    proofs = [
        (each, proof)
        for each in observations
        for proof in each.result.proofs
        if proof.criterion_id == criterion.id
    ]
    against = [(each.level, p.detail or p.test) for each, p in proofs if p.status == "failed"] + [
        (each.level, finding.summary)
        for each in observations
        for finding in each.result.findings
        if finding.criterion_id == criterion.id
    ]
    passed = [(each.level, each.result.lane) for each, p in proofs if p.status == "passed"]
    skipped = [proof.detail for _, proof in proofs if proof.status == "not_run" and proof.detail]
    missing = _missing_lane(criterion, {lane for _, lane in passed})

    status: Status = "not_run"
    level: ValLevel | None = None
    reason: str | None = None
    if against:
        status, (level, reason) = "failed", against[0]
    elif passed and not missing:
        status, level = "passed", max(level for level, _ in passed)
    else:
        stopped = [each.result.reason for each in observations if each.cut_short]
        if criterion.needs_tester and not acceptance.test_of(criterion.id):
            reasons = [acceptance.untested.get(criterion.id, NO_PROOF)]
        else:
            reasons = [*skipped, *stopped, missing or "No lane could prove it."]
        reason = next(filter(None, reasons), NO_PROOF)
    return Trace(
        ac_id=criterion.id,
        ac_text=_as_run(criterion, [proof for _, proof in proofs]),
        tests=tuple(dict.fromkeys(proof.test for _, proof in proofs if proof.status != "not_run")),
        val_level=level,
        status=status,
        reason=reason,
        shows=_shows(on_base) if status == "passed" else None,
        proofs=tuple(_record(criterion, acceptance, *pair, on_base) for pair in proofs),
    )


def _as_run(criterion: Criterion, proofs: Sequence[Proof]) -> str:
    """The criterion's text, with the path that the health probe really used."""
    if criterion.probe is BuiltIn.HEALTH and proofs:
        return f"The health check, {proofs[0].test}, answers with a 2xx status"
    return criterion.text


def _shows(on_base: Trace | None) -> Literal["new", "preserved"] | None:
    if on_base is None:
        return None
    return "preserved" if on_base.status == "passed" else "new"


def _record(
    criterion: Criterion,
    acceptance: Acceptance,
    seen: Observation,
    proof: Proof,
    on_base: Trace | None,
) -> ProofRecord:
    test = acceptance.test_of(criterion.id)
    commands = {
        Lane.CHECK: criterion.check,
        Lane.ACCEPTANCE: test and "\n".join(filter(None, (test.command, test.after_restart))),
        Lane.BROWSER: "\n".join(map(_written, criterion.journey)),
    }
    same = next((p for p in (on_base.proofs if on_base else ()) if p.test == proof.test), None)
    before = same or on_base
    said_before = same.output if same else on_base and on_base.reason
    return ProofRecord(
        test=proof.test,
        command=commands.get(seen.result.lane) or proof.test,
        status=proof.status,
        on_base=before.status if before else None,
        artifact=seen.log,
        files=test.files if test and seen.result.lane is Lane.ACCEPTANCE else {},
        output=proof.output or proof.detail,
        base_output=said_before or (acceptance.on_base.get(criterion.id, "") if test else ""),
    )


def _written(step: Step) -> str:
    value = None if step.value is None else f"= {step.value}"
    return " ".join(filter(None, (step.action, step.role, step.target, value)))


def _missing_lane(criterion: Criterion, passed_in: set[Lane]) -> str:
    """Why a criterion is unproven when the one kind of proof that it requires did not pass."""
    if criterion.check and Lane.CHECK not in passed_in:
        return "Its check did not run."
    in_browser = criterion.journey or (criterion.lane is Lane.BROWSER and not criterion.check)
    if in_browser and Lane.BROWSER not in passed_in:
        return "No journey showed it in a browser."
    return ""


def _claim(
    contract: Contract,
    levels: Sequence[Level],
    traces: Sequence[Trace],
    observations: Sequence[Observation],
) -> str:
    """A failure is named by its findings, since the rest of its level may well have passed."""

    def levels_with(status: Status) -> str:
        return ", ".join(
            f"{x.level} ({LEVEL_WORDS[x.level]})" for x in levels if x.status == status
        )

    def criteria_with(status: Status) -> list[str]:
        return [each.ac_id for each in traces if each.status == status]

    proven = criteria_with("passed")
    parts = [
        f"{len(proven)} of {len(traces)} criteria proven" if traces else "No criteria to prove"
    ]
    if passed := levels_with("passed"):
        parts.append(f"passed {passed}")
    if found := [code_words(f.code) for each in observations for f in each.result.findings]:
        parts.append(f"refused for: {_named(found)}")
    if refuted := criteria_with("failed"):
        parts.append(f"criteria failed: {_named(refuted)}")
    if unproven := criteria_with("not_run"):
        parts.append(f"criteria not proven: {', '.join(unproven)}")
    parts.append(f"not verified: {levels_with('not_run')}")
    if any(each.probe is BuiltIn.DEPLOYABLE and each.id in proven for each in contract.criteria):
        parts.append("the Dockerfile was checked statically, not built")
    if not contract.prose_verified:
        parts.append("the prose itself was not verified")
    return "; ".join(parts) + "."


def _named(names: Sequence[str]) -> str:
    return first_few(list(dict.fromkeys(names)), NAMED_AT_MOST)
