"""Java source."""

from collections.abc import Iterator

from tree_sitter import Node

from fleet.source.language import Grammar
from fleet.source.nodes import field, items, text

_CODE = ("block", "constructor_body")


class Java(Grammar):
    suffixes = (".java",)

    def grammar(self, path: str) -> object:
        import tree_sitter_java

        return tree_sitter_java.language()

    def test_name(self, node: Node) -> str | None:
        """JUnit 3 knows a test by its name; later ones and TestNG, by an annotation."""
        if node.type != "method_declaration":
            return None
        name = text(field(node, "name"))
        marks = (text(field(each, "name")) for each in node.children[0].named_children)
        return name if name.startswith("test") or any("Test" in mark for mark in marks) else None

    def is_public(self, path: str, root: Node) -> bool:
        return "internal" not in path.split("/")

    def exported(self, path: str, root: Node) -> Iterator[str]:
        return _visible(root, "", by_default=False)


def _visible(body: Node, prefix: str, *, by_default: bool) -> Iterator[str]:
    """Public and protected types and their members, less overrides, which stay inherited."""
    for node in items(body):
        if node.type == "enum_body_declarations":
            yield from _visible(node, prefix, by_default=False)
        marks = {text(m) for each in items(node) if each.type == "modifiers" for m in each.children}
        is_open = by_default or node.type == "enum_constant" or marks & {"public", "protected"}
        if not is_open or marks & {"private", "@Override"}:
            continue
        for declared in node.children_by_field_name("declarator") or [node]:
            if name := text(field(declared, "name")):
                yield prefix + name
                if (inner := field(node, "body")) and inner.type not in _CODE:
                    is_interface = node.type == "interface_declaration"
                    yield from _visible(inner, f"{prefix}{name}.", by_default=is_interface)
