"""The agents whose endpoint and instructions Fleet knows how to set."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from fleet.agents.access import ANTHROPIC, GOOGLE, OPENAI, ModelApi
from fleet.agents.kinds import claude, codex, gemini
from fleet.agents.session import Session
from fleet.domain.document import Json
from fleet.settings import ProviderSettings

LAUNCHERS = ("npx", "bunx", "uvx")


def _opencode(session: Session, url: str) -> dict[str, str]:
    """Its own entries for the two vendors know their models' limits."""
    access, model = session.access, session.settings.model
    name, entry = "openai", Json()
    if access.api == ANTHROPIC:
        name, url = "anthropic", f"{url}/v1"
    elif model and session.settings.protocol == "openai" and not access.is_vendors_own:
        name, entry = "fleet", {"npm": "@ai-sdk/openai-compatible"}
    key = f"{{env:{next(iter(access.secrets))}}}"
    entry["options"] = {"baseURL": url, "apiKey": key, "timeout": False}
    stated = {
        "enabled_providers": [name],
        "provider": {name: entry | {"models": {model: {}} if model else {}}},
        **({"model": f"{name}/{model}"} if model else {}),
        "permission": {"*": "allow", "question": "deny"},
        "agent": {"title": {"disable": True}},
        **dict.fromkeys(("snapshot", "lsp", "formatter", "autoupdate"), False),
        "share": "disabled",
    }
    switches = ("PROJECT_CONFIG", "MODELS_FETCH", "DEFAULT_PLUGINS", "CLAUDE_CODE")
    return {
        "OPENCODE_CONFIG_CONTENT": json.dumps(stated),
        "OPENCODE_PURE": "1",
        **{f"OPENCODE_DISABLE_{switch}": "1" for switch in switches},
    }


def _claude(session: Session, url: str) -> dict[str, str]:
    stated = claude.CONFIG | {"permissions": {"defaultMode": "acceptEdits"}}
    session.write(".claude/settings.json", json.dumps(stated))
    return {
        **dict.fromkeys(claude.TIME_LIMITS, str(session.patience_ms)),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def _qwen(session: Session, url: str) -> dict[str, str]:
    stated = {
        "security": {"auth": {"selectedType": "openai"}},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {"approvalMode": "yolo"},
        "memory": {"enableManagedAutoMemory": False},
        "ui": {"enableFollowupSuggestions": False},
    }
    session.write(".qwen/settings.json", json.dumps(stated))
    return {}


@dataclass(frozen=True)
class Agent:
    """What the protocol leaves open: how to give an agent its endpoint and its instructions."""

    start: tuple[str, ...] | None = None
    """The arguments that `fleet init` writes. None if it does not list the agent."""
    api: ModelApi | None = None
    """Where it speaks only one."""
    instructions: str | None = None
    """The file in HOME that it reads. Without one, they come before the prompt."""
    skills: str = ".agents/skills"
    state: str = ""
    """The folder in HOME where it keeps its conversations."""
    configure: Callable[[Session, str], dict[str, str]] = lambda _, url: {}
    arguments: Callable[[Session], list[str]] = lambda _: []
    meta: Json = field(default_factory=dict)
    """Its own options for a session."""


OTHER = Agent()
KNOWN = {
    "opencode": Agent(
        ("acp",),
        instructions=".config/opencode/AGENTS.md",
        state=".local/share/opencode",
        configure=_opencode,
    ),
    "gemini": Agent(
        api=GOOGLE,
        instructions=".gemini/GEMINI.md",
        skills=".gemini/skills",
        state=".gemini",
        arguments=gemini.options,
        configure=gemini.configure,
    ),
    "qwen": Agent(("--acp",), OPENAI, ".qwen/QWEN.md", ".qwen/skills", ".qwen/projects", _qwen),
    "claude-agent-acp": Agent(
        (),
        ANTHROPIC,
        ".claude/CLAUDE.md",
        ".claude/skills",
        ".claude/projects",
        _claude,
        meta={"claudeCode": {"options": {"settingSources": ["user"], "strictMcpConfig": True}}},
    ),
    "codex-acp": Agent(
        (),
        codex.API,
        ".codex/AGENTS.md",
        state=".codex/sessions",
        configure=lambda session, url: codex.configure(session, url, {}),
    ),
}


def agent_of(settings: ProviderSettings) -> Agent:
    """By the name of its program, or of the package that a launcher runs."""
    names = (Path(word).name for word in settings.command if not word.startswith("-"))
    name = next((name for name in names if name not in LAUNCHERS), "")
    return KNOWN.get(re.sub(r"(-ai|-cli|-code)?(@.*)?$", "", name, count=1), OTHER)
