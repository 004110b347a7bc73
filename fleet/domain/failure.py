"""The named ways in which work ends early. The class of a failure decides what follows."""

from fleet.domain.lifecycle import State

DISK_FULL = "disk_full"
RATE_LIMITED = "rate_limited"


class BadInput(Exception):
    """What the user gave cannot be used. Nothing was enqueued."""

    def __init__(self, cause: str, file: str | None = None, line: int | None = None) -> None:
        place = ":".join(str(part) for part in (file, line) if part)
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause, self.file, self.line = cause, file, line


class Halt(Exception):
    """Raised anywhere inside a stage: stops the item in `state`, with a snake_case reason."""

    state = State.FAILED

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


class EnvironmentBlocked(Halt):
    """A tool, provider or network is missing or hung. `detail` says what to fix."""

    state = State.BLOCKED_ENVIRONMENT


class NetworkUnavailable(EnvironmentBlocked):
    """The network failed, and its backed-off retries did too."""

    def __init__(self, detail: str) -> None:
        super().__init__("network_unavailable", detail)


class RemoteDown(NetworkUnavailable):
    """The git remote does not answer. The engine waits for it, within a bound."""


class PushRefused(EnvironmentBlocked):
    def __init__(self, url: str, branch: str, why: str) -> None:
        super().__init__(
            "push_failed",
            f"{url} did not take the branch {branch}. The work is saved. Check that the worker "
            f"may push that branch. git says: {why}",
        )


class PersonNeeded(Halt):
    state = State.HUMAN_REQUIRED


class IntentUnclear(PersonNeeded):
    def __init__(self, *questions: str) -> None:
        super().__init__("ambiguous_intent", "\n".join(questions))
        self.questions = questions


class BudgetExhausted(PersonNeeded):
    def __init__(self, detail: str) -> None:
        super().__init__("budget_exhausted", detail)


class MustWait(Exception):
    """Frees the worker. The same stage runs again after `seconds`, and no attempt is spent."""

    def __init__(self, reason: str, detail: str, seconds: float) -> None:
        super().__init__(detail)
        self.reason, self.detail, self.seconds = reason, detail, seconds


class DiskFull(MustWait):
    """There is no room to write at `place`. The engine decides how long to wait."""

    def __init__(self, place: object) -> None:
        super().__init__(DISK_FULL, f"The disk that holds {place} is full. Make room on it.", 0)


class Interrupted(Exception):
    """The stage must end now: it was cancelled, lost its lease or passed its deadline."""
