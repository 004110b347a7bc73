"""The functions and tests that a change adds or edits, read from its source."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from fleet.domain.baseline import first_part, without_parameters
from fleet.domain.paths import belongs_to_tests, is_test_file
from fleet.git.change.model import Change, Edit
from fleet.onboarding.dependencies import dependencies_in
from fleet.source import SourceFile, language_of, parse
from fleet.source.assertions import DefinedTest, defined_tests
from fleet.source.changed_tests import TestChange, changes_to_tests
from fleet.source.file import Function, syntax_of
from fleet.source.nodes import lines, text
from fleet.tfactory.judge import is_runner_configuration

# Run by a browser, a server or a deployment, and not by unit tests.
_OUT_OF_REACH = re.compile(
    r"(^|/)(static|public|assets|migrations|alembic)/|(^|/)(__main__|wsgi|asgi|manage)\.py$"
)


class ChangedFunction(NamedTuple):
    """`before` is None for a new function, and `after` for a removed one."""

    path: str
    before: Function | None
    after: Function | None

    @property
    def function(self) -> Function:
        either = self.after or self.before
        assert either
        return either


class ChangedDependencies(NamedTuple):
    """`dropped` have left a section of the manifest, perhaps for another."""

    added: set[str]
    dropped: set[str]


class ChangedCode:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.test_edits = [edit for edit in change.edits if edit.is_of_tests]
        self.other_edits = [edit for edit in change.edits if not edit.is_of_tests]
        self._tests_by_file: dict[str, list[DefinedTest]] = {}

    @property
    def test_paths(self) -> list[str]:
        return sorted({path for edit in self.test_edits for path in (edit.path, edit.old_path)})

    @property
    def paths_beside_tests(self) -> list[str]:
        """What the change edits, apart from its tests and their runner's settings."""
        edits = (edit for edit in self.other_edits if not is_runner_configuration(edit.path))
        return sorted({path for edit in edits for path in (edit.path, edit.old_path)})

    @cached_property
    def test_changes(self) -> dict[str, TestChange]:
        """What became of each test that the base defines in a file that changed."""
        return changes_to_tests(self.change.edits)

    @cached_property
    def testable_edits(self) -> list[Edit]:
        """The source edits that unit tests can be asked to run."""
        return [e for e in self.source_edits if e.new and not _OUT_OF_REACH.search(e.path)]

    def to_cover(self, measures: Callable[[str], bool]) -> list[Edit]:
        """Those whose coverage is both wanted and measured."""
        policy = self.change.policy
        is_wanted = policy.gates.min_diff_coverage > 0 and not policy.refactor
        return [edit for edit in self.testable_edits if is_wanted and measures(edit.path)]

    @cached_property
    def source_edits(self) -> list[Edit]:
        return [edit for edit in self.other_edits if edit.changes_source]

    def new_lines(self, edit: Edit) -> frozenset[int]:
        """Its added lines, less those of functions that only have another place in the file."""
        before = _written(edit.old_path, edit.before).keys()
        kept = (at for each, at in _written(edit.path, edit.after).items() if each in before)
        return edit.added_lines.difference(*kept)

    @cached_property
    def changes_only_types(self) -> bool:
        """Whether every edit to the source leaves the code that runs as it was."""
        pairs = ((parse(e.old_path, e.before), parse(e.path, e.after)) for e in self.source_edits)
        return all(old and new and syntax_of(old.root) == syntax_of(new.root) for old, new in pairs)

    @cached_property
    def dependencies(self) -> dict[str, ChangedDependencies]:
        """By manifest."""
        changed = {}
        for edit in self.other_edits:
            if after := dependencies_in(edit.path, edit.after):
                before = dependencies_in(edit.old_path, edit.before)
                added = set[str]().union(*after.values()).difference(*before.values())
                dropped = (names - after.get(place, set()) for place, names in before.items())
                changed[edit.path] = ChangedDependencies(added, set[str]().union(*dropped))
        return changed

    @cached_property
    def functions(self) -> list[ChangedFunction]:
        changed = []
        for edit in self.source_edits:
            before = _functions(parse(edit.old_path, edit.before))
            after = _functions(parse(edit.path, edit.after))
            kept = {(each.label, each.code) for each in before}
            earlier = {each.label: each for each in before}
            changed += [
                ChangedFunction(edit.path, earlier.get(each.label), each)
                for each in after
                if (each.label, each.code) not in kept
            ]
            gone = earlier.keys() - {each.label for each in after}
            changed += [ChangedFunction(edit.path, earlier[label], None) for label in sorted(gone)]
        return changed

    @cached_property
    def tests(self) -> list[DefinedTest]:
        """Those whose source is new. A test that only moved to another file is not."""
        edits = [edit for edit in self.test_edits if is_test_file(edit.path)]
        known = {test.code for edit in edits for test in _tests(parse(edit.old_path, edit.before))}
        return [test for e in edits for test in self.tests_in(e.path) if test.code not in known]

    def ids_of(self, tests: Iterable[DefinedTest], among: Iterable[str]) -> list[str]:
        """The ids under which a run reported these tests."""
        named: dict[str, list[DefinedTest]] = {}
        for test in tests:
            named.setdefault(test.name, []).append(test)
        return [
            test_id
            for test_id in among
            if any(
                file_of(test_id) in (None, test.file.path) and not self._is_anothers(test_id, test)
                for test in named.get(_own_name(test_id), ())
            )
        ]

    def tests_missing_from(self, ids: Iterable[str]) -> list[DefinedTest]:
        """The change's tests that none of these ids names. One may be inherited in any file."""
        named: dict[str, set[str]] = {}
        for test_id in ids:
            named.setdefault(_own_name(test_id), set()).add(without_parameters(test_id))

        def has_result(test: DefinedTest) -> bool:
            names = chain([test.name], filter(test.is_reported_as, named))
            return not all(
                self._is_anothers(each, test) for n in names for each in named.get(n, ())
            )

        return [test for test in self.tests if not has_result(test)]

    def _is_anothers(self, test_id: str, test: DefinedTest) -> bool:
        """Whether the id names exactly a namesake, in another suite or another file."""
        path, exact = file_of(test_id), without_parameters(test_id)
        if path is None or exact == test.full_name:
            return False
        return any(each.full_name == exact for each in self.tests_in(path))

    def on_base(self, test: DefinedTest) -> DefinedTest | None:
        """The base's version of a test that the change edits."""
        edit = next(each for each in self.test_edits if each.path == test.file.path)
        before = _tests(parse(edit.path, edit.before))
        others = {each.full_name for each in self.tests_in(edit.path)} - {test.full_name}
        named = (each for each in before if each.name == test.name)
        return next((each for each in named if each.full_name not in others), None)

    def moved_here(self, test: DefinedTest) -> DefinedTest | None:
        """The base's test of this name in another file, which no longer has it."""
        for edit in self.test_edits:
            if edit.old and all(each.name != test.name for each in self.tests_in(edit.path)):
                before = _tests(parse(edit.old_path, edit.before))
                if found := next((each for each in before if each.name == test.name), None):
                    return found
        return None

    def heirs_of(self, old: SourceFile) -> list[SourceFile]:
        """The changed files that now make up its module. A file may have become a package."""
        language = old.language
        return [
            file
            for edit in self.other_edits
            if edit.new and language_of(edit.path) is language
            if language.module_of(edit.path) == language.module_of(old.path)
            if (file := self.at_head(edit.path))
        ]

    def at_head(self, path: str) -> SourceFile | None:
        return parse(path, self.change.checkout.read(path, self.change.head))

    def tests_in(self, path: str) -> list[DefinedTest]:
        if path not in self._tests_by_file:
            self._tests_by_file[path] = _tests(self.at_head(path))
        return self._tests_by_file[path]

    def files_naming(self, words: Iterable[str], *, tests_only: bool = False) -> list[str]:
        """The readable source files at the head whose text holds any of the words."""
        checkout, head, words = self.change.checkout, self.change.head, set(words)
        paths = [path for path in checkout.files(head) if language_of(path)] if words else []
        paths = [path for path in paths if belongs_to_tests(path) or not tests_only]
        checkout.preload(paths, head)
        texts = ((path, checkout.read(path, head) or "") for path in paths)
        return [path for path, text in texts if any(word in text for word in words)]


def file_of(test_id: str) -> str | None:
    """The file in a test's id, where its runner names one."""
    first = first_part(test_id)
    return first if language_of(first) else None


def _own_name(test_id: str) -> str:
    """Without its file, its suites, pytest's parameters and Go's subtests."""
    if ".py::" in test_id:
        return test_id.partition("[")[0].rpartition("::")[2]
    name = test_id.rpartition("::")[2]
    return name if file_of(test_id) else name.partition("/")[0]


def _functions(file: SourceFile | None) -> list[Function]:
    return file.functions if file else []


def _written(path: str, source: str) -> dict[tuple[str, ...], range]:
    """The lines of each function that alone has its name, by that and its definition's text."""
    functions = _functions(parse(path, source))
    labels = Counter(each.label for each in functions)
    return {
        (each.label, text(each.definition)): lines(each.node)
        for each in functions
        if each.name and labels[each.label] == 1
    }


def _tests(file: SourceFile | None) -> list[DefinedTest]:
    return list(defined_tests(file)) if file else []
