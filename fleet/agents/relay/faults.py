"""What a failed model request means: to be sent again, to end the run, or for the agent to see."""

import contextlib
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from fleet.agents.fields import objects, parsed, part
from fleet.domain.attempt import Outcome
from fleet.domain.document import Json

_NO_CREDENTIAL = re.compile(
    r"insufficient_quota|billing_error|credit balance is too low|API_KEY_INVALID|API key not valid"
)
_STREAM_STATUS = {
    **dict.fromkeys(("rate_limit_error", "rate_limit_exceeded", "too_many_requests"), 429),
    **dict.fromkeys(("api_error", "server_error", "internal_error", "timeout_error"), 500),
    **dict.fromkeys(("overloaded_error", "server_is_overloaded", "slow_down"), 529),
}
_DETAIL_CHARS = 500


@dataclass(frozen=True)
class Fault:
    """A failure of the provider. `status` is what a client that has had no byte yet is told."""

    outcome: Outcome
    detail: str
    status: int = 502
    retry_after_s: float | None = None


def fault_of_answer(status: int, headers: Mapping[str, str], body: str) -> Fault | None:
    """None if the request itself is at fault, as a prompt that is too long is."""
    error = part(parsed(body), "error")
    detail = f"HTTP {status}: {str(error.get('message') or body).strip()[:_DETAIL_CHARS]}"
    if status in (401, 402, 403) or (status in (400, 429) and _NO_CREDENTIAL.search(body)):
        return Fault(Outcome.UNAUTHENTICATED, detail, status)
    if status in (408, 429, 499) or status >= 500:
        outcome = Outcome.RATE_LIMITED if status == 429 else Outcome.UNAVAILABLE
        return Fault(outcome, detail, status, _retry_after_s(status, headers, error))
    return None


def error_in(event: Json) -> Json:
    """The error that an event of a stream reports, if it reports one."""
    bare = event if event.get("type") == "error" else {}
    return part(event, "error") or part(event, "response", "error") or bare


def fault_of_error(error: Json) -> Fault | None:
    """For an error that came inside a stream, after the status 200."""
    names = [str(error[field]) for field in ("code", "type") if error.get(field)]
    stated = [int(name) for name in names if re.fullmatch(r"[45]\d\d", name)]
    status = next(filter(None, [*stated, *map(_STREAM_STATUS.get, names)]), 400)
    return fault_of_answer(status, {}, f"{error.get('message')} ({', '.join(names)})")


def _retry_after_s(status: int, headers: Mapping[str, str], error: Json) -> float | None:
    """Google states it in the body, and a Claude subscription as the time of its reset."""
    stated = headers.get("retry-after", "")
    delays = (str(each.get("retryDelay", "")) for each in objects(error, "details"))
    for seconds in (stated, *delays):
        if number := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)s?", seconds):
            return float(number[1])
    with contextlib.suppress(ValueError):
        return max(0, parsedate_to_datetime(stated).timestamp() - time.time())
    reset = headers.get("anthropic-ratelimit-unified-reset", "")
    is_spent = status == 429 and headers.get("anthropic-ratelimit-unified-status") == "rejected"
    return max(0, int(reset) - time.time()) if is_spent and reset.isdecimal() else None
