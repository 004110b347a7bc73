"""A change as one edit for each file, read from git's objects on demand."""

import difflib
from dataclasses import dataclass
from functools import cached_property

from fleet.domain.paths import is_source
from fleet.git.checkout import Checkout
from fleet.shell.commands import scripts
from fleet.tfactory.gates.tokens import same_code


@dataclass(frozen=True)
class Edit:
    """`old_path` differs from `path` for a moved file. A side that lacks the file is empty.

    `runs_tests`: the brief's test command runs this file, whatever its name.
    """

    checkout: Checkout
    base: str
    status: str
    path: str
    old_path: str
    runs_tests: bool = False

    @cached_property
    def before(self) -> str:
        return "" if self.status == "A" else self.checkout.read(self.old_path, self.base) or ""

    @cached_property
    def after(self) -> str:
        return "" if self.status == "D" else self.checkout.read(self.path) or ""

    @property
    def changes_code(self) -> bool:
        return not same_code(self.path, self.before, self.after)

    @property
    def changes_source(self) -> bool:
        return is_source(self.path) and not self.runs_tests and self.changes_code

    @cached_property
    def added_lines(self) -> frozenset[int]:
        """Lines that are new in more than their indentation."""
        before, after = (
            [line.strip() for line in t.split("\n")] for t in (self.before, self.after)
        )
        blocks = difflib.SequenceMatcher(None, before, after).get_matching_blocks()
        kept = {start + offset for _, start, size in blocks for offset in range(size)}
        return frozenset(index + 1 for index in range(len(after)) if index not in kept)


def edits_since(checkout: Checkout, base: str, test_command: str | None = None) -> list[Edit]:
    runners = scripts(test_command or "")
    edits = []
    for change in checkout.changes(base):
        paths = change.path, change.old_path or change.path
        edits.append(Edit(checkout, base, change.status, *paths, not runners.isdisjoint(paths)))
    return edits
