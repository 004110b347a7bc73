"""Code as a sequence of tokens, in which comments, quotes and layout make no difference."""

from collections.abc import Iterable
from string import ascii_letters
from typing import Literal, NamedTuple

from tree_sitter import Node

from fleet.source.nodes import is_remark, text

_STRINGS = (
    *("string", "template_string", "string_literal"),
    *("interpreted_string_literal", "raw_string_literal"),
)
NUMBERS = (
    *("integer", "float", "number", "int_literal", "float_literal", "integer_literal"),
    *("decimal_integer_literal", "decimal_floating_point_literal"),
)
_LAYOUT = ("(", ")", ";", "\n", "line_continuation")


class Token(NamedTuple):
    kind: Literal["code", "text", "number"]
    value: str


_END = Token("code", "")


def tokens(root: Node) -> tuple[Token, ...]:
    """A node gives its type, its parts and an end mark, so that nesting is kept."""
    found: list[Token] = []
    pending: list[Node | None] = [root]
    while pending:
        if (node := pending.pop()) is None:
            found.append(_END)
        elif node.type in _STRINGS and node.is_named:
            found += _string(text(node))
        elif node.type in NUMBERS or not node.child_count:
            found.append(Token("number" if node.type in NUMBERS else "code", text(node)))
        elif node.type == "parenthesized_expression":
            pending += reversed(_significant(node))
        else:
            found.append(Token("code", node.type))
            pending += [None, *reversed(_significant(node))]
    return tuple(found)


def literals(nodes: Iterable[Node]) -> frozenset[str]:
    """The strings and numbers that are written in them."""
    return frozenset(each.value for node in nodes for each in tokens(node) if each.kind != "code")


def unquoted(string: Node) -> str:
    return _string(text(string))[-1].value


def _significant(node: Node) -> list[Node]:
    written = (each for each in node.children if each.end_byte > each.start_byte)
    parts = [each for each in written if not (each.type in _LAYOUT or is_remark(each))]
    if node.type == "expression_statement" and node.parent and node.parent.type == "block":
        return node.children  # In Rust, a semicolon drops the block's value.
    last = len(parts) - (2 if parts and parts[-1].type in ("]", "}") else 1)
    if last > 0 and parts[last].type == "," and node.type != "subscript":
        del parts[last]
    return parts


def _string(written: str) -> list[Token]:
    """What changes the meaning of a string, a prefix or a backtick, is a token before it."""
    quoted = written.lstrip(ascii_letters)
    prefix = written.removesuffix(quoted).lower() + "`" * quoted.startswith("`")
    width = 3 if quoted[:3] in ('"""', "'''") else 1
    value = quoted[width:-width].replace("\r\n", "\n")
    if "r" not in prefix and "\\\\" not in value:
        value = value.replace('\\"', '"').replace("\\'", "'")
    return [*([Token("code", prefix)] if prefix else []), Token("text", value)]
