"""The tests that a file defines: what each one names, and whether it checks anything."""

import glob
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from fleet.source.dropped_values import unjudged, unread_bindings
from fleet.source.file import SourceFile, function_name, owner_of, syntax_of
from fleet.source.nodes import ancestors, callee, field, identifiers, lines, text, walk

# Generous on purpose: a test is accused of asserting nothing only if no call even looks like it.
_ASSERTING = re.compile(
    r"assert|expect|should|must|verif|check|raise|throw|reject|fail|warn|deprecated_call|snapshot"
    r"|fnmatch|regression|simplefilter|equal|(get|find)(All)?By[A-Z]",
    re.IGNORECASE,
)
_ERROR_WORDS = ("raises", "throw", "rejects", "recover", "panics")
_MEMBERS = ("attribute", "member_expression", "selector_expression")
_STATEMENTS = ("expression_statement", "assert_statement")
# There `assert True` marks the good outcome, and another branch fails the test.
_ALTERNATIVES = ("except_clause", "catch_clause", "else_clause")
_PLACEHOLDER = re.compile(r"%[a-z#$]|\$\{.*?\}|\$[\w.#]+")


class Helper(NamedTuple):
    """`owner` is the class, receiver or object that the function belongs to, if any."""

    name: str
    owner: str


@dataclass(frozen=True)
class DefinedTest:
    file: SourceFile
    name: str
    node: Node

    @property
    def label(self) -> str:
        return f"{self.file.path}::{self.name}"

    @cached_property
    def full_name(self) -> str:
        """With its file, and the suites around it."""
        suites = [*filter(None, map(self.file.language.suite_name, ancestors(self.node)))]
        return "::".join((self.file.path, *reversed(suites), self.name))

    @property
    def lines(self) -> range:
        return lines(self.node)

    @property
    def code(self) -> tuple[str, ...]:
        return syntax_of(self.node)

    @cached_property
    def names(self) -> frozenset[str]:
        """The identifiers in it, and in the helpers and fixtures of its file that it uses."""
        return frozenset().union(*map(identifiers, self.with_helpers()))

    @property
    def vacuous(self) -> list[Node]:
        """Its statements that are written as checks and can never fail."""
        reached = walk(self.node, lambda node: node.type in _ALTERNATIVES)
        vacuous = [node for node in reached if _is_vacuous(self.file, node)]
        return vacuous + list(unjudged(self.node, self.file.language))

    @property
    def expects_error(self) -> bool:
        return any(word in name.lower() for name in self.names for word in _ERROR_WORDS)

    @property
    def drops_a_result(self) -> bool:
        """Whether it keeps a value in a variable that it never reads."""
        return bool(unread_bindings(self.node))

    def is_reported_as(self, name: str) -> bool:
        """A runner fills in the `%s`, `$a` and `${a}` of a title."""
        parts = _PLACEHOLDER.split(self.name)
        return fnmatchcase(name, "*".join(map(glob.escape, parts)))

    def asserts(self, subjects: Collection[str]) -> bool:
        """`subjects` are the functions under test, whose names may look like assertions."""
        return any(_asserts(self.file, node, subjects) for node in self._with_those_it_calls)

    def may_call(self, helper: Helper) -> bool:
        return _may_call(self._with_those_it_calls, helper)

    @cached_property
    def _with_those_it_calls(self) -> list[Node]:
        own, *others = self.with_helpers()
        reached = [own]
        while called := [node for node in others if _may_call(reached, _helper(node))]:
            reached += called
            others = [node for node in others if node not in called]
        return reached

    def with_helpers(self) -> list[Node]:
        """Its own node, and those of the functions in its file that it can see, and uses."""
        around, kinds = {*ancestors(self.node)}, self.file.language.functions
        helpers, reached, seen = self.file.named_functions, [self.node], set[str]()
        for node in reached:
            names = {name for name in identifiers(node) if name in helpers} - seen
            seen |= names
            for helper in map(helpers.__getitem__, sorted(names)):
                outer = [*ancestors(helper)]
                is_visible = around.issuperset(each for each in outer if each.type in kinds)
                reached += [helper] if is_visible and self.node not in (helper, *outer) else []
        return reached


def defined_tests(file: SourceFile) -> Iterator[DefinedTest]:
    """Tests that are nested in another count as part of it."""
    end = 0
    for node in walk(file.root):
        if node.start_byte >= end and (name := file.language.test_name(node)):
            end = node.end_byte
            yield DefinedTest(file, name, node)


def asserting_helpers(file: SourceFile) -> set[Helper]:
    """The functions of a file of tests or test helpers that can fail the test that calls them."""
    helpers = (DefinedTest(file, each.name, each.node) for each in file.functions)
    others = (each for each in helpers if not file.language.test_name(each.node))
    return {_helper(each.node) for each in others if each.asserts(())}


def _may_call(callers: list[Node], helper: Helper) -> bool:
    """A method's name is not enough, since the code under test may have one of that name.

    They must name its owner too, or take it from `self`, `this`, a fixture or another parameter.
    """
    names = frozenset().union(*map(identifiers, callers))
    if helper.name not in names or not helper.owner or helper.owner in names:
        return helper.name in names
    nodes = [node for root in callers for node in walk(root)]
    lists = (field(node, part) for node in nodes for part in ("parameters", "receiver"))
    given = {"this", "super"}.union(*map(identifiers, filter(None, lists)))
    members = (re.findall(r"\w+", text(node)) for node in nodes if node.type in _MEMBERS)
    return any(words[0] in given and words[-1] == helper.name for words in members if words)


def _helper(function: Node) -> Helper:
    """What a module exports as one object, its users may take apart."""
    around = function.parent
    around = around.parent if around and around.type == "pair" else around
    if around and around.type == "object" and around.parent:
        return Helper(function_name(function), text(field(around.parent, "name")))
    is_inner = any(each.type == "function_definition" for each in ancestors(function))
    return Helper(function_name(function), "" if is_inner else owner_of(function))


def _asserts(file: SourceFile, root: Node, subjects: Collection[str]) -> bool:
    dropped = set(unjudged(root, file.language))
    for node in walk(root, lambda each: each in dropped or _is_vacuous(file, each)):
        called = [word for word in re.findall(r"\w+", callee(node)) if word not in subjects]
        is_named = file.language.asserts_by_name and any(map(_ASSERTING.search, called))
        if is_named or file.language.can_fail_test(node):
            return True
    return False


def _is_vacuous(file: SourceFile, node: Node) -> bool:
    pattern = file.language.vacuous
    return node.type in _STATEMENTS and pattern.fullmatch("".join(text(node).split())) is not None
