"""Rust source."""

from collections.abc import Collection, Iterator
from itertools import takewhile

from tree_sitter import Node

from fleet.source.language import Grammar
from fleet.source.nodes import earlier_siblings, field, identifiers, is_remark, items, text, walk


class Rust(Grammar):
    suffixes = (".rs",)

    def grammar(self, path: str) -> object:
        import tree_sitter_rust

        return tree_sitter_rust.language()

    def test_name(self, node: Node) -> str | None:
        if node.type != "function_item":
            return None
        paths = (text(each.named_children[0]).partition("(")[0] for each in _attributes(node))
        return text(field(node, "name")) if any("test" in path for path in paths) else None

    def serves_tests(self, node: Node) -> bool:
        """A test's attributes too, all that is `#[cfg(test)]`, and the examples in comments."""
        if is_remark(node):
            return "assert" in text(node)
        if node.type == "macro_invocation":
            return "test]" in text(node)
        marks = [node] if node.type == "attribute_item" else _attributes(node)
        names = {name for each in marks for name in identifiers(each)}
        return "not" not in names and any("test" in name for name in names)

    def module_of(self, path: str) -> str:
        """The crate's `src`. An item that moves inside it is usually exported again by `use`."""
        return "".join(f"/{path}".partition("/src/")[:2]).removeprefix("/")

    def is_library(self, path: str, files: Collection[str]) -> bool:
        inside = path.removeprefix(crate := self.module_of(path))
        return f"{crate}lib.rs" in files and not inside.startswith(("main.rs", "bin/"))

    def exported(self, path: str, root: Node) -> Iterator[str]:
        """What is plainly `pub`. A method or field has its type's name before its own."""
        for node in walk(root, lambda each: each.type == "block" or self.serves_tests(each)):
            if node.type == "visibility_modifier" and text(node) == "pub" and (item := node.parent):
                if used := field(item, "argument"):
                    yield from _brought_in(used)
                elif name := text(field(item, "name")):
                    yield "::".join(filter(None, (_type_around(item), name)))

    def passes_on(self, root: Node, name: str) -> bool:
        uses = (each for each in items(root) if text(each).startswith("pub use "))
        return "::" not in name and any("*" in text(each) for each in uses)


def _type_around(item: Node) -> str:
    holder = item.parent and item.parent.parent
    if not holder or holder.type not in ("impl_item", "struct_item"):
        return ""
    return text(field(holder, "name", "type")).partition("<")[0]


def _brought_in(used: Node) -> Iterator[str]:
    if used.type in ("scoped_use_list", "use_list"):
        for each in items(field(used, "list") or used):
            yield from _brought_in(each)
    elif used.type != "use_wildcard":
        yield text(field(used, "alias", "name") or used)


def _attributes(node: Node) -> Iterator[Node]:
    above = (each for each in earlier_siblings(node) if not is_remark(each))
    return takewhile(lambda each: each.type == "attribute_item", above)
