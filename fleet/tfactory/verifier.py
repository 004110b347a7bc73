"""Runs every gate on one commit in a fresh clone, and makes a verdict of what they found."""

import json
from collections.abc import Callable, Iterable, Iterator

from fleet.domain.acceptance import Acceptance
from fleet.domain.assurance import LEVELS, Observation, build_verification
from fleet.domain.baseline import Baseline
from fleet.domain.contract import Contract, Lane
from fleet.domain.evidence import Concern, LaneResult, Proof
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.kind import Kind
from fleet.domain.policy import is_policy
from fleet.domain.shell.commands import programs
from fleet.domain.standards.conformance import conformance_findings, standards_conformance
from fleet.domain.standards.rules import standards_notes
from fleet.domain.verification import ValLevel, Verdict
from fleet.git.checkout import Checkout
from fleet.ledger.artifacts import Artifacts
from fleet.onboarding.starts import start_instructions
from fleet.project.baseline import next_baseline
from fleet.project.project import SetupFailed
from fleet.sandbox.executor import Executor
from fleet.tfactory.context import Context
from fleet.tfactory.gate import Gate, Phase
from fleet.tfactory.gates import registry
from fleet.tfactory.lane_log import LaneLog
from fleet.tfactory.proving import needs_service
from fleet.tfactory.triage import Repairs, Triage, gathered


def verify(
    executor: Executor,
    contract: Contract,
    repo: str,
    ref: str,
    *,
    artifacts: Artifacts,
    base_commit: str | None = None,
    baseline: Baseline | None = None,
    acceptance: Acceptance | None = None,
    repairs: Repairs | None = None,
    reviewer: Callable[[Context], LaneResult] | None = None,
    on_result: Callable[[LaneResult], None] | None = None,
    keep_baseline: Callable[[Baseline], None] | None = None,
    gates: Iterable[Gate] | None = None,
) -> Verdict:
    """Without `base_commit` nothing is compared with a base: it is anybody's code as it stands.

    `keep_baseline` gets the commit's own baseline, if no test of it is at fault. `gates` are
    those of the registry unless given. With no `baseline`, the registry's gates run while the
    base is measured, and a base that cannot be measured raises.
    """
    acceptance = acceptance or Acceptance(base_commit=base_commit or "")
    contract = acceptance.in_force(contract)
    with LaneLog(executor, artifacts, on_result) as log:
        clone = Checkout.clone(executor, repo, ref)
        context = Context(
            clone,
            contract,
            acceptance,
            artifacts,
            log,
            base_commit,
            baseline,
            repairs or Repairs(),
            reviewer,
        )
        measures_base = context.has_base and not baseline and gates is None
        if measures_base:
            context.base.start_measuring()
        verification = _Verification(context, registry() if gates is None else gates)
        verification.run()
        if measures_base:
            context.base.measured()
    verdict = verification.verdict()
    if keep_baseline and verification.own_baseline:
        keep_baseline(verification.own_baseline)
    if verdict.verdict != "blocked":
        verdict = verification.reviewed(verdict)
    artifacts.put_text("verdict.json", json.dumps(verdict.as_json(), indent=2) + "\n")
    executor.say(f"verdict: {verdict.verdict}. {verdict.verification.claim}")
    return verdict.model_copy(update={"artifacts": tuple(artifacts.stored)})


class _Verification:
    def __init__(self, context: Context, gates: Iterable[Gate]) -> None:
        self.context, self.log, self.executor = context, context.log, context.executor
        self.gates = [gate for gate in gates if context.has_base or not gate.needs_base]
        serves = needs_service(context.contract, context.acceptance)
        self.target: ValLevel = "VAL-2" if serves else "VAL-1"
        self.level: ValLevel = "VAL-0"
        self.own_baseline: Baseline | None = None
        self.blocked: EnvironmentBlocked | None = None
        self.log.triage = Triage(
            self.executor.settings.gates.levels,
            context.contract.foresight,
            context.repairs,
            context.change if context.has_base else None,
        )

    def run(self) -> None:
        try:
            self._run_phases()
        except EnvironmentBlocked as blocked:
            self._halted(blocked)

    def _run_phases(self) -> None:
        context = self.context
        self._run(Phase.READ, "VAL-0")
        if all(gate.phase is Phase.READ for gate in self.gates):
            return
        if context.head.fault:
            self._run(Phase.INSTALL, "VAL-1")
            self.level = "VAL-0"
            self._stop("The project did not install.")
            return
        self._run(Phase.LINT, "VAL-0")
        self._run(Phase.TEST, "VAL-1")
        self._run(Phase.RESULTS, "VAL-1")
        of_tests = (finding for finding in context.findings if finding.lane is Lane.UNIT)
        if context.has_base and all(is_policy(finding.code) for finding in of_tests):
            self.own_baseline = next_baseline(context.project, context.suite, context.baseline)
        if context.contract.criteria:
            context.head.keep_bytecode()
        self._run(Phase.PROVE, self.target)
        if not context.is_broken:
            self._run(Phase.COMPARE, "VAL-1")
        if not context.findings:
            self._run(Phase.STRESS, "VAL-1")

    def _run(self, phase: Phase, level: ValLevel) -> None:
        self.level = level
        for name, result in self._results(phase):
            self.log.record(name, Observation(level, result))

    def _results(self, phase: Phase) -> Iterator[tuple[str, LaneResult]]:
        for gate in self.gates:
            if gate.phase is phase and (result := gate.run(self.context)):
                yield gate.name, result

    def reviewed(self, verdict: Verdict) -> Verdict:
        """A reviewer can hold the work. It proves nothing, except what documents say."""
        for _, result in self._results(Phase.REVIEW):
            opinion = self.log.triage.sort(result)
            if not (verdict.findings or opinion.findings or opinion.concerns) and self._read():
                verdict = self.verdict()
            findings = verdict.findings + opinion.findings
            verdict = verdict.model_copy(
                update={
                    "verdict": "fail" if findings else verdict.verdict,
                    "findings": findings,
                    "faults": self.context.shown.faults,
                    "concerns": verdict.concerns + opinion.concerns,
                    "notes": verdict.notes + opinion.notes,
                }
            )
        return verdict

    def _read(self) -> bool:
        """Records a clean review as the proof of a docs change's criteria that have no other."""
        context, name = self.context, f"the review by {self.context.shown.reviewed_by}"
        if not (context.shown.reviewed_by and context.kind is Kind.DOCS):
            return False
        unproven = (each for each in context.contract.criteria if each.needs_tester)
        proofs = tuple(Proof(criterion_id=c.id, test=name, status="passed") for c in unproven)
        read = LaneResult(lane=Lane.STATIC, ran=(name,), proofs=proofs)
        self.log.observations.append(Observation("VAL-0", read))
        return True

    def _halted(self, blocked: EnvironmentBlocked) -> None:
        """A setup that fails on the judged commit is a fault of the code, not of the machine."""
        if isinstance(blocked, SetupFailed) and blocked.commit == self.context.clone.head:
            ran, findings = (blocked.finding.sent,), (blocked.finding,)
            failed = LaneResult(lane=Lane.UNIT, ran=ran, findings=findings)
            self.log.record("setup", Observation(self.level, failed))
            self._stop("The project's setup failed.")
        else:
            self.blocked = blocked
            self._stop(self.executor.scrub(f"Blocked ({blocked.reason}): {blocked.detail}"))

    def _stop(self, reason: str) -> None:
        """Neither the level under way nor any above it can pass."""
        unfinished = LaneResult(lane=Lane.STATIC, reason=reason)
        self.log.record("stopped", Observation(self.level, unfinished, cut_short=True))
        self.log.observations += [
            Observation(level, unfinished, cut_short=True)
            for level in LEVELS
            if self.level < level <= self.target
        ]

    def _unusable_tools(self, concerns: Iterable[Concern]) -> set[str]:
        """No fixer can run a tool that gives no verdict on the base, so a person decides."""
        tools: set[str] = set()
        for concern in concerns:
            if concern.code == "lint_unusable":
                tools.add(concern.subject)
            elif concern.code == "suite_still_red":
                tools |= programs(self.context.suite.description)
        return tools

    def verdict(self) -> Verdict:
        context, blocked, seen = self.context, self.blocked, self.log.observations
        contract, acceptance, clone = context.contract, context.acceptance, context.clone
        block = build_verification(contract, seen, acceptance, context.shown.on_base)
        conformance = standards_conformance(contract.as_json(), block.as_json())
        findings = list(dict.fromkeys(context.findings))
        failed = bool(findings) or any(level.status == "failed" for level in block.levels)

        # A failed level takes its tools out of the gate's sight, which is no second fault.
        if conformance["status"] == "fail" and not failed and not blocked:
            findings = conformance_findings(conformance)
            if len(findings) >= len(conformance["reasons"]):
                unusable = self._unusable_tools(gathered(each.result for each in seen))
                own = tuple(each for each in findings if each.subject not in unusable)
                unused = self.log.triage.sort(LaneResult(lane=Lane.STATIC, findings=own))
                held = (
                    Concern(code=each.code, subject=each.subject, detail=f"{each.observed}.")
                    for each in findings
                    if each not in own
                )
                unused = unused.model_copy(update={"concerns": (*unused.concerns, *held)})
                findings, failed = list(unused.findings), bool(unused.findings)
                seen = [*seen, Observation("VAL-0", unused)]
            else:
                detail = "; ".join(conformance["reasons"])
                blocked = EnvironmentBlocked("standards_not_met", detail)

        notes = [
            *(note for each in seen for note in each.result.notes),
            *context.notes,
            *acceptance.notes,
            *standards_notes(contract),
            *contract.assumptions,
            *contract.project.assumptions,
        ]
        serves = self.target == "VAL-2"
        start = start_instructions(clone, contract.project_environment) if serves else None
        return Verdict(
            verdict="blocked" if blocked else "fail" if failed else "pass",
            commit=clone.head,
            tree=clone.tree(),
            findings=tuple(findings),
            concerns=(*acceptance.concerns, *gathered(each.result for each in seen)),
            verification=block,
            changed_tests=context.shown.tests,
            mutation=context.shown.mutation,
            conformance=conformance,
            reason=blocked.reason if blocked else None,
            detail=self.executor.scrub(blocked.detail) if blocked else None,
            notes=tuple(dict.fromkeys(notes)),
            artifacts=tuple(context.artifacts.stored),
            start_command=start,
            sandbox=self.executor.sandbox.name,
        )
