"""OpenAI's Codex CLI."""

import json
import re

from fleet.agents import credentials
from fleet.agents.provider import Reply, concluded, outcome_of_status
from fleet.agents.vendors.session import Session, Vendor, count, part
from fleet.domain.attempt import Outcome, Usage
from fleet.domain.document import Json

DEFAULT_URL = "https://api.openai.com/v1"
TOOLS = ("command_execution", "file_change", "mcp_tool_call", "web_search")
STATUS = re.compile(r"(?:unexpected status|exceeded retry limit, last status:) (\d{3})")
OPENINGS = {
    "quota exceeded": Outcome.UNAUTHENTICATED,
    "rate limit": Outcome.RATE_LIMITED,
    "stream disconnected before completion: rate limit": Outcome.RATE_LIMITED,
}


class CodexSession(Session):
    def arguments(self) -> list[str]:
        url = json.dumps(credentials.base_url(self.settings) or DEFAULT_URL)
        endpoint = (
            f'{{name="fleet",base_url={url},env_key="CODEX_API_KEY",'
            "request_max_retries=0,stream_max_retries=0}"
        )
        settings = (
            'approval_policy="never"',
            "analytics.enabled=false",
            "check_for_update_on_startup=false",
            'model_provider="fleet"',
            f"model_providers.fleet={endpoint}",
        )
        return [
            *("exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"),
            # Where its own sandbox cannot start inside the fleet's, no event would say so.
            *("-s", "danger-full-access"),
            *("--disable", "hooks", "--disable", "unbounded_connection_retries"),
            *(word for setting in settings for word in ("-c", setting)),
            *(("-m", self.settings.model) if self.settings.model else ()),
            "-",
        ]

    def prepare(self) -> dict[str, str]:
        return {"CODEX_API_KEY": credentials.api_key(self.settings) or ""}

    def take(self, event: Json) -> Reply | None:
        # Events tell the usage only at the very end, which is too late for a budget.
        for record in self.recorded(".codex/sessions/*/*/*/*.jsonl"):
            if record.get("type") == "token_usage_record":
                payload = part(record, "payload")
                self.meter.add(_usage(part(payload, "usage"), str(payload.get("model") or "")))
        item = part(event, "item")
        match event.get("type"):
            case "item.completed" if item.get("type") == "agent_message":
                self.said = str(item.get("text") or "")
            case "item.completed" if item.get("type") in TOOLS:
                self.note_tool(item.get("command") or item.get("changes") or item["type"])
            case "turn.completed":
                self.meter.reach(_usage(part(event, "usage")))
                return concluded(self.said, used_tools=self.used_tools)
            case "turn.failed":
                return _failure(str(part(event, "error").get("message")))
        return None


def _usage(tokens: Json, model: str = "") -> Usage:
    return Usage(
        input_tokens=count(tokens, "input_tokens"),
        output_tokens=count(tokens, "output_tokens"),
        model=model or None,
    )


def _failure(message: str) -> Reply:
    """The event has no status field, so only the CLI's own opening words count."""
    if status := STATUS.match(message):
        return Reply(outcome_of_status(int(status[1])), message)
    known = (kind for opening, kind in OPENINGS.items() if message.lower().startswith(opening))
    return Reply(next(known, Outcome.UNAVAILABLE), message)


class Codex(Vendor):
    session = CodexSession
