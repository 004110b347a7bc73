"""A test as its source defines it."""

from dataclasses import dataclass
from typing import NamedTuple


class Assertion(NamedTuple):
    """`exact`: it pins a value or an error, where others only ask for some truth."""

    text: str
    exact: bool
    literals: frozenset[str]


@dataclass(frozen=True)
class Definition:
    """`assertions` are those that can fail; `cases` is how many inputs it is run with."""

    name: str
    body: str
    assertions: tuple[Assertion, ...]
    literals: frozenset[str]
    cases: int = 1
    skips: int = 0
    exits: int = 0
    in_mixin: bool = False
    """Its class is no test class, so it runs only where one inherits it."""

    @property
    def strength(self) -> tuple[int, int]:
        exact = sum(assertion.exact for assertion in self.assertions)
        return len(self.assertions) * self.cases, exact * self.cases

    def is_as_strong_as(self, other: "Definition") -> bool:
        return all(mine >= its for mine, its in zip(self.strength, other.strength, strict=True))
