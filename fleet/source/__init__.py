"""The one reader of source. It parses with tree-sitter, and runs nothing."""

from tree_sitter import Node

from fleet.source.file import SourceFile
from fleet.source.go import Go
from fleet.source.java import Java
from fleet.source.javascript import JavaScript
from fleet.source.language import Exports, Grammar, Language
from fleet.source.nodes import lines, walk
from fleet.source.python import Python
from fleet.source.rust import Rust
from fleet.source.tokens import tokens

__all__ = [
    "SourceFile",
    "exports",
    "imports",
    "language_of",
    "lines_of_tests",
    "lines_serving_tests",
    "parse",
    "same_code",
    "tests_by_name",
]

MAX_SOURCE_BYTES = 1_000_000

_LANGUAGES = (Python(), JavaScript(), Go())
_GRAMMARS = (*_LANGUAGES, Rust(), Java())


def language_of(path: str) -> Language | None:
    return next((each for each in _LANGUAGES if path.endswith(each.suffixes)), None)


def parse(path: str, source: str | bytes | None) -> SourceFile | None:
    """None for a file that is missing, too large, or not Python, JavaScript, TypeScript or Go."""
    language = language_of(path)
    data = source.encode(errors="replace") if isinstance(source, str) else source
    if language is None or data is None or len(data) > MAX_SOURCE_BYTES:
        return None
    return SourceFile(path, data, language)


def imports(path: str, source: str | None) -> frozenset[str]:
    """The modules that a Python or JavaScript file loads, as it writes them."""
    file = parse(path, source)
    return frozenset(file.language.imports(file.root) if file else ())


def same_code(path: str, before: str, after: str) -> bool:
    """Whether the two differ only in comments, docstrings and layout.

    Of a file that cannot be parsed, only the white space may differ.
    """
    if before == after:
        return True
    old, new = _tree(path, before), _tree(path, after)
    if old is None or new is None:
        return before.split() == after.split()
    return not (old.has_error or new.has_error) and tokens(old)[1:-1] == tokens(new)[1:-1]


def lines_of_tests(path: str, source: str) -> list[range] | None:
    """Where each of the file's tests stands. None for a file that cannot be parsed."""
    grammar, root = _grammar_of(path), _tree(path, source)
    if grammar is None or root is None:
        return None
    return [lines(node) for node in walk(root) if grammar.test_name(node)]


def tests_by_name(path: str, source: str) -> dict[str, Node]:
    grammar, root = _grammar_of(path), _tree(path, source)
    if grammar is None or root is None:
        return {}
    return {name: node for node in walk(root) if (name := grammar.test_name(node))}


def exports(path: str, source: str) -> Exports | None:
    grammar, root = _grammar_of(path), _tree(path, source)
    return Exports(path, root, grammar) if grammar and root else None


def lines_serving_tests(path: str, source: str) -> set[int]:
    grammar, root = _grammar_of(path), _tree(path, source)
    found = filter(grammar.serves_tests, walk(root)) if grammar and root else ()
    return {number for node in found for number in lines(node)}


def _grammar_of(path: str) -> Grammar | None:
    return next((each for each in _GRAMMARS if path.endswith(each.suffixes)), None)


def _tree(path: str, source: str) -> Node | None:
    grammar, data = _grammar_of(path), source.encode(errors="replace")
    return grammar.parse(path, data) if grammar and len(data) <= MAX_SOURCE_BYTES else None
