"""What every kind of agent is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from fleet.agents.access import Access
from fleet.agents.instructions import Instructions
from fleet.domain.attempt import Outcome, Role, Usage
from fleet.domain.contract import Contract
from fleet.domain.conversation import Conversation
from fleet.domain.document import Json
from fleet.sandbox.executor import Executor
from fleet.sandbox.process import Command
from fleet.sandbox.tcp_proxy import Dial
from fleet.settings import ProviderSettings

Spend = Callable[[Usage], bool]
"""Accounts an increment of usage. False means that a budget is passed: stop now."""


@dataclass(frozen=True)
class Assignment:
    """`outbox` is a writable folder outside the checkout, for whatever is not code.

    `contract` holds the checks, so it is never shown to a program as it is.
    """

    role: Role
    key: str
    prompt: str
    checkout: Path
    outbox: Path
    contract: Contract | None = None
    handback: Path | None = None
    readable: Sequence[Path] = ()
    images: Sequence[Path] = ()
    """Set by the dispatcher: those of the brief, which the prompt names."""
    usd_left: float | None = None
    """Set by the dispatcher, for an agent that reports its cost too late to be stopped."""
    indexes: Collection[str] = ()
    """Set by the dispatcher, for a restricted network: the hosts of the package indexes."""
    instructions: Instructions = field(default_factory=Instructions)
    """The base commit's."""
    conversation: Conversation | None = None
    """For a fixer: the builder's, to resume."""
    summary: str = ""
    """For a fixer that cannot resume it: the builder's closing words."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The project's own variables."""
    forward: Mapping[int, Dial] = field(default_factory=dict)
    """The project's services, by their ports on the agent's loopback."""
    tools: Sequence[Path] = ()
    """What the project's commands read, outside the checkout."""
    packages: Sequence[Path] = ()
    """Where the project is installed, which the agent may add to."""

    def within(self, shell: Command) -> Self:
        """With all that a command of the installed project has."""
        return replace(
            self,
            env=shell.env,
            forward=shell.forward,
            tools=shell.readable,
            packages=shell.writable,
        )


@dataclass(frozen=True)
class Reply:
    """`detail` is the cause of a failure, or else the last that the agent said.

    `usage` is the run's total, all of which has already gone through `spend`.
    """

    outcome: Outcome
    detail: str = ""
    usage: Usage = field(default_factory=Usage)
    retry_after_s: float | None = None
    outage: bool = False
    """The model's server failed, and not the agent."""
    transcript: bytes | None = field(default=None, repr=False)
    """The conversation, where the provider could resume it."""


class Provider(ABC):
    """One kind of agent. See `fleet.agents.kinds`."""

    example: ClassVar[tuple[tuple[str, object], ...]] = ()
    """An entry that `fleet init` writes as a comment, under `remark`."""
    remark: ClassVar[str] = ""

    def __init__(self, settings: ProviderSettings) -> None:
        self.settings, self.access = settings, self.access_for(settings)

    @staticmethod
    def access_for(settings: ProviderSettings) -> Access:
        """The key, hosts and API that this kind needs."""
        return Access(settings)

    @classmethod
    def discover(cls) -> list[Json]:
        """An entry, less its `kind`, for each such agent on this machine. Nothing may be run."""
        return []

    @abstractmethod
    def probe(self, executor: Executor) -> Reply:
        """The cheapest request that shows whether work would be accepted."""

    @abstractmethod
    def work(self, executor: Executor, assignment: Assignment, spend: Spend) -> Reply:
        """Edit the checkout or fill the outbox. The provider's own failures are replies."""


def obstacle(access: Access) -> Reply | None:
    """Why no request can be sent to the provider's model, if none can."""
    if missing := access.missing_key:
        return Reply(Outcome.UNAUTHENTICATED, missing)
    return Reply(Outcome.UNAVAILABLE, access.bad_url) if access.bad_url else None


def outcome_of_status(status: int | None) -> Outcome:
    """The class of a failed model request. None means that no HTTP answer came."""
    if status in (401, 402, 403):
        return Outcome.UNAUTHENTICATED
    return Outcome.RATE_LIMITED if status == 429 else Outcome.UNAVAILABLE


def concluded(said: str, *, used_tools: bool) -> Reply:
    """A model that has stopped by itself. Only silence from start to end is its failure."""
    if said.strip() or used_tools:
        return Reply(Outcome.DONE, said)
    return Reply(Outcome.CRASHED, "the model's reply was empty")
