"""One parsed source file, and the functions that it defines."""

import re
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from fleet.source.language import Language, Use
from fleet.source.nodes import ancestors, callee, field, is_remark, line, lines, text, walk

CLASSES = ("class_definition", "class_declaration", "class")
_TYPES = (
    *("type", "type_annotation", "type_arguments", "type_parameters", "future_import_statement"),
    *("type_alias_statement", "type_alias_declaration", "interface_declaration"),
)
_FOR_TYPES = re.compile(
    rb"(from|import) (typing(_extensions)?|collections\.abc|type)\b|if (\w+\.)?TYPE_CHECKING:"
)
_STATEMENTS = (
    *("_statement", "_definition", "decorator", "_case", "switch_default"),
    *(f"{kind}_clause" for kind in ("elif", "else", "except", "catch", "finally", "case")),
    *(f"{kind}_declaration" for kind in ("function", "method", "class", "lexical", "variable")),
    *("var_declaration", "const_declaration"),
)
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "constructor")


@dataclass(frozen=True)
class Function:
    """A function or method that is inside no other. `owner` is its class or receiver, if any."""

    name: str
    owner: str
    node: Node

    @property
    def label(self) -> str:
        return ".".join(filter(None, (self.owner, self.name))) or "an anonymous function"

    @property
    def called_as(self) -> str:
        """The word by which other code calls it."""
        return self.owner if self.name in _CONSTRUCTORS else self.name

    @property
    def definition(self) -> Node:
        """All that defines it in its module or class, such as a decorator or a condition."""
        node = self.node
        while node.parent and (around := node.parent.parent) and around.type not in CLASSES:
            node = node.parent
        return node

    @property
    def body_lines(self) -> range:
        """The lines that run only when it is called, and not when it is defined."""
        body, whole = lines(field(self.node, "body") or self.node), lines(self.node)
        return range(max(body.start, whole.start + 1), body.stop)

    @property
    def code(self) -> tuple[str, ...]:
        return syntax_of(self.node)


class SourceFile:
    def __init__(self, path: str, data: bytes, language: Language) -> None:
        self.path, self.data, self.language = path, data, language
        self.root = language.parse(path, data)

    @cached_property
    def functions(self) -> list[Function]:
        kinds = self.language.functions
        outermost = walk(self.root, lambda node: bool(node.parent and node.parent.type in kinds))
        return [Function(function_name(n), owner_of(n), n) for n in outermost if n.type in kinds]

    @cached_property
    def named_functions(self) -> dict[str, Node]:
        """Nested ones too, such as a helper inside a `describe`."""
        nodes = (node for node in walk(self.root) if node.type in self.language.functions)
        return {name: node for node in nodes if (name := function_name(node))}

    @cached_property
    def uses(self) -> list[Use]:
        return list(self.language.uses(self.path, self.root))

    @cached_property
    def comments(self) -> list[Node]:
        return [node for node in walk(self.root) if node.type == "comment"]

    @cached_property
    def start_up_lines(self) -> frozenset[int]:
        return frozenset().union(*map(self.language.start_up_lines, walk(self.root)))

    @cached_property
    def statement_starts(self) -> dict[int, int]:
        """For each line that holds more than brackets, the line on which its statement starts."""
        starts: dict[int, int] = {}
        pending = [(self.root, 0)]
        while pending:
            node, first = pending.pop()
            if node.type.endswith((*_STATEMENTS, "arrow_function")):
                first = line(node)
            if node.child_count and node.type != "string":
                pending += [(child, first) for child in reversed(node.children)]
            elif first and not node.is_extra and (node.is_named or text(node).isalpha()):
                starts.update(dict.fromkeys(lines(node), first))
        return starts

    def calls(self, method: str) -> bool:
        return any(callee(node).endswith(f".{method}") for node in walk(self.root))

    def provides(self, name: str) -> bool:
        return self.root.has_error or self.language.provides(self.root, name)


def syntax_of(root: Node) -> tuple[str, ...]:
    """The code under a node, without comments, docstrings, types and layout."""
    nodes = walk(root, lambda node: is_remark(node) or _is_only_for_types(node))
    return tuple(
        text(node) if not node.child_count or "string" in node.type else node.type
        for node in nodes
        if node.type not in (",", ";", ":", "->") and not node.type.endswith("_parameter")
    )


def _is_only_for_types(node: Node) -> bool:
    if node.type == "export_statement" and (declaration := field(node, "declaration")):
        return declaration.type in _TYPES
    if node.type in ("import_statement", "import_from_statement", "if_statement"):
        return _FOR_TYPES.match(node.text or b"") is not None
    return node.type in _TYPES


def function_name(function: Node) -> str:
    """Its own name, or that of the variable or property that it is assigned to."""
    holder = function.parent and field(function.parent, "name", "key", "left", "property")
    return text(field(function, "name") or holder).rpartition(".")[2]


def owner_of(function: Node) -> str:
    if receiver := field(function, "receiver"):
        return next((text(n) for n in walk(receiver) if n.type == "type_identifier"), "")
    return next((text(field(n, "name")) for n in ancestors(function) if n.type in CLASSES), "")
