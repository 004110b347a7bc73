"""A check or test reaches the running service through the variable `BASE_URL`."""

import re

BASE_URL = "BASE_URL"

_AS_A_WORD = re.compile(rf"\b{BASE_URL}\b")


def uses_base_url(source: str | None) -> bool:
    """Whether a command or file needs the service. `OPENAI_BASE_URL` is another variable."""
    return bool(source and _AS_A_WORD.search(source))
