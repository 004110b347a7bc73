"""Reads from a program's output what it needed and did not find."""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal["python_module", "node_module", "package", "name", "file"]

_MESSAGES: tuple[tuple[Kind, str], ...] = (
    ("python_module", r"No module named '?(\w+(?:\.\w+)*)"),
    ("node_module", r"Cannot find (?:module|package) '([^']+)'"),
    ("package", r"requires the ([\w.-]+) package"),
    ("package", r'requires "([\w.-]+)"(?: to be installed|(?<="python-multipart"))'),
    ("package", r"(?<![\w.-])([\w.-]+) is not installed, run"),
    ("package", r"(email-validator|jinja2) (?:is not|must be) installed"),
    ("package", r"(uvicorn|gunicorn|hypercorn|flask|fastapi): (?:command )?not found"),
    ("name", r"cannot import name '(\w+)'"),
    ("file", r"(?:can't open file|Could not find) '([^']+)'"),
    ("file", r"^\S*sh: (?:line \d+: )?(\S+): No such file"),
)
_ANY_MESSAGE = re.compile("|".join(pattern for _, pattern in _MESSAGES), re.MULTILINE)
_NODE_PACKAGE = re.compile(r"(?:@[\w.-]+/)?\w[\w.-]*")


@dataclass(frozen=True)
class Missing:
    kind: Kind
    name: str

    @property
    def dependency(self) -> str | None:
        """The package that would supply it; None for a file or a name within a module."""
        if self.kind == "python_module":
            return self.name.partition(".")[0]
        if self.kind == "node_module":
            return found[0] if (found := _NODE_PACKAGE.match(self.name)) else None
        return self.name if self.kind == "package" else None


def missing_in(output: str) -> list[Missing]:
    """In the order of the output."""
    return [
        Missing(_MESSAGES[found.lastindex - 1][0], found[found.lastindex])
        for found in _ANY_MESSAGE.finditer(output)
        if found.lastindex
    ]


def missing_dependency(output: str) -> str | None:
    """The last package that the output says is not installed."""
    return next(filter(None, (each.dependency for each in reversed(missing_in(output)))), None)
