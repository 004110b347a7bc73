"""The workers' own log: one JSON object a line, on standard error."""

import sys

import structlog

log = structlog.wrap_logger(
    structlog.WriteLogger(sys.__stderr__),
    processors=[
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer(),
    ],
)
