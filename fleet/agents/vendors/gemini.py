"""Google's Gemini CLI."""

import json
import os

from fleet.agents import credentials
from fleet.agents.provider import Reply, concluded, outcome_of_status
from fleet.agents.vendors.session import Session, Vendor, count, part
from fleet.domain.attempt import Outcome, Usage
from fleet.domain.document import Json
from fleet.sandbox.process import Result

DEFAULT_URL = "https://generativelanguage.googleapis.com"
SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "maxAttempts": 1},
    "advanced": {"ignoreLocalEnv": True},
}
PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "https_proxy", "http_proxy", "all_proxy")
STATUS_BY_EXIT = {status % 256: status for status in range(400, 600)} | {41: 401}
LONGEST_ANSWER = 200_000


class GeminiSession(Session):
    _failure: str | None = None
    _counted: object = None

    def arguments(self) -> list[str]:
        return [
            *("-o", "stream-json", "--approval-mode", "yolo", "--skip-trust"),
            *("-m", self.settings.model or "pro"),
            *(word for folder in self.folders() for word in ("--include-directories", folder)),
        ]

    def prepare(self) -> dict[str, str]:
        (self.home / ".gemini").mkdir()
        (self.home / ".gemini/settings.json").write_text(json.dumps(SETTINGS))
        url = credentials.base_url(self.settings) or DEFAULT_URL
        return {
            "GEMINI_API_KEY": credentials.api_key(self.settings) or "",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            # A repository's .gemini/.env fills in whichever of these is not set.
            "GOOGLE_GEMINI_BASE_URL": url,
            "GOOGLE_VERTEX_BASE_URL": url,
            "GEMINI_CLI_HOME": str(self.home),
            "GEMINI_CLI_TRUST_WORKSPACE": "",
            "GEMINI_SANDBOX": "false",
            "NODE_TLS_REJECT_UNAUTHORIZED": "1",
            **{name: os.environ.get(name, "") for name in PROXIES},
        }

    def take(self, event: Json) -> Reply | None:
        self._count()
        match event.get("type"):
            case "message" if event.get("role") == "assistant":
                self.said = (self.said + str(event.get("content") or ""))[-LONGEST_ANSWER:]
            case "tool_use":
                self.said = ""
                self.note_tool(f"{event.get('tool_name')} {event.get('parameters')}")
            case "result":
                stats = part(event, "stats")
                self.meter.reach(_usage(stats, "input_tokens", "output_tokens", "total_tokens"))
                if not part(event, "error"):
                    return concluded(self.said, used_tools=self.used_tools)
                self._failure = str(event["error"].get("message"))
        return None

    def without_result(self, result: Result) -> Reply:
        """Only the exit status, which is the HTTP status modulo 256, gives a failure's class."""
        status = STATUS_BY_EXIT.get(result.code or -1)
        if self._failure is None and result.code != 41:
            return super().without_result(result)
        said = self._failure or "no usable credentials"
        if status == 400 and ("API_KEY_INVALID" in said or "API key not valid" in said):
            return Reply(Outcome.UNAUTHENTICATED, said)
        return Reply(outcome_of_status(status), said)

    def _count(self) -> None:
        """Events tell the usage only at the very end. The record repeats a message as it grows."""
        for record in self.recorded(".gemini/tmp/*/chats/*.jsonl"):
            if (tokens := part(record, "tokens")) and record.get("id") != self._counted:
                self._counted = record.get("id")
                model = str(record.get("model") or "") or None
                self.meter.add(_usage(tokens, "input", "output", "total") + Usage(model=model))


def _usage(tokens: Json, sent: str, received: str, total: str) -> Usage:
    """Thoughts are paid for as output, but appear only in the total."""
    output = max(count(tokens, received), count(tokens, total) - count(tokens, sent))
    return Usage(input_tokens=count(tokens, sent), output_tokens=output)


class Gemini(Vendor):
    session = GeminiSession
