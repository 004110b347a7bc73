"""Makes a revert or a rule's commit with no agent, and signs the contract that it is held to."""

import shlex
from datetime import UTC, datetime
from typing import NamedTuple

from fleet.domain.brief import Brief
from fleet.domain.build import Build
from fleet.domain.change_requests import Answers, ChangeRequests
from fleet.domain.closing import ALREADY_DONE
from fleet.domain.commit_message import Style, compose
from fleet.domain.contract import BuiltIn, Contract, Criterion, Lane
from fleet.domain.direct_change import NOT_APPLICABLE, RULES_FILE, DirectChange, as_bullet
from fleet.domain.failure import PersonNeeded
from fleet.domain.item import Item
from fleet.domain.lifecycle import Stage, State
from fleet.engine.handback import reject_conflicts
from fleet.engine.job import Job, StageResult
from fleet.git.change.credentials import Credentials
from fleet.git.change.lines import file_edits
from fleet.git.checkout import Checkout
from fleet.git.commits import write_commit
from fleet.git.rebase import Rebase
from fleet.git.rules_file import add_rules
from fleet.ledger import attempts, items
from fleet.pfactory import manifest
from fleet.pfactory.planning import Planning
from fleet.pfactory.starting_point import base_checkout

_SAMPLED_COMMITS = 30


class _Made(NamedTuple):
    checkout: Checkout
    base: str
    conflicts: list[str]


def make(job: Job, brief: Brief, change: DirectChange) -> StageResult:
    """Made anew on the newest base each time, unless a fixer or a person has worked on it."""
    tip = base_checkout(job)
    contract = _contract(job, brief, tip, change)
    job.documents.keep(contract)
    if job.lease.read(lambda db: attempts.of_item(db, job.item.id)) or job.work.record.floor:
        return StageResult(State.QUEUED, stage=Stage.VERIFY, status="made")
    if change.rule:
        made = _with_rule(job, contract, tip, change.rule)
    else:
        made = _reverted(job, contract, tip)
    if made.checkout.head == tip.head:
        detail = f"{job.item.base} is already as this would leave it, at {tip.head[:12]}."
        return StageResult(State.CLOSED, ALREADY_DONE, detail)
    job.work.save(made.checkout, base_commit=made.base, approved=False)
    if made.conflicts:
        return reject_conflicts(job, made.conflicts, tip.head)
    return StageResult(State.QUEUED, stage=Stage.VERIFY, status="made")


def _with_rule(job: Job, contract: Contract, tip: Checkout, rule: str) -> _Made:
    checkout = tip.copy()
    add_rules(checkout, [rule])
    subject = f"Add a rule to {RULES_FILE}"
    message = _message(job, contract, tip, subject, f"docs: add a rule to {RULES_FILE}", rule)
    if left_out := checkout.stage():
        path, why = min(left_out.items())
        raise PersonNeeded(NOT_APPLICABLE, f"{path} cannot be committed ({why}).")
    checkout.commit(message)
    return _Made(checkout, tip.head, [])


def _reverted(job: Job, contract: Contract, tip: Checkout) -> _Made:
    """One commit that undoes the item, and its parts. In a conflict it stays on their last one."""
    landed = _landed(job, tip)
    if not landed:
        return _Made(tip, tip.head, [])
    last, repository = str(landed[0].commit), tip.repository
    subject = tip.history.subjects(last, 1)[0] if len(landed) == 1 else ""
    titles = (f'Revert "{subject}"', f"revert: {subject}") if subject else (job.item.title,) * 2
    named = "\n".join(f"This reverts commit {each.commit}." for each in landed)
    message = _message(job, contract, tip, *titles, named)

    def commit(tree: str, parent: str) -> str:
        return write_commit(job.executor, repository.path, tree, [parent], message)

    head = last
    for each in landed:
        undone = commit(tip.tree(str(each.base_commit)), str(each.commit))
        step = Rebase.on_copy(tip, str(each.commit), undone, head)
        if step.conflicts:
            raise PersonNeeded(
                NOT_APPLICABLE,
                f"Other work changed {', '.join(step.conflicts)} between the parts. Revert them "
                f"one by one, in this order: {', '.join(part.key for part in landed)}.",
            )
        head = step.checkout.head
    whole = tip.copy(commit(tip.tree(head), last))
    job.documents.keep(DirectChange(inverse=file_edits(tip.history, whole.changes(last))))
    rebase = Rebase.on_copy(whole, last, whole.head, tip.head)
    if rebase.conflicts:
        return _Made(whole, last, rebase.conflicts)
    return _Made(rebase.checkout, tip.head, [])


def _landed(job: Job, tip: Checkout) -> list[Item]:
    """The reverted item and its parts, as far as they changed anything. The last to land first."""
    original = job.lease.read(lambda db: items.get(db, int(job.item.reverts_id or 0)))
    family = [original, *job.lease.read(lambda db: items.parts(db, original))]
    landed = [each for each in family if each.state is State.MERGED and each.has_own_work]
    for each in landed:
        is_known = all(map(tip.repository.obtain, (str(each.base_commit), str(each.commit))))
        if not (is_known and tip.is_ancestor(str(each.commit), "HEAD")):
            raise PersonNeeded(
                NOT_APPLICABLE,
                f"{job.item.base} no longer has {str(each.commit)[:12]} as {each.key} landed it: "
                "its history was rewritten. Take the change back by hand, or with a brief.",
            )
    commits = [str(each.commit) for each in landed]
    return sorted(
        landed, key=lambda each: sum(tip.is_ancestor(str(each.commit), c) for c in commits)
    )


def _message(job: Job, contract: Contract, tip: Checkout, plain: str, typed: str, body: str) -> str:
    """`typed` is the subject where the repository uses conventional commits."""
    style = Style.of(tip.history.subjects(tip.head, _SAMPLED_COMMITS), tip.files())
    hide = Credentials(job.executor).hide
    own = hide(f"{typed if style.conventional else plain}\n\n{body}")
    message = compose(own, contract, style, hide)
    job.documents.keep(Build(own_message=own, message=message))
    return message


def _contract(job: Job, brief: Brief, tip: Checkout, change: DirectChange) -> Contract:
    if change.rule:
        text, lane, probe = f"{RULES_FILE} holds the rule", Lane.CHECK, None
        names = (name for name in tip.files() if name.lower() == RULES_FILE.lower())
        check = shlex.join(
            ["grep", "-qF", "--", as_bullet(change.rule), min(names, default=RULES_FILE)]
        )
    else:
        text, lane, probe = (
            "The change is taken back, and no other",
            Lane.STATIC,
            BuiltIn.REVERTED,
        )
        check = None
    criteria = (
        Criterion(id="AC-1", text=text, source="brief", lane=lane, probe=probe, check=check),
    )
    answers = (job.documents.find(Answers) or Answers()).pairs
    # A rule's words are no wish for a language or a framework.
    neutral = brief.model_copy(update={"title": "", "text": "Make the change.", "kind": None})
    bare = Planning(job.executor, neutral, tip, None, base=str(job.item.base)).draft
    coverage = job.settings.gates.min_diff_coverage
    stated = {
        "correlation_key": job.item.key,
        "feature": brief.title,
        "intent": "\n\n".join([brief.text, *(f"Question: {q}\nAnswer: {a}" for q, a in answers)]),
        "criteria": criteria,
        "tfactory": manifest.verification_profile(criteria, bare.standards, coverage),
        "change_requests": (job.documents.find(ChangeRequests) or ChangeRequests()).for_agents,
        # A revert removes the item's tests. Its proof fails if it touches any other file.
        "changes_tests": () if change.rule else ("*",),
        "phases": manifest.phases(brief.title, criteria),
        "final_acceptance": (text,),
    }
    signed_at = datetime.now(UTC).isoformat(timespec="seconds")
    return bare.model_copy(update=stated).signed(job.settings.signing_key(), signed_at)
