"""The build and repair stages: an agent's work, saved, then booted in a fresh environment."""

from pathlib import Path

from fleet.agents.prompts import render_prompt
from fleet.agents.provider import Assignment
from fleet.aifactory.committing import Committer
from fleet.aifactory.disputes import record_disputes
from fleet.aifactory.smoke import smoke
from fleet.artifacts.techdocs import place_pages
from fleet.change.model import Change, Policy
from fleet.change.secrets import secrets
from fleet.domain.attempt import Role
from fleet.domain.contract import Contract, Lane
from fleet.domain.evidence import Finding, Handback
from fleet.domain.failure import EnvironmentBlocked, Halt
from fleet.domain.lifecycle import Stage
from fleet.engine.handback import reject, summarise
from fleet.engine.job import Job, StageResult
from fleet.git.checkout import Checkout
from fleet.git.commits import try_signing
from fleet.ledger import attempts
from fleet.standards.conformance import standards_conformance

_EMPTY_DIFF = Finding(
    lane=Lane.STATIC, code="empty_diff", expected="a change to the code", observed="no change"
)
_LEFT_TO_THE_VERIFIER = ("test_failed", "test_command_failed", "tests_incomplete")
"""Such work installs and boots. TFactory rejects it too, and can tell a bug from a rigged test."""


def run(job: Job) -> StageResult:
    contract = job.documents.contract()
    checkout = job.work.checkout()
    committer = Committer(job, contract, checkout)
    if not _is_built(job):
        _build(job, contract, checkout, committer)
    base = str(job.item.base_commit)
    change = Change(checkout, base, checkout.head, Policy.of(contract, job.settings.gates))
    if not change.edits:
        return reject(job, [_EMPTY_DIFF])
    # The verifier may be on a machine that was not given the builder's credentials.
    if leaks := list(secrets(change)):
        return reject(job, leaks)
    baseline = job.baselines.get(contract.commands, checkout)
    try:
        found = smoke(job.bench, checkout, contract, baseline, lambda: committer.commit(base))
    finally:
        job.work.save(checkout)
    findings = [committer.explain(finding) for finding in found]
    if any(finding.code not in _LEFT_TO_THE_VERIFIER for finding in findings):
        return reject(job, findings)
    conformance = standards_conformance(contract.as_json(), None, upto="declared")
    if conformance["status"] == "fail":
        raise Halt("standards_not_applied", "; ".join(conformance["reasons"]))
    return job.passed(evidence={"commit": job.item.commit})


def _is_built(job: Job) -> bool:
    """Whether an agent finished before this stage was interrupted. It is not paid for twice."""
    builds = job.lease.read(lambda db: attempts.builds(db, job.item))
    return bool(builds) and builds[-1].verdict is None


def _build(job: Job, contract: Contract, checkout: Checkout, committer: Committer) -> None:
    bench, item = job.bench, job.item
    handback = job.documents.find(Handback) if item.stage is Stage.REPAIR else None
    role: Role = "fixer" if handback else "coder"
    if handback and not job.crew.has(role):
        raise EnvironmentBlocked(
            "no_provider",
            'The work was rejected, and no provider has the role "fixer". Add one under '
            f"[[providers]] in fleet.toml (`fleet init` does). {summarise(handback.findings)}",
        )
    if handback:
        handback = handback.model_copy(update={"notes": committer.build.notes})
    rebased = {}
    if handback and handback.merge_commit and handback.merge_commit != item.base_commit:
        checkout.merge(handback.merge_commit, f"Merge {item.base}")
        rebased = {"base_commit": handback.merge_commit}
    outbox, pages = bench.folder("outbox"), place_pages(bench, contract)
    assignment = Assignment(
        role=role,
        key=item.key,
        prompt=render_prompt(
            role,
            contract,
            outbox=outbox,
            handback=handback,
            pages=pages,
            commit_style=committer.style,
        ),
        checkout=checkout.path,
        outbox=outbox,
        contract=contract,
        handback=_hand_over(job, handback) if handback else None,
        readable=[pages] if pages else [],
    )

    def save() -> None:
        committer.commit_turn(outbox, rebased.get("base_commit") or str(item.base_commit))
        job.work.save(checkout, **rebased)
        if handback:
            record_disputes(job, handback, outbox)

    try_signing(bench)
    turn = job.crew.run(assignment, tier=item.tier, save=save)
    committer.record_words(role, turn.reply.detail)


def _hand_over(job: Job, handback: Handback) -> Path:
    path = job.bench.folder("handback") / "handback_received.json"
    path.write_text(handback.model_dump_json(indent=2), encoding="utf-8")
    return path
