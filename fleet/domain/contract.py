"""The signed plan that every later factory works from: a Task Contract, version 2."""

import hashlib
import hmac
import json
from enum import StrEnum
from typing import Annotated, Literal

import rfc8785
from pydantic import Field

from fleet.domain.brief import Commands, Step
from fleet.domain.contract_sections import (
    ASSUMED,
    BuildCommands,
    EpicContext,
    Phase,
    ReadinessCheck,
    VerificationProfile,
)
from fleet.domain.damage import BAD_SIGNATURE
from fleet.domain.document import OMIT_EMPTY, Document, Json, Stored
from fleet.domain.environment import Environment
from fleet.domain.failure import Halt
from fleet.domain.house_standards import HouseStandards
from fleet.domain.kind import Kind
from fleet.domain.openapi import Api


class Lane(StrEnum):
    STATIC = "static"
    UNIT = "unit"
    CHECK = "check"
    ACCEPTANCE = "acceptance"
    API = "api"
    BROWSER = "browser"


class BuiltIn(StrEnum):
    """A proof that the fleet knows how to run by itself. A contract stores it as `probe`."""

    STARTS = "starts"
    HEALTH = "health"
    DEPENDENCIES = "dependencies"
    DEPLOYABLE = "deployable"
    PERSISTENCE = "persistence"
    OPERATION = "operation"
    REJECTS_BLANK = "rejects_blank"
    REVERTED = "reverted"


API_PROOFS = (BuiltIn.OPERATION, BuiltIn.REJECTS_BLANK, BuiltIn.PERSISTENCE)
UPKEEP = (BuiltIn.DEPENDENCIES, BuiltIn.DEPLOYABLE)
"""Every service must meet these, so they say nothing about what a brief asked for."""


class Criterion(Document):
    """Proven by its `probe`, `check` or `journey`; with none, by what a tester writes."""

    id: str
    text: str
    source: Literal["brief", "prose", "openapi", "implicit", "planner"]
    lane: Lane
    probe: BuiltIn | None = None
    operation: str | None = Field(None, description="As in `POST /pets`.")
    field: str | None = Field(None, description="The body field that `rejects_blank` is about.")
    check: str | None = None
    journey: tuple[Step, ...] = ()

    @property
    def needs_tester(self) -> bool:
        return not (self.probe or self.check or self.journey)

    def without_proof(self) -> "Criterion":
        """The criterion for a tester to prove, in place of the brief's check or journey."""
        lane = Lane.BROWSER if self.lane is Lane.BROWSER else Lane.ACCEPTANCE
        return self.model_copy(update={"check": None, "journey": (), "lane": lane})


class Service(Document):
    name: str
    language: str
    framework: str | None = None
    health_path: str | None = Field(None, description="Where the brief names one.")
    stores_data: bool = False


class Foresight(Document):
    """Where the planner expects honest work to depart from the rules. It waives nothing."""

    reason: str
    refactor: bool = False
    changes_tests: tuple[str, ...] = ()
    changes_protected: tuple[str, ...] = ()


class Provenance(Document):
    source: str = "pfactory"
    issue_number: int | None = None
    repo: str | None = Field(None, description="`owner/name`, where the repository has one.")
    base_ref: str | None = None
    baseline_commit: str | None = None


class Approval(Document):
    approved_by: str = "pfactory"
    approval_timestamp: str
    plan_contract_version: str = "2"
    signature: str = ""


class Contract(Stored, stored_as="Contract"):
    contract_version: Literal["2"] = "2"
    correlation_key: str
    feature: str
    workflow_type: Literal["feature", "refactor"] = "feature"
    change_mode: Literal["greenfield", "modify"] = "greenfield"
    provenance: Provenance = Provenance()
    intent: str = Field("", description="The brief's prose, and the answers a person gave.")
    prose_verified: bool = Field(True, description="False if no criterion stands for the prose.")
    criteria: tuple[Criterion, ...] = ()
    service: Service | None = None
    openapi_json: str | None = Field(
        None,
        description="Kept as text, because RFC 8785 has no form for 64-bit integers.",
        json_schema_extra={"contentMediaType": "application/json"},
    )
    commands: Commands = Commands()
    project: Environment = Field(Environment(), description="How the repository runs.")
    change_requests: tuple[str, ...] = Field((), description="From people who read the work.")
    names: Annotated[tuple[str, ...], OMIT_EMPTY] = Field(
        (), description="The labels, routes and messages that builder and tester both use."
    )
    changes_tests: tuple[str, ...] = ()
    foresight: Foresight | None = None
    kind: Kind = Field(Kind.FEATURE, description="A claim, which TFactory checks against the diff.")
    kind_is_stated: Annotated[bool, OMIT_EMPTY] = Field(False, description="By the brief's author.")
    reasoning: Annotated[str, OMIT_EMPTY] = Field("", description="The planner's, for the builder.")
    benchmark: str | None = Field(None, description="What the kind `performance` times.")
    unseen_images: Annotated[dict[str, str], OMIT_EMPTY] = Field(
        default_factory=dict, description="Why the builder cannot see each, by its link."
    )
    readiness: tuple[ReadinessCheck, ...] = ()
    phases: tuple[Phase, ...] = ()
    final_acceptance: tuple[str, ...] = ()
    required_commands: tuple[str, ...] = ()
    environment: BuildCommands = BuildCommands()
    tfactory: VerificationProfile = VerificationProfile()
    epic_context: EpicContext = EpicContext()
    approval: Approval | None = None

    @property
    def standards(self) -> HouseStandards:
        return self.epic_context.house_standards or HouseStandards()

    @property
    def asked(self) -> tuple[str, ...]:
        """All the words that say what is wanted."""
        criteria = (each.text for each in self.criteria)
        return (self.feature, self.intent, *criteria, *self.change_requests)

    @property
    def assumptions(self) -> list[str]:
        return [check.detail for check in self.readiness if check.check == ASSUMED]

    @property
    def project_environment(self) -> Environment:
        """`project`, with the brief's commands."""
        return self.project.with_commands(self.commands)

    def api(self) -> Api | None:
        return Api(json.loads(self.openapi_json)) if self.openapi_json else None

    def signed(self, key: bytes, timestamp: str) -> "Contract":
        approval = Approval(approval_timestamp=timestamp)
        signature = _signature(self.model_copy(update={"approval": approval}).as_json(), key)
        approval = approval.model_copy(update={"signature": signature})
        return self.model_copy(update={"approval": approval})


def open_contract(stored: Json, key: bytes) -> Contract:
    """The contract, if it is exactly what PFactory signed."""
    signature = str(stored.get("approval", {}).get("signature", ""))
    if not hmac.compare_digest(signature.encode(), _signature(stored, key).encode()):
        raise Halt(
            BAD_SIGNATURE,
            "The contract does not match its signature: the signing key was lost or replaced, this "
            "worker has another signing_key_file than PFactory, or the contract was changed after "
            "planning. Restore the key if you can. `fleet retry` then goes on; with a new key, it "
            "plans and signs the item again, and keeps its work.",
        )
    return Contract.model_validate(stored)


def _signature(contract: Json, key: bytes) -> str:
    covered = {name: value for name, value in contract.items() if name != "verification"}
    covered["approval"] = {
        name: value for name, value in contract.get("approval", {}).items() if name != "signature"
    }
    return hmac.new(key, rfc8785.dumps(covered), hashlib.sha256).hexdigest()
