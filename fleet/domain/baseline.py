"""The results of the project's own tests on the base commit, before any change."""

from typing import Literal

from pydantic import Field

from fleet.domain.document import Stored

TestStatus = Literal["passed", "failed", "skipped", "unfinished"]

WHOLE_COMMAND = "(the test command)"
"""The name of a pseudo-test that carries the test command's exit status."""


class Baseline(Stored, stored_as="Baseline"):
    """Tests are named `file::suite::name` where the runner tells the file."""

    commit: str
    toolchain: str = "none"
    command: str | None = None
    results: dict[str, TestStatus] = Field(default_factory=dict, description="Of the first run.")
    red: tuple[str, ...] = Field((), description="Failed in every run.")
    flaky: tuple[str, ...] = Field((), description="Failed in some runs.")
    notes: tuple[str, ...] = ()

    @property
    def unreliable(self) -> frozenset[str]:
        return frozenset((*self.red, *self.flaky))

    @property
    def green(self) -> frozenset[str]:
        passed = frozenset(test for test, status in self.results.items() if status == "passed")
        return passed - self.unreliable
