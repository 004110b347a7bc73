"""The command that really installs a project, and whose fault it is when that fails."""

import re
import time
from collections.abc import Callable

from fleet.domain.failure import NetworkUnavailable
from fleet.sandbox.executor import Executor
from fleet.sandbox.process import Result

BACKOFF_S = (1.0, 3.0, 9.0)

_PLAIN_PIP = re.compile(r"(?:python3? -m )?pip3? install((?: (?:-[erq]|[^-\s;&|$`][^\s;&|$`]*))+)")
_NETWORK_FAULT = re.compile(
    r"dns error|failed to lookup address|error sending request|Temporary failure in name resolution"
    r"|Name or service not known|Network is unreachable|Connection (refused|reset|timed out)"
    r"|(Read|operation|i/o|Connect) timed? ?out|Max retries exceeded|NewConnectionError"
    r"|no such host"
    r"|\bE(NOTFOUND|AI_AGAIN|CONNRESET|CONNREFUSED|TIMEDOUT|NETUNREACH|429|50[234])\b"
    r"|ERR_SOCKET_TIMEOUT|Could(n't| not) resolve host|spurious network error|UnknownHostException"
    r"|Too Many Requests|Bad Gateway|Service (Temporarily )?Unavailable|Gateway Time-?out"
    r"|(FETCH_|GET \S+ - )(429|50[234])\b|All attempts to connect"
    r"|CERTIFICATE_VERIFY_FAILED|invalid peer certificate|PKIX path",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(
    r"^(?:\S*sh|make)(?:: line \d+|: \d+)?: ([\w.+-]+): (?:command )?not found", re.M
)


def with_uv(command: str) -> str:
    """A plain `pip install` goes to uv, which has the same effect and is faster."""
    plain = _PLAIN_PIP.fullmatch(command.strip())
    return f"uv pip install{plain[1]}" if plain else command


def despite_network_faults(executor: Executor, attempt: Callable[[], Result]) -> Result:
    """Try again after a pause while it is the network that fails."""
    for pause_s in (*BACKOFF_S, None):
        result = attempt()
        if result.ok or result.hung or not _NETWORK_FAULT.search(result.output[-4000:]):
            return result
        if pause_s is not None:
            executor.say(f"The network failed; trying again in {pause_s:g} s.")
            time.sleep(pause_s)
    raise NetworkUnavailable(
        f"Packages could not be fetched in {len(BACKOFF_S) + 1} tries. Check the worker's "
        f"network, proxy and package index.\n{result.output[-800:]}"
    )


def program_not_found(output: str) -> str | None:
    found = _NOT_FOUND.search(output[-2000:])
    return found[1] if found else None
