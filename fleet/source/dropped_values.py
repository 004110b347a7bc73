"""Values that a test works out and then does nothing with."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from fleet.source.nodes import ancestors, bare, callee, field, items, text, walk
from fleet.source.tokens import NUMBERS

_BINDINGS = ("assignment", "variable_declarator")
_SCOPES = ("function_definition", "class_definition", "function_declaration")
_EQUALS = ("==", "===", "!=", "!==")
_CATCHING = ("with_statement", "try_statement")
# Expressions that only hold their parts, or put a sign or `void` before one.
_HOLDERS = (
    *("list", "tuple", "set", "dictionary", "expression_list", "array", "object", "pair"),
    *("sequence_expression", "parenthesized_expression", "unary_operator", "unary_expression"),
)


def unjudged(test: Node) -> Iterator[Node]:
    """The statements that drop a comparison or an expected value.

    A call may be made for its effect, but these have no use except to be judged. Where errors are
    caught, they may be there to raise one.
    """
    alone = (each for each in walk(test) if each.type == "expression_statement")
    dropped = {each: items(each) for each in alone if each.children[0].type != "string"}
    for binding in unread_bindings(test):
        if (value := field(binding, "right", "value")) and not field(binding, "type"):
            dropped[binding] = [value]
    for statement, values in dropped.items():
        # A function that the test defines may be its input, as in the tests of a profiler.
        is_own = _scope(statement) in (None, test, field(test, "definition"))
        is_check = any(_compares(each) or (is_own and _holds_a_constant(each)) for each in values)
        if is_check and not any(map(_catches, ancestors(statement))):
            yield statement


def unread_bindings(test: Node) -> list[Node]:
    """Those of its variables that it names nowhere else, not even in a string."""
    nodes = list(walk(test))
    if any(callee(each) in ("locals", "vars") for each in nodes):
        return []
    targets = {each: field(each, "left", "name") for each in nodes if each.type in _BINDINGS}
    written = set(targets.values())
    leaves = (each for each in nodes if "identifier" in each.type or each.type == "string")
    read = {word for each in leaves if each not in written for word in _words(each)}
    named = ((each, t) for each, t in targets.items() if t and t.type == "identifier")
    return [each for each, target in named if text(target) not in read and not _is_attribute(each)]


def _words(node: Node) -> list[str]:
    return re.findall(r"\w+", text(node)) if node.type == "string" else [text(node)]


def _scope(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in _SCOPES), None)


def _is_attribute(binding: Node) -> bool:
    return (scope := _scope(binding)) is not None and scope.type == "class_definition"


def _compares(value: Node) -> bool:
    value = bare(value)
    return value.type == "comparison_operator" or text(field(value, "operator")) in _EQUALS


def _holds_a_constant(value: Node) -> bool:
    parts = walk(value, lambda each: each.type not in (*_HOLDERS, *NUMBERS, "string"))
    return any(each.type not in _HOLDERS for each in parts)


def _catches(node: Node) -> bool:
    """In JavaScript, a function that is handed to `throws` or `expect` stands for a `try`."""
    return node.type in _CATCHING or callee(node).lower().endswith(("throws", "rejects", "expect"))
