"""A change that Fleet makes by itself, because a person asked: a revert, or a rule for agents."""

import re

from pydantic import Field

from fleet.domain.document import Stored
from fleet.domain.file_edits import FileEdit

RULES_FILE = "AGENTS.md"
RULES_HEADING = "## Rules from review"
MAX_RULE_CHARS = 2000
NOT_APPLICABLE = "cannot_apply"
NEEDS_A_BUILDER = "verification_failed"
_CODE = re.compile(r"^(`{3,}|~{3,})[^`\n]*$.*?^\1[`~]*$", re.MULTILINE | re.DOTALL)
_SECTION_END = re.compile(r"#{1,2} ")


class DirectChange(Stored, stored_as="DirectChange"):
    rule: str | None = None
    inverse: dict[str, FileEdit] = Field(default_factory=dict, description="What a revert does.")


class ApprovedByAsking(Stored, stored_as="ApprovedByAsking"):
    """The request stands for an approval, as long as the verdict leaves nothing to judge."""


def as_bullet(rule: str) -> str:
    """One line, so that no text can open a section or a code block that swallows later rules."""
    return f"- {' '.join(rule.split()).removeprefix('- ')}"


def with_rule(text: str, rule: str) -> str:
    """The text of an instructions file, with the rule at the end of the section for such rules."""
    bullet, end = as_bullet(rule), "\r\n" if "\r\n" in text else "\n"
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    stripped = "\n".join(line.removeprefix("\ufeff").strip() for line in lines)
    # Marked, since a line of a code block is neither a heading nor a rule.
    bare = _CODE.sub(lambda block: block[0].replace("\n", "\n>"), stripped).split("\n")
    if bullet in bare:
        return text
    if lines and not lines[-1].endswith("\n"):
        lines[-1] += end
    folded = [line.casefold() for line in bare]
    if RULES_HEADING.casefold() not in folded:
        gap = end * bool(bare[-1])
        return "".join([*lines, gap, RULES_HEADING, end, end, bullet, end])
    start = folded.index(RULES_HEADING.casefold())
    stop = next((n for n in range(start + 1, len(bare)) if _SECTION_END.match(bare[n])), len(bare))
    last = max(n for n in range(start, stop) if bare[n])
    return "".join([*lines[: last + 1], bullet, end, *lines[last + 1 :]])
