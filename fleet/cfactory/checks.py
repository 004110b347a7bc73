"""What the forge's own checks say about the commit that is to be merged."""

from typing import NamedTuple

from fleet.cfactory.proposal import note, proposal_of
from fleet.domain.contract import Lane
from fleet.domain.evidence import Finding
from fleet.domain.failure import MustWait
from fleet.domain.lifecycle import State
from fleet.engine.deadlines import next_pause_s
from fleet.engine.handback import reject
from fleet.engine.job import Job, StageResult
from fleet.forge.client import OWN_CONTEXT, Forge
from fleet.forge.records import Check, Pull
from fleet.forge.reviews import is_ignored, red_checks
from fleet.ledger import clock

_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 2, 30
_NAMED = 10


class Standing(NamedTuple):
    red: list[Check]
    awaited: str


def pause(job: Job, reason: str, detail: str) -> None:
    """Give the worker back for a while, unless `forge_checks_s` is used up."""
    waited_s = job.item.waited_s
    if (left_s := job.settings.limits.forge_checks_s - waited_s) > 0:
        seconds = min(next_pause_s(waited_s, _SHORTEST_PAUSE_S, _LONGEST_PAUSE_S), left_s)
        raise MustWait(reason, detail, seconds)


def await_checks(job: Job, forge: Forge, pull: Pull) -> Standing:
    """Returns once the checks have decided, or the time for them is over."""
    proposal, commit = proposal_of(job), str(job.item.commit)
    # A forge cannot say that more checks are coming, so a young commit is never judged green.
    is_young = job.lease.read(clock.now) - proposal.shown_at < job.settings.limits.forge_grace_s
    ignored = job.settings.repository(job.item.repo).ignore_checks

    def counts(name: str) -> bool:
        return not is_ignored(name, ignored)

    checks = [check for check in forge.checks(pull, commit) if counts(check.name)]
    names = {OWN_CONTEXT, *(check.name for check in checks)}
    red = [check for check in checks if check.state == "failed"]
    running = {check.name for check in checks if check.state == "pending"}
    if red and not (running and is_young):
        return Standing(red, "")
    absent = (set(proposal.was_red) - names) | forge.protection(str(job.item.base)).missing(names)
    open_checks = [
        *sorted(running),
        *(f"{n} (not started)" for n in sorted(filter(counts, absent))),
    ]
    awaited = ", ".join(open_checks[:_NAMED]) or ("any checks to start" if is_young else "")
    if awaited:
        pause(job, "forge_checks", f"Waiting on {commit[:12]} for {awaited}.")
    return Standing(red, awaited)


def judge(job: Job, forge: Forge, pull: Pull) -> StageResult | None:
    """None when the commit may be merged."""
    note(job, watched=True)
    red, awaited = await_checks(job, forge, pull)
    if red:
        return _send_back(job, forge, red)
    if awaited:
        note(job, was_red=())
        limit_s = job.settings.limits.forge_checks_s
        detail = (
            f"After forge_checks_s ({limit_s:.0f} s), {job.item.pull_request} was still waiting "
            f"for {awaited}. Approving waits again."
        )
        return StageResult(State.FINAL_REVIEW, "forge_checks_timed_out", detail)
    return None


def repair_before_review(job: Job, forge: Forge, pull: Pull) -> StageResult | None:
    """Work that is held for a person waits for no check, but one that is red is repaired."""
    if not job.dispatcher.has("fixer"):
        return None
    ignored = job.settings.repository(job.item.repo).ignore_checks
    red = red_checks(forge, pull, str(job.item.commit), ignored)
    return _send_back(job, forge, red) if red else None


def _send_back(job: Job, forge: Forge, red: list[Check]) -> StageResult:
    failures = {check.name: check for check in red}
    note(job, was_red=tuple(sorted({*proposal_of(job).was_red, *failures})))
    return reject(job, [_finding(job, forge, failures[name]) for name in sorted(failures)])


def _finding(job: Job, forge: Forge, check: Check) -> Finding:
    log = forge.failure_log(str(job.item.commit), check)
    return Finding(
        lane=Lane.STATIC,
        code="forge_check_failed",
        subject=check.name,
        sent="the commit, to the repository's own checks",
        expected=f"the check {check.name} to pass",
        observed=job.executor.scrub(f"{check.report}\n{log}".strip()),
    )
