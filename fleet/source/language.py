"""What the readers of source need to know about one language."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

import tree_sitter
from tree_sitter import Node

_OPPOSITES = (("==", "!="), ("<", ">="), (">", "<="), ("&&", "||"), ("+", "-"), ("+=", "-="))
OPERATORS = {old: new for pair in _OPPOSITES for old, new in (pair, pair[::-1])}
OPERATORS |= {"*": "+", "/": "*", "%": "*", "*=": "+=", "/=": "*=", "++": "--", "--": "++"}
"""The operators that the languages share, each with its replacement in a mutant."""


class Use(NamedTuple):
    """A file's use of a name from another module. `module` is a path without its suffix."""

    module: str
    name: str
    line: int


class Claim(NamedTuple):
    """An assertion. `exact`: it pins a value or an error, where others only ask for some truth."""

    node: Node
    exact: bool
    operands: Sequence[Node] = ()


class Grammar(ABC):
    """Enough to tell a language's code from its comments, and to find its tests and exports."""

    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def grammar(self, path: str) -> object:
        """The compiled tree-sitter grammar for this file."""

    @abstractmethod
    def test_name(self, node: Node) -> str | None:
        """The name of the test that this node defines, if it defines one."""

    def serves_tests(self, node: Node) -> bool:
        """Whether it belongs to tests that stand among the product's code, as Rust's do."""
        return False

    @abstractmethod
    def exported(self, path: str, root: Node) -> Iterable[str]:
        """The names at a file's top level that it offers to other files."""

    def passes_on(self, root: Node, name: str) -> bool:
        """Whether a file may offer a name that it does not list."""
        return False

    def is_public(self, path: str, root: Node) -> bool:
        """Whether the language lets code outside the project import the file."""
        return True

    def is_library(self, path: str, files: Collection[str]) -> bool:
        """Whether its package can be imported at all, given the repository's files."""
        return True

    def module_of(self, path: str) -> str:
        """The path by which other files import this one."""
        return path.rpartition(".")[0]

    def parse(self, path: str, data: bytes) -> Node:
        return tree_sitter.Parser(tree_sitter.Language(self.grammar(path))).parse(data).root_node


class Exports:
    """What one file offers to other code."""

    def __init__(self, path: str, root: Node, grammar: Grammar) -> None:
        self._path, self._root, self._grammar = path, root, grammar
        self.names = frozenset(grammar.exported(path, root))
        self.module = (type(grammar), grammar.module_of(path))

    def is_public(self, files: Collection[str]) -> bool:
        grammar = self._grammar
        return grammar.is_public(self._path, self._root) and grammar.is_library(self._path, files)

    def offers(self, name: str) -> bool:
        """Whether it exports the name, or may pass it on from another file."""
        root = self._root
        return name in self.names or root.has_error or self._grammar.passes_on(root, name)


class Language(Grammar):
    """Enough to judge its tests and to make mutants, too."""

    functions: ClassVar[frozenset[str]]
    """The types of the nodes that define a function."""

    # Mutants
    operators: ClassVar[Mapping[str, str]]
    """What each operator is replaced with."""
    negation: ClassVar[str] = "!({})"
    empty_statement: ClassVar[str]
    no_value: ClassVar[str | None]
    """What a function can return in place of any value, if the language has such a thing."""
    never_mutated: ClassVar[frozenset[str]]
    """The types of the nodes that do not run, or whose changes no test should have to notice."""
    compile_error: ClassVar[re.Pattern[str]]
    """What a test run prints when the code did not compile."""

    # Tests
    vacuous: ClassVar[re.Pattern[str]]
    """A statement, without its white space, that looks like an assertion and cannot fail."""
    asserts_by_name: ClassVar[bool] = True
    """Whether a call such as `check_equal(…)` can fail a test that hands it nothing but values."""
    runs_namesakes: ClassVar[bool] = False
    """Whether two tests with one name both run."""

    @abstractmethod
    def can_fail_test(self, node: Node) -> bool:
        """Whether the node asserts in a way that is particular to this language."""

    @abstractmethod
    def claims(self, node: Node) -> Iterator[Claim]:
        """The assertions that this very node makes, less those that always hold."""

    @abstractmethod
    def is_muted(self, node: Node) -> bool:
        """Whether it never runs, or its failures are caught and dropped."""

    @abstractmethod
    def cases(self, node: Node) -> int:
        """How many rows the table of a test or a suite has. One, if it has none."""

    def suite_name(self, node: Node) -> str | None:
        """The name of the group of tests that this node defines, if it defines one."""
        return None

    def is_mixin(self, suite: Node) -> bool:
        return False

    def skips(self, node: Node) -> int:
        """How often a test, a suite or a whole file says that it is skipped or may fail."""
        return 0

    def ends_test(self, node: Node) -> bool:
        return node.type == "return_statement" and not node.named_children

    def imports(self, root: Node) -> Iterator[str]:
        """The modules that a file loads, as it writes them. Go's are not read."""
        return iter(())

    def deferred_imports(self, root: Node) -> Iterator[str]:
        """Those that a function needs whenever it runs. Only Python's are read."""
        return iter(())

    def start_up_lines(self, node: Node) -> range:
        """Those of its lines that only start the program, and that no test is expected to run."""
        return range(0)

    def is_module(self, imported: str, module: str) -> bool:
        """Whether a `Use` of `imported` means `module`."""
        return imported == module

    def uses(self, path: str, root: Node) -> Iterator[Use]:
        """What the file takes from other modules. Nothing, where a compiler checks that."""
        return iter(())

    def provides(self, root: Node, name: str) -> bool:
        """Whether other files may be able to import `name` from this one."""
        return True
