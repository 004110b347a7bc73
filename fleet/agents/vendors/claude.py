"""Claude Code."""

from fleet.agents import credentials
from fleet.agents.provider import Reply, concluded, outcome_of_status
from fleet.agents.vendors.session import Session, Vendor, count, part
from fleet.domain.attempt import Outcome, Usage
from fleet.domain.document import Json

INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
ERRORS = {
    "authentication_failed": Outcome.UNAUTHENTICATED,
    "billing_error": Outcome.UNAUTHENTICATED,
    "rate_limit": Outcome.RATE_LIMITED,
}


class ClaudeSession(Session):
    _error = ""
    _model: str | None = None

    def arguments(self) -> list[str]:
        words = [
            *("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
            # A repository's settings could otherwise run hooks or send the key elsewhere.
            *("--setting-sources", "", "--strict-mcp-config", "--no-session-persistence"),
            *(("--model", self.settings.model) if self.settings.model else ()),
        ]
        if self.assignment is None:
            return [*words, "--tools", "", "--system-prompt", "Reply OK", "--max-turns", "1"]
        usd = self.assignment.usd_left or self.bench.settings.limits.budget_usd
        return [
            *words,
            *("--permission-mode", "acceptEdits", "--permission-prompts", "none"),
            *("--allowedTools", "Bash,WebFetch", "--max-budget-usd", f"{max(usd, 1e-4):.4f}"),
            *("--add-dir", *self.folders()),
        ]

    def prepare(self) -> dict[str, str]:
        stated = {
            "ANTHROPIC_BASE_URL": credentials.base_url(self.settings),
            credentials.OAUTH_TOKEN: credentials.oauth_token(self.settings),
        }
        return {
            "ANTHROPIC_API_KEY": credentials.api_key(self.settings) or "",
            **{name: value for name, value in stated.items() if value},
            # Only the announcement of a retry tells Retry-After. The run is ended right there.
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def take(self, event: Json) -> Reply | None:
        match event.get("type"):
            case "stream_event":
                self._count(part(event, "event"))
            case "assistant":
                self._error = str(event.get("error") or "")
                for block in part(event, "message").get("content") or ():
                    if part(block).get("type") == "tool_use":
                        self.note_tool(f"{block.get('name')} {block.get('input')}")
            case "system" if event.get("subtype") == "api_retry":
                status, error = count(event, "error_status") or None, str(event.get("error"))
                return Reply(
                    ERRORS.get(error) or outcome_of_status(status),
                    f"HTTP {status}: {error}" if status else "no answer from the model's server",
                    retry_after_s=_retry_after_s(event),
                )
            case "result":
                return self._result(event)
        return None

    def _count(self, event: Json) -> None:
        if event.get("type") == "message_start":
            self._model = str(part(event, "message").get("model") or "") or None
            tokens = count(part(event, "message", "usage"), *INPUT)
            self.meter.add(Usage(input_tokens=tokens, model=self._model))
        elif event.get("type") == "message_delta":
            tokens = count(part(event, "usage"), "output_tokens")
            self.meter.add(Usage(output_tokens=tokens, model=self._model))

    def _result(self, event: Json) -> Reply:
        usage, cost = part(event, "usage"), event.get("total_cost_usd")
        self.meter.reach(
            Usage(
                input_tokens=count(usage, *INPUT),
                output_tokens=count(usage, "output_tokens"),
                cost_usd=cost if isinstance(cost, float | int) and cost > 0 else None,
                model=self._model,
            )
        )
        said = str(event.get("result") or event.get("errors") or "")
        if event.get("subtype") == "error_max_budget_usd":
            return Reply(Outcome.OVER_BUDGET)
        if not event.get("is_error"):
            return concluded(said, used_tools=self.used_tools)
        status = count(event, "api_error_status") or None
        return Reply(ERRORS.get(self._error) or outcome_of_status(status), said)


def _retry_after_s(event: Json) -> float | None:
    """A delay under a second is the program's own back-off, not the server's word."""
    milliseconds = event.get("retry_delay_ms")
    is_stated = isinstance(milliseconds, float | int) and milliseconds >= 1000
    return float(event["retry_delay_ms"]) / 1000 if is_stated else None


class Claude(Vendor):
    session = ClaudeSession
