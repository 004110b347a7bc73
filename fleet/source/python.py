"""Python source."""

import math
import posixpath
import re
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Node

from fleet.source.language import OPERATORS, Claim, Language, Use
from fleet.source.nodes import (
    ancestors,
    bare,
    callee,
    field,
    identifiers,
    items,
    line,
    lines,
    resolved,
    text,
    walk,
)
from fleet.source.tokens import literals, tokens

_DEFINITIONS = ("function_definition", "class_definition")
_WORDS = {"and": "or", "or": "and", "is": "is not", "is not": "is", "in": "not in", "not in": "in"}
_SKIPS = ("skipif", "skipIf", "skipUnless", "skipTest", "SkipTest", "xfail", "expectedFailure")
_ASSERTING = re.compile(r"_?(assert|check_|verify_|expect_).*|raises|warns|fail")
_LOOSE = re.compile(
    r"assert_?(True|False|Not.*|IsNot.*|IsInstance|Greater.*|Less.*|called)?|fail", re.IGNORECASE
)
_STARTS_SERVER = re.compile(r"(uvicorn|app|web)\.run(_app)?|(waitress\.)?serve|.*\.serve_forever")
_SWALLOWS = {"AssertionError", "Exception", "BaseException"}
_FALSE = ("False", "None", "0")
_CONSTANTS = ("true", "false", "none", "integer", "float", "string")


class Python(Language):
    suffixes = (".py",)
    functions = frozenset({"function_definition"})
    operators = OPERATORS | _WORDS | {"//": "*"}
    negation = "not ({})"
    empty_statement = "pass"
    no_value = "None"
    never_mutated = frozenset(
        ("type", "decorator", "assert_statement", "type_alias_statement", "format_specifier")
    )
    compile_error = re.compile(r"\b(SyntaxError|IndentationError): ")
    vacuous = re.compile(
        r"assert(True|1|notFalse|(\d+)==\2)(,.*)?|assert.*orTrue|assertTrueor.*"
        r"|self\.assert(True\(True\)|False\(False\)|Equal\((\d+),\5\))"
    )

    def grammar(self, path: str) -> object:
        return tree_sitter_python.language()

    def test_name(self, node: Node) -> str | None:
        definition = field(node, "definition") or node
        name = text(field(definition, "name"))
        if definition.type != "function_definition" or not name.startswith("test"):
            return None
        is_fixture = any("fixture" in identifiers(each) for each in _decorators(definition))
        is_inner = any(each.type in self.functions for each in ancestors(node))
        return None if is_fixture or is_inner else name

    def suite_name(self, node: Node) -> str | None:
        return text(field(node, "name")) if node.type == "class_definition" else None

    def is_mixin(self, suite: Node) -> bool:
        is_named = text(field(suite, "name")).startswith("Test")
        return not (is_named or items(field(suite, "superclasses")))

    def skips(self, node: Node) -> int:
        marks = [node]
        if node.type in ("module", "class_definition"):
            statements = items(field(node, "body") or node)
            marks = [each for each in statements if text(each).startswith("pytestmark")]
            marks += _decorators(node)
        return sum(_is_skip(each) for mark in marks for each in walk(mark))

    def cases(self, node: Node) -> int:
        calls = (items(each)[0] for each in _decorators(field(node, "definition") or node))
        given = (
            items(field(call, "arguments")) for call in calls if _called(call) == "parametrize"
        )
        tables = (resolved(each[1]) for each in given if len(each) > 1)
        return math.prod(len(items(each)) for each in tables if each.type in ("list", "tuple"))

    def claims(self, node: Node) -> Iterator[Claim]:
        if node.type == "assert_statement":
            yield from _claims(items(node)[0])
        elif _ASSERTING.fullmatch(name := _called(node)):
            given = items(field(node, "arguments"))
            operands = [each for each in given if each.type != "keyword_argument"][:2]
            if name == "assertTrue" and operands:
                yield from _claims(operands[0])
            elif not (name.startswith("assert") and _is_tautology(operands)):
                yield Claim(node, not _LOOSE.fullmatch(name), operands)

    def is_muted(self, node: Node) -> bool:
        if node.type == "with_statement":
            caught = frozenset().union(*map(identifiers, items(node)[:-1]))
            return "AssertionError" in caught or bool("suppress" in caught and caught & _SWALLOWS)
        parent = node.parent if node.type in ("block", "else_clause", "except_clause") else None
        if parent and parent.type == "try_statement":
            return node.type != "else_clause" and any(map(_swallows, items(parent)))
        condition = text(field(parent, "condition")) if parent else ""
        return condition in (_FALSE if node.type == "block" else ("True", "1"))

    def exported(self, path: str, root: Node) -> set[str]:
        """Those in `__all__`. Without it: its public functions, classes and constants, and what a
        package takes from its own modules."""
        top = list(walk(root, lambda each: bool(each.parent and each.parent.type in _DEFINITIONS)))
        if listed := [each for each in top if text(field(each, "left")) == "__all__"]:
            return {name for each in literals(listed) for name in each.split()}
        names = {text(field(each, "name")) for each in top if each.type in _DEFINITIONS}
        assigned = (text(field(each, "left")) for each in top if each.type == "assignment")
        names |= {name for name in assigned if name.isupper()}
        own = ("", posixpath.basename(self.module_of(path)))
        for each in top if path.endswith("__init__.py") else ():
            if (module := field(each, "module_name")) and text(module).partition(".")[0] in own:
                taken = each.children_by_field_name("name")
                names |= {text(field(name, "alias") or name) for name in taken}
        return {name for name in names if name.isidentifier() and not name.startswith("_")}

    def passes_on(self, root: Node, name: str) -> bool:
        return "__all__" not in _bound(root) and self.provides(root, name)

    def is_public(self, path: str, root: Node) -> bool:
        return not any(part.startswith("_") for part in self.module_of(path).split("/"))

    def can_fail_test(self, node: Node) -> bool:
        is_checked = node.type == "keyword_argument" and text(node) == "check=True"
        return is_checked or node.type in ("assert_statement", "raise_statement")

    def imports(self, root: Node) -> Iterator[str]:
        """Those that it needs in order to load: none in a function, a `try` or an `if`."""
        for node in items(root):
            if node.type == "import_from_statement":
                yield text(field(node, "module_name"))
            elif node.type == "import_statement":
                yield from (text(field(each, "name") or each) for each in items(node))

    def deferred_imports(self, root: Node) -> Iterator[str]:
        bodies = (field(node, "body") for node in walk(root) if node.type in self.functions)
        return (name for body in bodies if body for name in self.imports(body))

    def start_up_lines(self, node: Node) -> range:
        """A function that starts a server. coverage.py itself leaves out the `__main__` block."""
        is_function = (field(node, "definition") or node).type in self.functions
        starts = is_function and any(_STARTS_SERVER.fullmatch(callee(each)) for each in walk(node))
        return lines(node) if starts else range(0)

    def module_of(self, path: str) -> str:
        return path.removesuffix(".py").removesuffix("/__init__")

    def is_module(self, imported: str, module: str) -> bool:
        """An import starts at some folder on the path, such as `src`."""
        return f"/{module}".endswith(f"/{imported}")

    def uses(self, path: str, root: Node) -> Iterator[Use]:
        aliases: dict[str, str] = {}
        for node in walk(root, _may_fail_to_import):
            if node.type in ("import_statement", "import_from_statement"):
                package = _package(path, text(field(node, "module_name")))
                for entry in node.children_by_field_name("name"):
                    name = text(field(entry, "name") or entry)
                    module = posixpath.join(package, name.replace(".", "/"))
                    aliases[text(field(entry, "alias")) or name] = module
                    if node.type == "import_from_statement":
                        yield Use(package, name, line(entry))
                if node.children[-1].type == "wildcard_import":
                    free = identifiers(root) - _bound(root)
                    yield from (Use(package, name, line(node)) for name in sorted(free))
            elif node.type == "attribute" and (module := _module(field(node, "object"), aliases)):
                yield Use(module, text(field(node, "attribute")), line(node))

    def provides(self, root: Node, name: str) -> bool:
        return not _bound(root).isdisjoint({name, "*", "__getattr__", "globals"})


def _called(node: Node) -> str:
    return callee(node).rpartition(".")[2]


def _decorators(definition: Node) -> list[Node]:
    is_decorated = definition.parent and definition.parent.type == "decorated_definition"
    return items(definition.parent)[:-1] if is_decorated else []


def _is_skip(node: Node) -> bool:
    """A variable named `skip` is none."""
    if node.type == "attribute" and text(field(node, "attribute")) == "skip":
        owner = text(field(node, "object")).rpartition(".")[2]
        return owner in ("pytest", "mark", "unittest", "self")
    return node.type == "identifier" and text(node) in _SKIPS


def _swallows(handler: Node) -> bool:
    if handler.type != "except_clause":
        return False
    caught = frozenset().union(*map(identifiers, items(handler)[:-1])) or _SWALLOWS
    complains = any(
        each.type in ("raise_statement", "assert_statement") or _called(each) == "fail"
        for each in walk(handler)
    )
    return bool(caught & _SWALLOWS) and not complains


def _joined_by(operator: str, expression: Node) -> list[Node]:
    """The operands of `a and b and c`, or the expression alone."""
    found, pending = [], [expression]
    while pending:
        if text(field(node := bare(pending.pop()), "operator")) == operator:
            pending += reversed(items(node))
        else:
            found.append(node)
    return found


def _claims(test: Node) -> Iterator[Claim]:
    for part in _joined_by("and", test):
        if not any(map(_always_holds, _joined_by("or", part))):
            yield Claim(part, text(field(part, "operators")) in ("==", "is", "in"), [part])


def _always_holds(test: Node) -> bool:
    if test.type == "comparison_operator":
        return _is_tautology(items(test)[:2])
    return test.type == "tuple" or (test.type in _CONSTANTS and text(test) not in _FALSE)


def _is_tautology(operands: list[Node]) -> bool:
    constant = (each.type in _CONSTANTS and not identifiers(each) for each in operands)
    return len(operands) == 2 and (all(constant) or tokens(operands[0]) == tokens(operands[1]))


def _package(path: str, imported: str) -> str:
    """The path of what follows `from`, with a relative one resolved against the file's own."""
    name = imported.lstrip(".")
    folder = path.split("/")[: len(name) - len(imported)] if name != imported else []
    return "/".join(filter(None, [*folder, *name.split(".")]))


def _module(owner: Node | None, aliases: dict[str, str]) -> str:
    """The module that `kit` or `kit.text` stands for, if it begins with an imported name."""
    first, *rest = text(owner).split(".")
    known = aliases.get(text(owner)) or (first in aliases and "/".join([aliases[first], *rest]))
    return known or ""


def _may_fail_to_import(node: Node) -> bool:
    handlers = (each for each in node.children if each.type == "except_clause")
    return node.type == "try_statement" and any(
        identifiers(each) & {"ImportError", "AttributeError"} for each in handlers
    )


def _bound(root: Node) -> set[str]:
    """The names that the module's top level defines, assigns or imports."""
    names: set[str] = set()
    for node in walk(root, lambda each: bool(each.parent and each.parent.type in _DEFINITIONS)):
        if node.type in _DEFINITIONS:
            names.add(text(field(node, "name")))
        elif node.type == "assignment":
            names |= identifiers(field(node, "left") or node)
        elif node.type == "wildcard_import":
            names.add("*")
        elif node.type == "identifier" and (
            text(node) == "globals" or any("import" in each.type for each in ancestors(node))
        ):
            names.add(text(node))
    return names
