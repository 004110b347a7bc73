"""Values that a test works out and then does nothing with."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from fleet.source.language import Language
from fleet.source.nodes import ancestors, bare, callee, field, items, text, walk
from fleet.source.tokens import NUMBERS

_BINDINGS = ("assignment", "variable_declarator")
_DEFINITIONS = ("function_definition", "class_definition", "function_declaration")
_HANDLERS = ("except_clause", "catch_clause")
_COMPARISONS = ("==", "===", "!=", "!==", "<", "<=", ">", ">=", "instanceof")
_CONSTANTS = (*NUMBERS, "string", "template_string")
# Expressions that only hold their parts, or put a sign or `void` before one.
_HOLDERS = (
    *("list", "tuple", "set", "dictionary", "expression_list", "array", "object", "pair"),
    *("sequence_expression", "parenthesized_expression", "unary_operator", "unary_expression"),
)
_READ_EVERY_NAME = {"locals", "vars", "eval", "exec", "_getframe", "currentframe"}
_AWAITS_ERROR = re.compile(r"(?i)raise|throw|reject|error|exception|warn|suppress|expect|assert")


def unjudged(test: Node, language: Language) -> Iterator[Node]:
    """The statements that drop a comparison or an expected value.

    A call may be made for its effect, but these have no use except to be judged. Where an error is
    awaited they may be there to raise it, and a function that the test names may be its input.
    """
    alone = (each for each in walk(test) if each.type == "expression_statement")
    dropped = {each: items(each) for each in alone if each.children[0].type != "string"}
    for binding in unread_bindings(test):
        if (value := field(binding, "right", "value")) and not field(binding, "type"):
            dropped[binding] = [value]
    for statement, values in dropped.items():
        if any(map(_compares, values)) or _expects(values, language):
            is_own = _scope(statement) in (None, test, field(test, "definition"))
            if is_own and not any(map(_awaits_error, ancestors(statement))):
                yield statement


def unread_bindings(test: Node) -> list[Node]:
    """Its variables that nothing reads, not even a template such as `"fee > @rate"`."""
    nodes = list(walk(test))
    targets = {each: field(each, "left", "name") for each in nodes if each.type in _BINDINGS}
    written = set(targets.values())
    read = {text(each) for each in nodes if "identifier" in each.type and each not in written}
    if read & _READ_EVERY_NAME:
        return []
    strings = " ".join(text(each) for each in nodes if each.type == "string")
    read.update(re.findall(r"[@${](\w+)", strings))
    named = ((each, t) for each, t in targets.items() if t and t.type == "identifier")
    return [each for each, target in named if text(target) not in read and not _is_attribute(each)]


def _scope(node: Node) -> Node | None:
    """The nearest class or function around it that has a name."""
    around = (e for e in ancestors(node) if e.type in _DEFINITIONS or e.type in _BINDINGS)
    return next(around, None)


def _is_attribute(binding: Node) -> bool:
    return (scope := _scope(binding)) is not None and scope.type == "class_definition"


def _compares(value: Node) -> bool:
    """Of `a and b`, only `b` tells: `ready == 1 and start()` is there for its effect."""
    value = bare(value)
    operator = text(field(value, "operator"))
    if value.type == "not_operator" or operator in ("and", "or", "&&", "||", "!"):
        return _compares(items(value)[-1])
    return value.type == "comparison_operator" or operator in _COMPARISONS


def _expects(values: list[Node], language: Language) -> bool:
    """Whether they hold a constant. One beside an assertion is a misplaced message."""

    def is_skipped(node: Node) -> bool:
        is_key = node.parent is not None and node == field(node.parent, "key")
        return is_key or node.type not in (*_HOLDERS, *_CONSTANTS)

    parts = (part for value in values for part in walk(value, is_skipped))
    claims = (claim for value in values for node in walk(value) for claim in language.claims(node))
    return any(part.type in _CONSTANTS for part in parts) and not any(claims)


def _awaits_error(node: Node) -> bool:
    """A context manager that was made elsewhere may be one that does."""
    if node.type == "try_statement":
        return any(each.type in _HANDLERS for each in node.children)
    if node.type == "with_statement":
        managers = [each for item in items(items(node)[0]) for each in walk(item) if callee(each)]
        return not managers or any(map(_awaits_error, managers))
    return _AWAITS_ERROR.search(callee(node)) is not None
