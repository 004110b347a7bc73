"""Which lines of a Python file hold code, and which of them ran."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import Any

Lines = dict[int, bool]

_NEVER_IN_TESTS = re.compile(r"__name__ == '__main__'|(typing\.)?TYPE_CHECKING")
_STARTS_SERVER = re.compile(r"(uvicorn|app|web)\.run(_app)?|(waitress\.)?serve|.*\.serve_forever")


def python_lines(source: str, hits: Collection[int]) -> Lines:
    """A statement ran if any of its lines did. Code that only starts a program is left out."""
    try:
        tree = ast.parse(source.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    lines: Lines = {}
    text = source.split("\n")
    for statement in _statements(tree):
        body = getattr(statement, "body", None) or getattr(statement, "cases", None)
        last = statement.end_lineno or statement.lineno
        if body:
            last = max(statement.lineno, _first_line(body[0]) - 1)
        own = range(_first_line(statement), last + 1)
        ran = any(line in hits for line in own)
        lines |= {
            n: ran for n in own if "".join(text[n - 1 : n]).strip(" \t\r)]},:")[:1] not in "#"
        }
    return lines


def _first_line(node: ast.AST) -> int:
    first: Any = getattr(node, "pattern", None) or [*getattr(node, "decorator_list", ()), node][0]
    return int(first.lineno)


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr) or _only_starts_program(child):
            continue
        if isinstance(child, ast.stmt) and _runs(child):
            yield child
        yield from _statements(child)


def _runs(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr | ast.AnnAssign):
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        return statement.value is not None and not is_text
    return not isinstance(statement, ast.Global | ast.Nonlocal | ast.Try | ast.Pass)


def _only_starts_program(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return _NEVER_IN_TESTS.fullmatch(ast.unparse(node.test)) is not None
    return isinstance(node, ast.FunctionDef) and any(
        isinstance(call, ast.Call) and _STARTS_SERVER.fullmatch(ast.unparse(call.func))
        for call in ast.walk(node)
    )
