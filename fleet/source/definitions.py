"""How strict each test of a file is, in terms that can be compared before and after a change."""

import math
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from tree_sitter import Node

from fleet.source.assertions import DefinedTest, defined_tests
from fleet.source.file import SourceFile, function_name
from fleet.source.language import Language
from fleet.source.nodes import ancestors, callee, field, text, walk
from fleet.source.tokens import Token, literals, tokens

MAX_HELPER_DEPTH = 4


class Assertion(NamedTuple):
    code: tuple[Token, ...]
    exact: bool
    literals: frozenset[str]


@dataclass(frozen=True)
class Definition:
    """`assertions` are those that can fail; `cases` is how many inputs it is run with."""

    name: str
    body: tuple[Token, ...]
    assertions: tuple[Assertion, ...]
    literals: frozenset[str]
    cases: int
    skips: int
    exits: int
    in_mixin: bool
    """Its class is no test class, so it runs only where one inherits it."""

    @property
    def strictness(self) -> tuple[int, int]:
        exact = sum(assertion.exact for assertion in self.assertions)
        return len(self.assertions) * self.cases, exact * self.cases

    def is_as_strict_as(self, other: "Definition") -> bool:
        return all(mine >= its for mine, its in zip(self.strictness, other.strictness, strict=True))


def definitions(file: SourceFile) -> list[Definition]:
    """Tests that share a name count as one if all of them run. Otherwise the last one counts."""
    found: dict[str, Definition] = {}
    skips: dict[Node, int] = {}
    for test in (_definition(each, skips) for each in defined_tests(file)):
        if (first := found.get(test.name)) and file.language.runs_namesakes:
            found[test.name] = replace(
                test,
                body=first.body + test.body,
                assertions=first.assertions + test.assertions,
                literals=first.literals | test.literals,
                skips=first.skips + test.skips,
                exits=first.exits + test.exits,
            )
        else:
            found[test.name] = test
    # A fake's `test_connection` is no test: its class asserts nothing.
    asserting = {_suite(test) for test in found.values() if test.assertions}
    return [test for test in found.values() if not test.in_mixin or _suite(test) in asserting]


def _suite(test: Definition) -> str:
    return test.name.rpartition("::")[0]


def _definition(test: DefinedTest, skips: dict[Node, int]) -> Definition:
    """`skips` keeps the count of each suite, which all of its tests share."""
    file, node, language = test.file, test.node, test.file.language
    suites = list(filter(language.suite_name, ancestors(node)))
    around = [node, *suites, file.root]
    skips |= {each: language.skips(each) for each in around if each not in skips}
    body = field(field(node, "definition") or node, "body", "arguments") or node
    inner = ((function_name(each), each) for each in walk(body) if each.type in language.functions)
    helpers = ChainMap({name: each for name, each in inner if name}, file.named_functions)
    own_cases = max(map(language.cases, test.with_helpers()))
    return Definition(
        name=test.full_name,
        body=tuple(each for each in tokens(body) if each != Token("text", test.name)),
        assertions=tuple(_assertions(language, body, helpers, frozenset({node}))),
        literals=literals([node]) - {test.name},
        cases=own_cases * math.prod(map(language.cases, suites)),
        skips=sum(skips[each] for each in around),
        exits=sum(map(language.ends_test, walk(body))),
        in_mixin=any(map(language.is_mixin, suites)),
    )


def _assertions(
    language: Language, root: Node, helpers: Mapping[str, Node], entered: frozenset[Node]
) -> Iterator[Assertion]:
    """Those that are reached and whose failure is not caught. A helper's count at each call."""
    called = {helper for node in walk(root) if (helper := _helper(node, helpers))}
    pending = [root]
    while pending:
        if (node := pending.pop()) in called or language.is_muted(node):
            continue
        claims = list(language.claims(node))
        helper = _helper(node, helpers)
        if helper and not (claims and "." in callee(node).removeprefix("self.")):
            if helper not in entered and len(entered) < MAX_HELPER_DEPTH:
                body = field(helper, "body") or helper
                yield from _assertions(language, body, helpers, entered | {helper})
        else:
            yield from (Assertion(tokens(c.node), c.exact, literals(c.operands)) for c in claims)
        parts = node.named_children
        ends = (at for at, part in enumerate(parts, 1) if part.type == "return_statement")
        pending += reversed(parts[: next(ends, None)] if node.type != "if_statement" else parts)


def _helper(node: Node, helpers: Mapping[str, Node]) -> Node | None:
    """The function of the file that the node calls, or hands on to be called. Not a fixture."""
    if node.type != "identifier":
        return helpers.get(callee(node).rpartition(".")[2])
    helper = helpers.get(text(node))
    if not (helper and helper.parent and node.parent):
        return None
    is_argument = node.parent.type in ("arguments", "argument_list")
    return helper if is_argument and helper.parent.type != "decorated_definition" else None
