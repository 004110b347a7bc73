"""Removes what a reader of rendered Markdown does not see, so that no agent acts on it."""

import re
from itertools import groupby

from markdown_it import MarkdownIt

from fleet.domain.brief import Brief
from fleet.domain.failure import BadInput

_CODE_OR_COMMENT = re.compile(
    r"(?P<code>(?<!`)(?P<ticks>`{1,8})(?!`)(?:(?!\n\n).){1,2000}?(?<!`)(?P=ticks)(?!`))"
    r"|^[ \t]*+(?><!(?=--).*?-->)[ \t]*(?:\n|\Z)"
    r"|<!(?=--).*?-->",
    re.DOTALL | re.MULTILINE,
)
_OPENS_COMMENT = re.compile(r"^ {0,3}(?>(?:(?:>|[-*+] |\d{1,9}[.)] ) {0,3})*)<!--.*", re.MULTILINE)
# A link definition that leads nowhere, which is Markdown's own way to write a comment.
_EMPTY_LINK = re.compile(r"^ {0,3}\[[^\]\n]{1,999}\]:[ \t]*(#|<>)([ \t].*)?$\n?", re.MULTILINE)


def without_comments(markdown: str, name: str) -> str:
    """A comment inside code is shown to a reader, and so it stays."""
    tokens = MarkdownIt("commonmark").disable(["inline", "code"]).parse(markdown)
    fenced = {n for token in tokens if token.type == "fence" for n in range(*token.map or (0,))}
    runs = groupby(enumerate(markdown.split("\n")), key=lambda entry: entry[0] in fenced)
    parts = ((is_code, "\n".join(line for _, line in run)) for is_code, run in runs)
    return "\n".join(text if is_code else _visible(text, name) for is_code, text in parts)


def without_comments_in_fields(stated: Brief, name: str) -> Brief:
    """A forge shows an issue's front matter as Markdown too. Commands are left as they are."""
    shown = [without_comments(each.text, name).strip() for each in stated.criteria]
    pairs = list(zip(stated.criteria, shown, strict=True))
    if not all(shown):
        raise BadInput("a criterion in the front matter is only an HTML comment", name)
    remarks = [
        f'An HTML comment is dropped from "{text[:60]}". To keep one, put it in backticks.'
        for each, text in pairs
        if text != each.text
    ]
    return stated.model_copy(
        update={
            "title": without_comments(stated.title, name),
            "criteria": tuple(each.model_copy(update={"text": text}) for each, text in pairs),
            "remarks": (*stated.remarks, *remarks),
        }
    )


def _visible(text: str, name: str) -> str:
    closed, end, rest = text.rpartition("-->")
    if unclosed := _OPENS_COMMENT.search(rest):
        opening = unclosed[0][unclosed[0].index("<!--") :].strip()[:40]
        raise BadInput(f"the comment `{opening}` is never closed: end it with -->", name)
    line_end = "\n" if rest.startswith("\n") else ""
    shown = _CODE_OR_COMMENT.sub(lambda found: found["code"] or "", closed + end + line_end)
    return _EMPTY_LINK.sub("", shown + rest.removeprefix(line_end))
