"""The sections that the Task Contract format gives every contract, for other tools to read."""

from typing import Annotated, Literal

from pydantic import Field

from fleet.domain.document import OMIT_EMPTY, Document
from fleet.domain.house_standards import HouseStandards

TestLane = Literal["unit", "api", "browser", "integration"]

ASSUMED = "assumed_from_wording"
"""The readiness check that says what a word list decided."""


class ReadinessCheck(Document):
    """One point of the review that a plan must pass before it is signed."""

    check: str
    status: Literal["pass", "warn", "fail"]
    detail: str
    remediation: str | None = Field(None, description="What would make it pass.")
    remediated: str | None = Field(None, description="In older contracts: what PFactory added.")


class Subtask(Document):
    id: str
    description: str


class Phase(Document):
    phase: int = 1
    name: str
    type: Literal["implementation"] = "implementation"
    subtasks: tuple[Subtask, ...]


class BuildCommands(Document):
    """The project's language, and the commands that build, verify and serve it."""

    language: str | None = None
    build_commands: Annotated[tuple[str, ...], OMIT_EMPTY] = ()
    verify_commands: Annotated[tuple[str, ...], OMIT_EMPTY] = ()
    serve_command: str | None = None


class VerificationProfile(Document):
    """The lanes that will verify the work, and the tool that each uses."""

    lanes: Annotated[tuple[TestLane, ...], OMIT_EMPTY] = ()
    frameworks: Annotated[dict[TestLane, str], OMIT_EMPTY] = Field(default_factory=dict)
    coverage_target: float | None = None


class EpicContext(Document):
    house_standards: HouseStandards | None = None
