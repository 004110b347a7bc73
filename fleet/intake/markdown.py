"""The body of a Markdown brief: its title, its listed criteria and the prose that remains."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_CRITERIA = re.compile(r"(the )?acceptance criteri(a|on|as)( (list|checklist|acs?|for .*))?")
_ASIDE = re.compile(r"(out of|not in) scope|non goals?|notes?|(open )?questions|references")
_SECTION = re.compile(r"summary|overview|description|background|context|problem|goals?|what|why")
_LABEL = re.compile(r"\*\*[^*]+\*\*:?|__[^_]+__:?|#+\S.*")
_TYPED_BULLET = re.compile(r"^([ \t]*)[•●◦▪‣\u2013\u2014][ \t]+")
_MARKER = re.compile(r"^\s*([-*+]|\d+[.)])(\s+|$)(\[[ xX]?\](\s+|$))?")
_BELOW_HEADINGS = 7


class Body(NamedTuple):
    title: str
    text: str
    criteria: list[str]


def read_body(markdown: str, title: str) -> Body:
    """`title` is the front matter's, if it has one."""
    lines = markdown.split("\n")
    listed = [_TYPED_BULLET.sub(r"\1- ", line.replace("\xa0", " ")) for line in lines]
    # With no indented code blocks, an indented list is still a list.
    tokens = MarkdownIt("commonmark").disable(["inline", "code"]).parse("\n".join(listed))
    criteria: list[str] = []
    taken: set[int] = set()
    section: int | None = None
    label_lines = range(0)
    for index, token in enumerate(tokens):
        span = range(*token.map) if token.map else range(0)
        if token.type == "list_item_open" and token.level == 1 and section:
            if text := _item_text(listed[span.start : span.stop]):
                criteria.append(text)
            taken.update(span, label_lines)
        elif token.level == 0 and token.type in ("heading_open", "paragraph_open"):
            label, rank = _label(token, tokens[index + 1])
            words = _words(label)
            if _CRITERIA.fullmatch(words):
                section = rank
                label_lines = span if rank < _BELOW_HEADINGS else span[-1:]
            elif section and (_ASIDE.fullmatch(words) or _ends(section, label, rank)):
                section = None
            elif _is_title(label, rank, opens=index == 0) and title in ("", label):
                title = label
                taken.update(span if index == 0 else ())
    prose = "\n".join(line for number, line in enumerate(lines) if number not in taken)
    return Body(title, prose.strip(), criteria)


def _label(block: Token, inline: Token) -> tuple[str, int]:
    """What a heading says, or the line of a paragraph that could introduce a list; and its rank."""
    if block.type == "heading_open":
        return " ".join(inline.content.split()).strip("*_ "), int(block.tag[1])
    return inline.content.rpartition("\n")[2].strip(), _BELOW_HEADINGS


def _words(label: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"\([^()]*\)", "", label).lower()))


def _ends(section: int, label: str, rank: int) -> bool:
    if rank < _BELOW_HEADINGS:
        return rank <= section
    return section == _BELOW_HEADINGS and bool(_LABEL.fullmatch(label) or label.endswith(":"))


def _is_title(label: str, rank: int, *, opens: bool) -> bool:
    """A heading such as "Summary" names a section, and would give many briefs one key."""
    words = _words(label)
    is_section = _SECTION.fullmatch(words) or _ASIDE.fullmatch(words)
    return (rank == 1 or (opens and rank < _BELOW_HEADINGS)) and not is_section


def _item_text(lines: list[str]) -> str:
    """A wrapped item becomes one line. Nested items and code keep their own lines."""
    first, rest = _MARKER.sub("", lines[0]).strip(), lines[1:]
    if any(_MARKER.match(line) or line.lstrip().startswith(("```", "~~~")) for line in rest):
        return "\n".join([first, *(line.rstrip() for line in rest)]).strip()
    return " ".join(filter(None, [first, *map(str.strip, rest)]))
