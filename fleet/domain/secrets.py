"""The well-known shapes of credentials: what is scrubbed from output and refused in a diff."""

import re
from typing import NamedTuple

REDACTED = "[redacted]"

# Each shape opens with literal text, which keeps a search of megabytes fast.
# Groups are atomic, since Python before 3.11.5 matches a possessive group wrongly.
_SHAPES = {
    name: re.compile(shape)
    for name, shape in {
        "private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?>(?:(?>(?:\s|\\[rn]|[\"',+]){1,40})"
        r"(?:[\w-]{1,20}: [^\n\\]{0,80}|[A-Za-z0-9+/=]{16,}+))+)",
        "AWS access key": r"A(?<![A-Za-z0-9]A)[KS]IA[A-Z0-9]{16}\b",
        "GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}",
        "GitHub fine-grained token": r"github_pat_\w{40,}",
        "GitLab token": r"glpat-[\w-]{20,}",
        "Anthropic key": r"sk-ant-[a-z]+\d\d-[\w-]{20,}",
        "OpenAI key": r"sk-(?<![\w-]sk-)(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,})",
        "Google key": r"AIza[\w-]{35}",
        "Google access token": r"ya29\.[\w-]{30,}",
        "Slack token": r"xox[abeprs]-\d[\w-]{15,}",
        "Slack webhook": r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
        "Stripe key": r"[sr]k_live_[A-Za-z0-9]{20,}",
        "npm token": r"npm_[A-Za-z0-9]{36,}",
        "PyPI token": r"pypi-AgE[\w-]{50,}",
        "Hugging Face token": r"hf_[A-Za-z0-9]{34,}",
    }.items()
}
_URL_USER = re.compile(r"://(?:[^\s/:@\"']{0,256}:[^\s/\"']{1,512}|[\w-]{20,512})@")
_AUTHORIZATION = re.compile(
    r"(uthorization[\"']?[:=] ?[\"']?(?i:bearer|basic|token) )[\w.~+/=-]{8,}"
)


class Secret(NamedTuple):
    kind: str
    line: int
    value: str


def find_secrets(text: str) -> list[Secret]:
    """The credentials in `text`, by line. Placeholders such as `ghp_xxxx…` are not among them."""
    matches = sorted(
        (match.start(), kind, match[0])
        for kind, shape in _SHAPES.items()
        for match in shape.finditer(text)
        if not match[0].endswith("EXAMPLE") and len(set(match[0][-16:])) > 3
    )
    found, line, counted = [], 1, 0
    for start, kind, value in matches:
        line, counted = line + text.count("\n", counted, start), start
        found.append(Secret(kind, line, value))
    return found


def redact_tokens(text: str) -> str:
    for shape in _SHAPES.values():
        text = shape.sub(REDACTED, text)
    return text


def redact(text: str) -> str:
    """`text` with known token shapes, URL credentials and Authorization values redacted."""
    text = redact_tokens(text)
    return _AUTHORIZATION.sub(rf"\1{REDACTED}", _URL_USER.sub(f"://{REDACTED}@", text))
