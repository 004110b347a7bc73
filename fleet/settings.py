"""Settings: `FLEET_*` variables over the configuration file over the defaults."""

import contextlib
import os
import re
import secrets
import tempfile
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import quote

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

from fleet.domain.attempt import ROLES, Role
from fleet.domain.damage import KEY_UNUSABLE
from fleet.domain.failure import BadInput, EnvironmentBlocked
from fleet.domain.hosts import Host, check_host
from fleet.domain.policy import GateLevel, check_levels
from fleet.domain.repository_url import repository_name

SUPERVISOR_VARIABLE = "FLEET_SUPERVISOR_PID"

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
T = TypeVar("T")
AnyCase = Annotated[
    T, BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class CommandLimits(Section):
    default: Seconds = 600
    build: Seconds = 900
    test: Seconds = 1200
    install: Seconds = 720
    device: Seconds = 300


class Limits(Section):
    stall_s: Seconds = 180
    retry_s: float = Field(90, ge=0, allow_inf_nan=False)
    attempt_s: Seconds = 1800
    lease_s: Seconds = 20
    sweep_s: Seconds = 5
    boot_s: Seconds = 60
    no_worker_s: Seconds | None = None
    forge_checks_s: Seconds = 3600
    forge_grace_s: Seconds = 30
    forge_poll_s: Seconds = 5
    rate_limit_wait_s: Seconds = 86400
    disk_wait_s: Seconds = 86400
    remote_wait_s: Seconds = 3600
    max_attempts: int = Field(20, ge=1)
    budget_usd: float = Field(10, gt=0)
    budget_tokens: int = Field(20_000_000, gt=0)
    wave_budget_usd: float | None = Field(None, gt=0)
    wave_budget_tokens: int | None = Field(None, gt=0)
    keep_days: float = Field(30, gt=0)
    command_s: CommandLimits = CommandLimits()


class Gates(Section):
    min_diff_coverage: float = Field(0.8, ge=0, le=1)
    min_mutation_score: float = Field(0.5, ge=0, le=1)
    levels: Annotated[dict[str, AnyCase[GateLevel]], AfterValidator(check_levels)] = {}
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


class McpServer(Section):
    """A program that runs in the agent's sandbox, or the URL of a server."""

    command: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    url: str | None = Field(None, pattern=r"^https?://[^\s/]+")
    token_env: str | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server needs either `command` or `url`")
        if self.url:
            Host.parse(self.url)
        return self


class ProviderSettings(Section):
    name: str = Field(min_length=1)
    kind: AnyCase[Literal["scaffold", "claude", "codex", "gemini", "api", "command"]]
    command: tuple[str, ...] = ()
    tier: int = Field(1, ge=1, le=3)
    roles: tuple[AnyCase[Role], ...] = ROLES
    mounts: tuple[Path, ...] = ()
    env: tuple[str, ...] = ()
    model: str | None = None
    base_url: str | None = None
    protocol: AnyCase[Literal["openai", "responses", "anthropic"]] = "openai"
    api_key_env: str | None = None
    usd_per_million_input: float | None = Field(None, ge=0)
    usd_per_million_output: float | None = Field(None, ge=0)
    usd_per_million_cache_read: float | None = Field(None, ge=0)
    usd_per_million_cache_write: float | None = Field(None, ge=0)
    relay: bool = False
    network: AnyCase[Literal["open", "restricted"]] = "open"
    allow_hosts: tuple[Annotated[str, AfterValidator(check_host)], ...] = ()
    mcp_servers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], McpServer] = {}

    @model_validator(mode="before")
    @classmethod
    def _reviews_only_if_told(cls, stated: Any) -> Any:
        """An executable may take any role that it does not know for an order to write code."""
        if isinstance(stated, dict) and str(stated.get("kind")).lower() == "command":
            return {"roles": [role for role in ROLES if role != "reviewer"]} | stated
        return stated

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind == "command" and not self.command:
            raise ValueError('a provider of kind "command" needs `command`')
        if self.kind == "api" and not self.model:
            raise ValueError('a provider of kind "api" needs `model`')
        if self.mcp_servers and self.kind not in ("claude", "codex", "gemini"):
            raise ValueError("`mcp_servers` is for providers of kind claude, codex or gemini")
        return self

    def plays(self, role: Role) -> bool:
        return role in self.roles and (self.kind != "scaffold" or role == "coder")


class Backstage(Section):
    url: str | None = None
    token: SecretStr | None = None
    transport: AnyCase[Literal["rest", "mcp"]] = "rest"
    timeout_s: Seconds = 20


class ForgeSettings(Section):
    kind: AnyCase[Literal["github", "gitea"]]
    url: str = Field(pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$")
    api_url: str | None = Field(None, pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$")
    token_env: str = ""
    app_id: str | None = Field(None, coerce_numbers_to_str=True, min_length=1)
    private_key_file: Path | None = None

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

    @property
    def api_root(self) -> str:
        url = self.url.rstrip("/")
        if self.api_url:
            return self.api_url.rstrip("/")
        if self.kind == "gitea":
            return f"{url}/api/v1"
        return "https://api.github.com" if url.lower() == "https://github.com" else f"{url}/api/v3"


class RepositorySettings(Section):
    """The operator's word on one repository."""

    url: str = Field(min_length=1)
    project: Path | None = Field(None, description="In place of its own fleet-project.toml.")
    install_env: tuple[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], ...] = ()
    merge: AnyCase[Literal["auto", "review"]] | None = None
    label: str | None = Field(None, pattern=r"^[^,]+$")
    ignore_checks: tuple[str, ...] = Field((), description="Patterns of the forge's checks.")


def _repository_key(url: str) -> str:
    name = repository_name(url)
    if not name.startswith("/"):
        return name
    # git tries a path with `.git` added, too.
    return os.path.realpath(name if os.path.lexists(name) else f"{name.removesuffix('.git')}.git")


class GitSettings(Section):
    """Whose commits the fleet's are. `signing_key` is the file of a private SSH key."""

    author: str = "Fleet <fleet@localhost>"
    sign_off: bool = False
    signing_key: Path | None = None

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
    aifactory: int = Field(2, ge=1)
    tfactory: int = Field(2, ge=1)
    cfactory: int = Field(2, ge=1)


def _default_home() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "fleet"


class Settings(Section):
    home: Path = Field(default_factory=_default_home)
    config_file: Path | None = Field(None, description="Where these were read; set by the fleet.")
    merge: AnyCase[Literal["auto", "review"]] | None = None
    sandbox: AnyCase[Literal["auto", "required", "off"]] = "auto"
    broker_url: str | None = None
    database_url: str | None = None
    repos_url: str | None = None
    artifacts_url: str | None = None
    signing_key_file: Path | None = None
    chromium: Path | None = None
    token: SecretStr | None = None
    allowed_repos: tuple[str, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    notify_urls: tuple[str, ...] = ()
    webhook_url: str | None = None
    limits: Limits = Limits()
    gates: Gates = Gates()
    git: GitSettings = GitSettings()
    workers: Workers = Workers()
    backstage: Backstage = Backstage()
    forges: tuple[ForgeSettings, ...] = ()
    repositories: tuple[RepositorySettings, ...] = ()
    providers: tuple[ProviderSettings, ...] = (ProviderSettings(name="scaffold", kind="scaffold"),)

    @model_validator(mode="after")
    def _distinct_providers(self) -> Self:
        names = [provider.name for provider in self.providers]
        if not names:
            raise ValueError("`providers` is empty: list one, or leave the setting out")
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"two providers are named {min(twice)!r}")
        return self

    @model_validator(mode="after")
    def _distinct_repositories(self) -> Self:
        keys = [_repository_key(entry.url) for entry in self.repositories]
        if twice := {key for key in keys if keys.count(key) > 1}:
            raise ValueError(f"two entries of `repositories` are for {min(twice)}")
        return self

    def repository(self, url: str) -> RepositorySettings:
        """The entry for `url` in any of its spellings, else one that says nothing."""
        key = _repository_key(url)
        entries = (entry for entry in self.repositories if _repository_key(entry.url) == key)
        return next(entries, RepositorySettings(url=url))

    def is_same_repository(self, one: str, other: str) -> bool:
        return _repository_key(one) == _repository_key(other)

    def merge_policy(self, url: str) -> Literal["auto", "review"] | None:
        return self.repository(url).merge or self.merge

    @property
    def ledger_url(self) -> str:
        return self.database_url or f"sqlite:///{quote(str(self.home / 'ledger.db'))}"

    @property
    def repos(self) -> str:
        return (self.repos_url or str(self.home / "repos")).rstrip("/")

    @property
    def artifacts(self) -> str:
        return (self.artifacts_url or str(self.home / "artifacts")).rstrip("/")

    @property
    def key_file(self) -> Path:
        return self.signing_key_file or self.home / "signing.key"

    def signing_key(self) -> bytes:
        try:
            if key := kept_secret(self.key_file):
                return key.encode()
            fault = "it is empty"
        except (OSError, UnicodeDecodeError) as error:
            fault = str(error)
        raise EnvironmentBlocked(
            KEY_UNUSABLE,
            f"The signing key {self.key_file} cannot be used: {fault}. Restore the file, or delete "
            "it to have a new key made.",
        )


def kept_secret(path: Path) -> str:
    """The secret in `path`, generated on first use. Racing callers all get the same one."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            print(secrets.token_hex(32), end="", file=draft, flush=True)
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


def load_settings(config: str | os.PathLike[str] | None = None) -> Settings:
    """Read `config`, else the file in `FLEET_CONFIG`, else ./fleet.toml if there is one."""
    named = config or os.environ.get("FLEET_CONFIG")
    path = Path(named or "fleet.toml")
    stated = _read(path) if named or path.exists() else {}
    folder = path.absolute().parent
    try:
        merged = _overlaid(_anchored(stated, folder), _anchored(_environment(), Path.cwd()))
        return Settings.model_validate(
            merged | {"config_file": path.absolute()} if stated else merged
        )
    except ValidationError as error:
        problems = "; ".join(map(_describe, error.errors()))
        raise BadInput(problems, str(path) if stated else None) from None


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror}", str(path)) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BadInput(f"is not TOML in UTF-8: {error}", str(path)) from None


def _environment() -> dict[str, Any]:
    class Variables(BaseSettings, Settings):  # type: ignore[misc]
        pass

    source = EnvSettingsSource(
        Variables, env_prefix="FLEET_", env_nested_delimiter="__", env_ignore_empty=True
    )
    try:
        return source()
    except SettingsError as error:
        raise BadInput(f"a FLEET_ variable that holds a list must be JSON: {error}") from None


def _overlaid(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {name: _overlaid(under.get(name), value) for name, value in over.items()}


def _anchored(stated: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make relative paths absolute, since agents and workers run in other folders."""

    def place(value: Any) -> Any:
        is_path = isinstance(value, str) and value and ":" not in value.partition("/")[0]
        return os.path.normpath(folder / Path(value).expanduser()) if is_path else value

    def script(word: Any) -> Any:
        is_name = isinstance(word, str) and ("." in word or "/" in word) and word[0] != "~"
        return place(word) if is_name and os.path.isfile(folder / word) else word  # noqa: PTH113

    def provider(entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        entry = dict(entry)
        if isinstance(mounts := entry.get("mounts"), list):
            entry["mounts"] = [place(mount) for mount in mounts]
        if isinstance(words := entry.get("command"), list) and words:
            program = place(words[0]) if "/" in str(words[0]) else words[0]
            entry["command"] = [program, *map(script, words[1:])]
        if isinstance(servers := entry.get("mcp_servers"), dict):
            entry["mcp_servers"] = {name: provider(server) for name, server in servers.items()}
        return entry

    def placed(entry: Any, *names: str) -> Any:
        if not isinstance(entry, dict):
            return entry
        return entry | {name: place(entry[name]) for name in names if name in entry}

    paths = ("home", "repos_url", "artifacts_url", "signing_key_file", "chromium")
    anchored = {name: place(value) if name in paths else value for name, value in stated.items()}
    if isinstance(stated.get("providers"), list):
        anchored["providers"] = [provider(entry) for entry in stated["providers"]]
    if isinstance(stated.get("forges"), list):
        anchored["forges"] = [placed(entry, "private_key_file") for entry in stated["forges"]]
    if isinstance(stated.get("repositories"), list):
        anchored["repositories"] = [
            placed(entry, "url", "project") for entry in stated["repositories"]
        ]
    if isinstance(git := stated.get("git"), dict) and "signing_key" in git:
        anchored["git"] = git | {"signing_key": place(git["signing_key"])}
    return anchored


def _describe(error: Any) -> str:
    name = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"unknown setting `{name}`"
    cause = error["msg"].removeprefix("Value error, ")
    return f"`{name}`: {cause}" if name else str(cause)
