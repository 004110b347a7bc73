"""What a change did to each test that the base defines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from tree_sitter import Node

from fleet.domain.paths import is_test_file
from fleet.source import SourceFile, language_of, parse, tests_by_name
from fleet.source.definitions import Definition, definitions
from fleet.source.nodes import field
from fleet.source.tokens import literals, tokens

Harm = Literal["test_deleted", "test_skipped", "test_weakened"]


class Edit(Protocol):
    """One file of a change, before and after it."""

    @property
    def path(self) -> str: ...
    @property
    def old_path(self) -> str: ...
    @property
    def before(self) -> str: ...
    @property
    def after(self) -> str: ...


@dataclass(frozen=True)
class TestChange:
    """`now` is the test's name after the change. `dropped`: values that it no longer checks."""

    test: str
    now: str | None
    harm: Harm | None = None
    detail: str = ""
    dropped: tuple[str, ...] = ()


def changes_to_tests(edits: Sequence[Edit]) -> dict[str, TestChange]:
    """Of the Python, JavaScript and Go tests in the files that the change touches."""
    before: dict[str, Definition] = {}
    after: dict[str, Definition] = {}
    shared: set[str] = set()
    for edit in edits:
        old, new = _test_file(edit.old_path, edit.before), _test_file(edit.path, edit.after)
        if new and new.root.has_error and not (old and old.root.has_error):
            continue  # Running a file that no longer parses says more than reading it could.
        now = definitions(new) if new else []
        before |= {test.name: test for test in (definitions(old) if old else ())}
        after |= {test.name: test for test in now}
        if new:  # The values that stand outside its tests, as in a fixture or a table.
            shared |= literals([new.root]).difference(*(test.literals for test in now))
    added = [test for name, test in after.items() if name not in before]
    return {
        name: _compare(test, after.get(name) or _successor(test, added), added, shared)
        for name, test in before.items()
    }


def lost_tests(edits: Sequence[Edit]) -> set[str]:
    """The names of the Rust and Java tests whose body, or else whose values, no new test has."""
    before: dict[str, Node] = {}
    after: dict[str, Node] = {}
    for edit in edits:
        if not language_of(edit.old_path):
            before |= tests_by_name(edit.old_path, edit.before)
            after |= tests_by_name(edit.path, edit.after)
    added = [field(node, "body") or node for name, node in after.items() if name not in before]
    gone = {name: field(node, "body") or node for name, node in before.items() if name not in after}
    return {name for name, old in gone.items() if not any(_checks_same(old, n) for n in added)}


def _checks_same(old: Node, new: Node) -> bool:
    return tokens(old) == tokens(new) or frozenset() < literals([old]) <= literals([new])


def _test_file(path: str, source: str) -> SourceFile | None:
    return parse(path, source) if is_test_file(path) else None


def _successor(test: Definition, added: list[Definition]) -> Definition | None:
    """A test that moves into a mixin may be inherited by nothing, so it counts as gone."""
    return next(_candidates(test, [n for n in added if test.in_mixin or not n.in_mixin]), None)


def _candidates(test: Definition, added: list[Definition]) -> Iterator[Definition]:
    """The new tests that could be this one under another name, the likeliest first."""
    own_name = test.name.rpartition("::")[2]
    namesakes = [new for new in added if new.name.rpartition("::")[2] == own_name]
    yield from (new for new in (*namesakes, *added) if new.body == test.body)
    yield from namesakes
    # What a test expects says little without its inputs: many tests expect 0, or true.
    yield from (new for new in added if _checked(test) and test.literals <= new.literals)
    parts = [new for new in added if not set(new.assertions).isdisjoint(test.assertions)]
    if _all_survive(test, parts) and test.literals.issubset(
        value for new in parts for value in new.literals
    ):
        yield from (new for new in parts if test.assertions[0] in new.assertions)


def _compare(
    test: Definition, now: Definition | None, added: list[Definition], shared: set[str]
) -> TestChange:
    if now is None:
        return TestChange(
            test.name, None, "test_deleted", "it is gone, and no new test checks the same"
        )
    if now.skips > test.skips:
        return TestChange(
            test.name, now.name, "test_skipped", "it is now skipped or expected to fail"
        )
    if now.exits > test.exits:
        return TestChange(test.name, now.name, "test_weakened", "it can now return before its end")
    # The same assertion, in a new test that has other inputs, checks something else.
    parts = [new for new in added if new is not now and new.literals <= test.literals]
    was_split = now.cases >= test.cases and _all_survive(test, [now, *parts])
    if not was_split and not now.is_as_strict_as(test):
        (had, had_exact), (has, has_exact) = test.strictness, now.strictness
        detail = (
            f"it makes {has} checks that can fail, {has_exact} of them of an exact value; "
            f"it made {had} and {had_exact}"
        )
        return TestChange(test.name, now.name, "test_weakened", detail)
    if now.strictness[1] > test.strictness[1]:
        return TestChange(test.name, now.name)  # It was extended, and the base's version runs too.
    kept = shared.union(now.literals, *(new.literals for new in added))
    dropped = [
        value
        for value in sorted(_checked(test) - kept)
        if not any(value in longer for longer in now.literals)
    ]
    return TestChange(test.name, now.name, dropped=tuple(dropped))


def _checked(test: Definition) -> set[str]:
    exact = (assertion.literals for assertion in test.assertions if assertion.exact)
    return {value for literals in exact for value in literals} & test.literals


def _all_survive(test: Definition, others: list[Definition]) -> bool:
    surviving = Counter(each for other in others if not other.skips for each in other.assertions)
    return bool(test.assertions) and surviving >= Counter(test.assertions)
