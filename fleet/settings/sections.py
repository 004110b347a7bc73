"""The tables of `fleet.toml`."""

import contextlib
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)

from fleet.domain.attempt import ROLES, Role
from fleet.domain.document import Document
from fleet.domain.hosts import Host, check_host
from fleet.domain.policy import GateLevel, check_levels
from fleet.settings.provider_kinds import KindRules, rules_of

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
T = TypeVar("T")
AnyCase = Annotated[
    T, BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
]


class Section(BaseModel):
    model_config = Document.model_config


class CommandLimits(Section):
    default: Seconds = 600
    """Any other command."""
    build: Seconds = 900
    """A build."""
    test: Seconds = 1200
    """A run of tests."""
    install: Seconds = 720
    """An install."""
    device: Seconds = 300
    """A command that drives a device or an emulator."""


class Limits(Section):
    stall_s: Seconds = 180
    """How long a command may go with no output, file change, CPU use (a tenth of a core, or never
    sleeping) or bytes from its model. A warning comes after a third of this."""
    retry_s: float = Field(90, ge=0, allow_inf_nan=False)
    """How long the relay rides out a model's errors before the next provider takes over."""
    attempt_s: Seconds = 1800
    """The longest run of an agent."""
    lease_s: Seconds = 20
    """How long a worker may fail to renew its lease before it loses its item."""
    sweep_s: Seconds = 5
    """The time between the watchdog's sweeps."""
    boot_s: Seconds = 60
    """How long a service has to start answering."""
    no_worker_s: Seconds | None = None
    """How long an item waits for a worker or the broker. The default is `stall_s`."""
    forge_checks_s: Seconds = 3600
    """How long a merge waits for the forge's checks, or for a forge that is down."""
    forge_grace_s: Seconds = 30
    """How long the forge has to start its checks on a commit."""
    forge_poll_s: Seconds = 5
    """The shortest pause between two rounds of polling."""
    rate_limit_wait_s: Seconds = 86400
    """How long one stage waits for rate limits, in all."""
    disk_wait_s: Seconds = 86400
    """How long one stage waits for room on a full disk."""
    remote_wait_s: Seconds = 3600
    """How long one stage waits for a git remote that is down."""
    max_attempts: int = Field(20, ge=1)
    """The most builds and repairs that one item may finish."""
    budget_usd: float = Field(10, gt=0)
    """The most that one brief may spend, where its provider's cost is known."""
    budget_tokens: int = Field(20_000_000, gt=0)
    """The most tokens that one brief may use."""
    wave_budget_usd: float | None = Field(None, gt=0)
    """The most that one wave may spend."""
    wave_budget_tokens: int | None = Field(None, gt=0)
    """The most tokens that one wave may use."""
    memory_mb: int = Field(8192, ge=1)
    """The most memory that one command and all that it starts may use."""
    processes: int = Field(2048, ge=1)
    """The most processes that it may have at once, not counting threads."""
    keep_days: float = Field(30, gt=0)
    """How long logs, artifacts, conversations, caches and unused mirrors are kept."""
    command_s: CommandLimits = CommandLimits()
    """A command's time limit, by the first kind that fits: device, test, install, build,
    default."""


class Gates(Section):
    min_diff_coverage: float = Field(0.8, ge=0, le=1)
    """The share of the changed lines that the tests must run."""
    min_mutation_score: float = Field(0.5, ge=0, le=1)
    """The share of mutants that the tests must notice. 0 turns mutation testing off."""
    levels: Annotated[dict[str, AnyCase[GateLevel]], AfterValidator(check_levels)] = {}
    """`refuse`, `review` or `note`, by a gate's code. A firm code cannot be lowered."""
    protected_paths: tuple[str, ...] = (
        ".github/workflows/*",
        ".github/actions/*",
        ".gitea/workflows/*",
        ".forgejo/workflows/*",
        ".gitlab-ci.yml",
        ".circleci/*",
        ".ci/*",
        "azure-pipelines.yml",
        "Jenkinsfile",
        "fleet.toml",
        ".fleet/*",
        ".gitmodules",
        ".lfsconfig",
    )
    """Patterns of the files that change only with a person's approval."""


class McpServer(Section):
    """A program that runs in the agent's sandbox, or the URL of a server."""

    command: tuple[str, ...] = ()
    """A program, which runs in the agent's sandbox and with its network."""
    env: tuple[str, ...] = ()
    """The variables that the program gets."""
    url: str | None = Field(None, pattern=r"^https?://[^\s/]+")
    """In place of `command`, a server, which a restricted agent can reach too."""
    token_env: str | None = None
    """The variable that holds that server's token."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server needs either `command` or `url`")
        if self.url:
            Host.parse(self.url)
        return self


class ProviderSettings(Section):
    name: str = Field(min_length=1)
    """Its name in logs and reports."""
    kind: AnyCase[str]
    """`claude`, `codex`, `gemini`, `acp`, `api`, `command` or `scaffold`."""
    command: tuple[str, ...] = ()
    """The executable and its first arguments. `acp` and `command` need it."""
    tier: int = Field(1, ge=1, le=3)
    """1 to 3, weakest first. An item moves up when the same failure repeats."""
    roles: tuple[AnyCase[Role], ...] = ROLES
    """What it may do. A `command` provider is a reviewer only if you say so here."""
    mounts: tuple[Path, ...] = ()
    """Further folders that it may read and write."""
    env: tuple[str, ...] = ()
    """The names of further variables to pass to it."""
    model: str | None = None
    """`api` needs it. The default is the CLI's own, and `pro` for Gemini."""
    base_url: str | None = None
    """The model's endpoint, in place of the vendor's."""
    protocol: AnyCase[Literal["openai", "responses", "anthropic"]] = "openai"
    """`openai`, `responses` or `anthropic`, for `api`, `acp` and a `command` with `relay`."""
    api_key_env: str | None = None
    """The variable that holds the key, in place of the vendor's usual one."""
    usd_per_million_input: float | None = Field(None, ge=0)
    """Replaces the listed price. It covers cached tokens too, unless they have their own."""
    usd_per_million_output: float | None = Field(None, ge=0)
    """Likewise, for output tokens."""
    usd_per_million_cache_read: float | None = Field(None, ge=0)
    """Likewise, for tokens read from the cache."""
    usd_per_million_cache_write: float | None = Field(None, ge=0)
    """Likewise, for tokens written to it."""
    sees_images: bool = True
    """False for a model that reads only text. Work on a brief with images then waits for review."""
    relay: bool = False
    """Whether a `command` provider reaches its model through the relay."""
    network: AnyCase[Literal["open", "restricted"]] = "restricted"
    """`open` gives it and its installs the worker's whole network, and the vendor's own tools."""
    allow_hosts: tuple[Annotated[str, AfterValidator(check_host)], ...] = ()
    """What it may also reach when restricted: `name`, `name:port` or `*.domain`."""
    mcp_servers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], McpServer] = {}
    """MCP servers, for `claude`, `codex`, `gemini` and `acp`. The agent can read their secrets."""

    @field_validator("kind")
    @classmethod
    def _known(cls, kind: str) -> str:
        rules_of(kind)
        return kind

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for name in self.rules.needs:
            if not getattr(self, name):
                raise ValueError(f'a provider of kind "{self.kind}" needs `{name}`')
        if self.mcp_servers and not self.rules.mcp_servers:
            raise ValueError(f'`mcp_servers` is not for a provider of kind "{self.kind}"')
        return self

    @model_validator(mode="before")
    @classmethod
    def _with_its_kinds_roles(cls, stated: Any) -> Any:
        with contextlib.suppress(ValueError):  # `kind` has its own message.
            if isinstance(stated, dict):
                return {"roles": rules_of(str(stated.get("kind")).lower()).default_roles} | stated
        return stated

    @property
    def rules(self) -> KindRules:
        return rules_of(self.kind)

    def plays(self, role: Role) -> bool:
        return role in self.roles and role in self.rules.roles


class Backstage(Section):
    url: str | None = None
    """Its address."""
    token: SecretStr | None = None
    """Its token, best given as `FLEET_BACKSTAGE__TOKEN`."""
    transport: AnyCase[Literal["rest", "mcp"]] = "rest"
    """`rest` or `mcp`. MCP needs `catalog` in Backstage's `backend.actions.pluginSources`, and
    TechDocs are read over REST either way."""
    timeout_s: Seconds = 20
    """The time for the whole retrieval."""


class ForgeSettings(Section):
    kind: AnyCase[Literal["github", "gitea", "gitlab"]]
    """`github`, `gitlab`, or `gitea`, which is also for Forgejo."""
    url: str = Field(pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$")
    """Its address, with its path if it has one."""
    api_url: str | None = Field(None, pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$")
    """The default is `https://api.github.com` for github.com, `URL/api/v3` for another GitHub,
    `URL/api/v4` for GitLab and `URL/api/v1` for Gitea."""
    token_env: str = ""
    """The variable that holds the token."""
    app_id: str | None = Field(None, coerce_numbers_to_str=True, min_length=1)
    """A GitHub App, in place of `token_env`. Fleet gets and renews a token for each repository."""
    private_key_file: Path | None = None
    """That App's key."""

    @model_validator(mode="after")
    def _one_credential(self) -> Self:
        is_app = bool(self.app_id and self.private_key_file) and self.kind == "github"
        if bool(self.token_env) == is_app or is_app != bool(self.app_id or self.private_key_file):
            raise ValueError(
                "give `token_env`, or for a GitHub App `app_id` and `private_key_file`"
            )
        return self

    @property
    def credential(self) -> str:
        return f"the App {self.app_id}" if self.app_id else f"the token in {self.token_env}"


class RepositorySettings(Section):
    """The operator's word on one repository."""

    url: str = Field(min_length=1)
    """Its HTTPS and SSH addresses match, in any letter case and with or without `.git` or
    credentials. So do a path and its `file://` URL."""
    project: Path | None = None
    """A file to use in place of its own `fleet-project.toml`."""
    install_env: tuple[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], ...] = ()
    """Variables of the worker that installs get, and no test or agent."""
    merge: AnyCase[Literal["auto", "review"]] | None = None
    """In place of the general `merge`."""
    label: str | None = Field(None, pattern=r"^[^,]+$")
    """`fleet up` takes the open issues that carry this label."""
    ignore_checks: tuple[str, ...] = ()
    """Patterns of the forge's checks that are neither awaited nor repaired."""


class GitSettings(Section):
    """Whose commits the fleet's are. `signing_key` is the file of a private SSH key."""

    author: str = "Fleet <fleet@localhost>"
    """A name and an address."""
    sign_off: bool = False
    """Adds a `Signed-off-by` line for that author."""
    signing_key: Path | None = None
    """A private SSH key with no passphrase, which only the worker's user can read. It needs git
    2.34 and `ssh-keygen`. Each build tries it first, and stops with `signing_failed`."""

    @field_validator("author")
    @classmethod
    def _name_and_address(cls, author: str) -> str:
        found = re.fullmatch(r"\s*([^<>\n]*\w[^<>\n]*)<([^<>\s]+@[^<>\s]+)>\s*", author)
        if found is None:
            raise ValueError('must be a name and an address, as in "Shop Bot <bot@example.com>"')
        return f"{found[1].strip()} <{found[2]}>"

    @property
    def identity(self) -> tuple[str, str]:
        name, _, address = self.author.removesuffix(">").partition(" <")
        return name, address


class Workers(Section):
    """Pool sizes of the workers that `fleet run` and `fleet up` start."""

    pfactory: int = Field(1, ge=1)
    """Plans at once."""
    aifactory: int = Field(2, ge=1)
    """Builds and repairs at once."""
    tfactory: int = Field(2, ge=1)
    """Verifications at once."""
    cfactory: int = Field(2, ge=1)
    """Merges and sweeps at once."""
