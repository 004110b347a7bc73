"""Code in Markdown. Nothing inside it is escaped, so a command can be copied as it stands."""

import re


def code_span(text: str) -> str:
    line = " ".join(text.splitlines())
    fence, pad = _fence(line, 1), " " * ("`" in line)
    return f"{fence}{pad}{line}{pad}{fence}"


def code_block(text: str) -> list[str]:
    """Its lines."""
    return [f"{_fence(text, 3)}sh", *text.splitlines(), _fence(text, 3)]


def spans(text: str) -> list[tuple[str, bool]]:
    """The parts of a line, each with whether it stood in backticks."""
    parts = re.split(r"(?<!`)`([^`\s][^`\n]*)`(?!`)", text)
    return [(part, bool(place % 2)) for place, part in enumerate(parts) if part]


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
