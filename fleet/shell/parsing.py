"""Splits a shell line into simple commands, and those into words."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<redirect>\d{0,2}&?[<>]+[&|]?)
      | (?P<separator>[;&|()\n])
      | (?P<word>(?:[^\s;&|()<>'"\\]+|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++)
      | (?P<unclosed>['"].*)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)""", re.DOTALL)
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each command in a shell line, less quotes, comments and redirections."""
    words: list[str] = []
    redirected = False
    for token in _TOKEN.finditer(command.replace("\\\n", " ")):
        if token.lastgroup == "separator":
            yield words
            words = []
        elif token.lastgroup == "word" and not redirected:
            words.append(_QUOTED.sub(lambda part: "".join(part.groups("")), token[0]))
        redirected = token.lastgroup == "redirect"
    yield words
