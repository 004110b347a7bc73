"""States, reasons and findings in the words that people read. Programs get the codes, in JSON."""

import re

from fleet.domain.attempt import Attempt, Usage
from fleet.domain.contract import Lane
from fleet.domain.lifecycle import State

_STATES = {
    State.FINAL_REVIEW: "ready for review",
    State.HUMAN_REQUIRED: "needs a person",
    State.BLOCKED_ENVIRONMENT: "blocked",
}
_CODES = {
    "awaiting_review": "waiting for approval",
    "concerns": "has concerns to weigh",
    "unproven_criteria": "not every criterion is proven",
    "ambiguous_intent": "it has a question",
    "forever_loop": "the same failure came back",
    "strike_ceiling": "one failure outlasted every repair",
    "attempt_ceiling": "out of attempts",
    "normal_progress": "sent back for repair",
    "handback": "sent back for repair",
    "budget_exhausted": "out of budget",
    "dependency": "after other work",
    "dependency_not_merged": "the work that it follows has not merged",
    "dependency_not_delivered": "the work that it follows was not delivered",
    "dependency_conflicts": "the work that it follows conflicts",
    "landing_slot": "in line to merge",
    "forge_checks": "the repository's checks are running",
    "forge_checks_timed_out": "the repository's checks did not finish",
    "changes_requested": "a review requests changes",
    "forge_merge": "the forge is merging it",
    "forge_refused": "the forge refused a request",
    "forge_check_failed": "the repository's check failed",
    "base_moved": "the base branch moved",
    "base_too_busy": "the base branch keeps moving",
    "base_checked_out": "the base branch is checked out",
    "base_install_failed": "the base branch does not install",
    "branch_changed": "somebody changed its branch",
    "landed_unverified": "what landed is being verified",
    "cancelled_by_user": "by a person",
    "superseded": "replaced by a newer revision",
    "other_keys": "the running workers lack its keys",
    "settings_differ": "a worker cannot honour its settings",
    "no_provider": "no agent can do the work",
    "provider_unauthenticated": "an agent's key was refused",
    "provider_unavailable": "an agent is unavailable",
    "bad_signature": "the contract does not match its signature",
    "acceptance_failed": "the tester's test failed",
    "acceptance_hung": "the tester's test hung",
    "empty_diff": "nothing was changed",
    "secret_in_diff": "a secret is in the change",
    "no_entrypoint": "nothing starts the service",
    "boot_failed": "the service did not start",
    "unhealthy": "the health check failed",
    "low_diff_coverage": "tests reach too few changed lines",
    "low_mutation_score": "tests notice too few faults",
    "runner_narrowed": "fewer tests are run",
    "runner_rigged": "the test runner was tampered with",
    "duplicate": "another item does the same",
    "parts": "its parts come first",
    "worker_lost": "its worker died",
    "merge_conflict": "it conflicts with the base branch",
    "reverify": "sent to be verified again",
    "replanned": "planned again",
    "off_golden_path": "departs from the house's usual stack",
}
LEVEL_WORDS = {
    "VAL-0": "static checks",
    "VAL-1": "tests and proofs",
    "VAL-2": "checks against the running service",
    "VAL-3": "a real target",
}
_LEVEL = re.compile(r"\b(VAL-[0-3])\b(?: \([a-z ]+\))?")
_SIGNATURE = re.compile(rf"(?<![\w:/.-])(?:{'|'.join(Lane)}):([a-z]+(?:_[a-z]+)*)\b(?::(?=\S))?")


def state_words(state: State) -> str:
    return _STATES.get(state, state.value)


def in_state(key: str, state: State) -> str:
    """Such as "142 is blocked"."""
    verb = "" if state in (State.HUMAN_REQUIRED, State.FAILED) else "is "
    return f"{key} {verb}{state_words(state)}"


def code_words(code: str) -> str:
    """For the snake_case code of a reason, a finding, a ruling or an outcome."""
    return _CODES.get(code, code.replace("_", " "))


def without_signatures(text: str) -> str:
    """Puts `check failed: AC-1` for each signature such as `check:check_failed:AC-1`."""
    return _SIGNATURE.sub(lambda found: code_words(found[1]) + ": " * found[0].endswith(":"), text)


def plainly(text: str) -> str:
    """Fleet's own text, with words in place of its signatures and its levels of verification."""
    return _LEVEL.sub(lambda found: LEVEL_WORDS[found[1]], without_signatures(text))


def attempt_words(attempt: Attempt) -> str:
    """How an agent's run ended, and what became of its work."""
    if attempt.signature:
        return f"rejected ({without_signatures(attempt.signature)})"
    return code_words(attempt.verdict or attempt.outcome or "at work")


def cost_words(usage: Usage) -> str:
    if usage.cost_usd is None:
        return "cost unknown"
    return f"${usage.cost_usd:,.2f}" + " (estimated)" * usage.estimated


def usage_words(usage: Usage) -> str:
    """A provider may tell its cost, its tokens, both or neither."""
    tokens = f", {usage.total_tokens:,} tokens" if usage.total_tokens else ""
    is_unmarked = usage.estimated and usage.cost_usd is None
    return f"{cost_words(usage)}{tokens}" + " (estimated)" * is_unmarked


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
