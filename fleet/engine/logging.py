"""The workers' own log: one JSON object a line, on standard error."""

import contextlib
import os

import structlog


class _StandardError:
    """Drops a line that cannot be written, so that a full disk ends no thread that logs."""

    def msg(self, line: str) -> None:
        with contextlib.suppress(OSError):
            os.write(2, f"{line}\n".encode())

    debug = info = warning = error = exception = critical = msg


log = structlog.wrap_logger(
    _StandardError(),
    processors=[
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer(),
    ],
)
