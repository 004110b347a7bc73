"""Splits a shell line into simple commands, and those into words."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<redirect>\d{0,2}&?[<>]+[&|]?)
      | (?P<separator>[;&|()\n])
      | (?P<word>(?>(?:[^\s;&|()<>'"\\]+|\\.|'[^']*'|"(?>(?:[^"\\]++|\\.)*)")+))
      | (?P<unclosed>['"].*)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?>(?:[^"\\]++|\\.)*))"|\\(.)""", re.DOTALL)
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_COMPOUND = re.compile(
    r"[;`]|\|\||<<|\$\?|(?<![&>])&(?![&>])|\|\s*\n|(^|\s)(if|for|while|until|case|trap|exit|\{|#)\s"
)
_SETS_UP = re.compile(
    r"(cd|export|source|set|unset|pushd|popd|\.)(\s|$)|\w+=(\S*|\$\(.*\)|\".*\")$"
)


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


def chained(command: str) -> list[str]:
    """The commands that `&&` and line ends join, each able to run alone; else the whole command.

    One that sets up the shell, such as `cd`, is repeated before those that follow it.
    """
    parts, start, depth = [], 0, 0
    command = command.replace("\r\n", "\n").replace("\\\n", " ").strip()
    if _COMPOUND.search(_QUOTED.sub("", command)):
        return [command]
    for token in _TOKEN.finditer(command):
        depth += (token[0] == "(") - (token[0] == ")")
        ends = token[0] == "\n" or (token[0] == "&" and command[token.end() :][:1] == "&")
        if ends and not depth:
            parts.append(command[start : token.start()].strip())
            start = token.end() + (token[0] == "&")
    found, before = [], list[str]()
    for part in filter(None, [*parts, command[start:].strip()]):
        if _SETS_UP.match(part):
            before.append(part)
        elif not part.startswith("#"):
            found.append(" && ".join([*before, part]))
    return found
