"""What users read: each item's result, and the run report over them."""

import re
import shlex
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from fleet.domain.advice import CODING_REASONS, review_advice, stopped_advice
from fleet.domain.attempt import Attempt, Usage
from fleet.domain.build import ChangedFile
from fleet.domain.change_requests import SinceRead
from fleet.domain.criterion_results import CriterionResult
from fleet.domain.document import Document, Json
from fleet.domain.evidence import Concern
from fleet.domain.excerpt import first_few
from fleet.domain.keys import as_argument
from fleet.domain.kind import Kind
from fleet.domain.lifecycle import ACTIVE, DELIVERED, Stage, State
from fleet.domain.review import Fault
from fleet.domain.verification import Verification


class Conflict(Document):
    paths: tuple[str, ...]
    met: tuple[str, ...] = Field(description="The merged items that changed these files.")
    before: str = Field(description="The item's commit before the repair.")
    was_approved: bool

    @property
    def summary(self) -> str:
        other = first_few(self.met, 5) or "new commits on the base branch"
        when = "After its approval it" if self.was_approved else "It"
        return f"{when} conflicted with {other} in {first_few(self.paths, 5)}, and was repaired."


class ItemResult(Document):
    id: int
    key: str
    revision: int
    title: str
    state: State
    reason: str | None
    detail: str | None
    stage: Stage
    tier: int
    repo: str
    base: str | None
    branch: str | None
    commit: str | None
    pull_request: str | None
    last_activity_age_s: float
    quiet: bool = Field(description="Running, with no activity for a third of `stall_s`.")
    verification: Json | None
    conformance: Json | None
    usage: Usage
    artifacts: tuple[str, ...]
    attempts: tuple[Attempt, ...]
    notes: tuple[str, ...]
    sandbox: str | None
    start_command: str | None
    concerns: tuple[Concern, ...] = Field((), description="What a person must weigh.")
    faults: tuple[Fault, ...] = Field((), description="What a reviewer's commands have shown.")
    summary: str | None = Field(None, description="The builder's closing words, unverified.")
    changes: tuple[ChangedFile, ...] = ()
    follows: tuple[str, ...] = Field((), description="The items that must merge before it.")
    change_requests: tuple[str, ...] = Field((), description="What reviewers asked, in order.")
    answers: tuple[str, ...] = Field((), description="What people answered, in order.")
    since_read: SinceRead | None = Field(None, description="What the last request changed.")
    damage: str | None = Field(None, description="What is lost or damaged, and the way out.")
    reference: str = Field("", description="Its name in commands: the key, or `repo#key`.")
    superseded: bool = Field(False, description="A newer revision has its key.")
    asked: str | None = Field(None, description="The start of the brief's prose.")
    criteria: tuple[CriterionResult, ...] = ()
    kind: Kind = Kind.FEATURE
    parent: str | None = Field(None, description="The key of the item that it is a part of.")
    parts: tuple[str, ...] = Field((), description="The keys of the items that it was split into.")
    reverts: str | None = Field(None, description="The key of the item that it takes back.")
    reverted_by: str | None = Field(None, description="The key of the merged item that undid it.")
    conflict: Conflict | None = Field(None, description="Why it is back for review.")

    @property
    def name(self) -> str:
        return self.reference or self.key

    @property
    def replaced(self) -> bool:
        """A newer revision took its place before it merged."""
        return self.superseded and self.state is not State.MERGED

    @property
    def delivered(self) -> bool:
        return self.state in DELIVERED and not (self.damage or self.replaced)

    @property
    def succeeded(self) -> bool:
        """It was delivered, or there was nothing to deliver."""
        return self.delivered or self.state is State.CLOSED

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def claim(self) -> str | None:
        return self.verification["claim"] if self.verification else None

    @property
    def unproven(self) -> tuple[str, ...]:
        if not self.verification:
            return ()
        traces = Verification.model_validate(self.verification).unproven
        return tuple(f"{trace.ac_id}: {trace.ac_text}" for trace in traces)


class Entry(Document):
    task_id: str
    title: str
    state: State
    reason: str | None
    detail: str | None


class Completed(Entry):
    repo: str
    branch: str | None
    commit: str | None
    claim: str | None
    sandbox: str | None
    notes: tuple[str, ...]
    concerns: tuple[Concern, ...] = ()


class CodingFailure(Entry):
    attempts: int
    signature: str | None


class HumanAction(Entry):
    action: str


class SentNotification(Document):
    task_id: str
    cause: str
    channel: str


class RunReport(Document):
    spec_id: str
    terminal_status: Literal["final_review", "human_required", "in_progress"]
    completed: tuple[Completed, ...]
    blocked_environment: tuple[Entry, ...]
    skipped_due_to_deps: tuple[Entry, ...]
    coding_failures: tuple[CodingFailure, ...]
    human_actions_needed: tuple[HumanAction, ...]
    notifications_sent: tuple[SentNotification, ...]
    closed: tuple[Entry, ...] = Field((), description="Already done, or a duplicate.")


class Results(Document):
    run_report: RunReport
    items: tuple[ItemResult, ...]


def run_report(
    spec_id: str, items: Sequence[ItemResult], sent: Sequence[SentNotification]
) -> RunReport:
    status: Literal["final_review", "human_required", "in_progress"] = "human_required"
    if any(item.active for item in items):
        status = "in_progress"
    elif all(item.succeeded for item in items):
        status = "final_review"

    def entries(state: State) -> tuple[Entry, ...]:
        return tuple(Entry(**_about(item)) for item in items if item.state is state)

    return RunReport(
        spec_id=spec_id,
        terminal_status=status,
        completed=tuple(_completed(item) for item in items if item.delivered),
        blocked_environment=entries(State.BLOCKED_ENVIRONMENT),
        skipped_due_to_deps=entries(State.SKIPPED),
        coding_failures=tuple(_failure(item) for item in items if item.reason in CODING_REASONS),
        human_actions_needed=tuple(
            HumanAction(**_about(item), action="\n".join([action, *_left_to_judge(item)]))
            for item in items
            if (action := next_action(item))
        ),
        notifications_sent=tuple(sent),
        closed=entries(State.CLOSED),
    )


def _left_to_judge(item: ItemResult) -> tuple[str, ...]:
    return item.unproven if item.state is State.FINAL_REVIEW else ()


def next_action(item: ItemResult) -> str | None:
    """What a person should do about the item, if anything."""
    if item.superseded:
        return None  # Any command would reach the newer revision.
    if item.damage:
        return with_reference(item, item.damage)
    name = as_argument(item.name)
    if item.state is not State.FINAL_REVIEW:
        return stopped_advice(name, item.state, item.reason, item.detail or "")
    judge = ["weigh its concerns"] * bool(item.concerns)
    if unproven := [each.partition(":")[0] for each in item.unproven]:
        judge.append(f"judge what nothing proved ({', '.join(unproven)})")
    place = item.pull_request or f"branch {item.branch} of {item.repo}"
    return review_advice(
        name, item.reason, commit=item.commit, place=place, judge=judge, follows=item.follows
    )


def with_reference(item: ItemResult, text: str) -> str:
    """Completes the commands in a stage's words. A stage cannot know who will share its key."""
    command = rf"`(fleet (?:retry|approve))(?: {re.escape(item.key)})?`"
    if item.superseded:
        return re.sub(command, lambda found: found[1].removeprefix("fleet "), text)
    return re.sub(command, lambda found: f"`{found[1]} {as_argument(item.name)}`", text)


def how_to_start(item: ItemResult) -> str | None:
    if item.superseded or not (item.delivered and item.start_command and item.branch):
        return None
    clone = shlex.join(["git", "clone", "-b", item.branch, item.repo, item.key])
    return f"{clone} && cd {item.key}\n{item.start_command}"


def _about(item: ItemResult) -> Json:
    return {"task_id": item.key} | item.model_dump(include={"title", "state", "reason", "detail"})


def _completed(item: ItemResult) -> Completed:
    where = item.model_dump(include={"repo", "branch", "commit", "sandbox", "notes", "concerns"})
    return Completed(**_about(item), **where, claim=item.claim)


def _failure(item: ItemResult) -> CodingFailure:
    signatures = [attempt.signature for attempt in item.attempts if attempt.signature]
    return CodingFailure(
        **_about(item), attempts=len(signatures), signature=signatures[-1] if signatures else None
    )
