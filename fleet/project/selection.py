"""Which tests a run is limited to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from fleet.domain.baseline import WHOLE_COMMAND
from fleet.domain.paths import is_code


@dataclass(frozen=True)
class Selection:
    """Whole test files, and single tests by their ids. With neither, it is the whole suite."""

    files: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        """Only the whole suite can give the result of the whole command."""
        wanted = sorted(set(names))
        if WHOLE_COMMAND in wanted:
            return cls()
        files = tuple(name for name in wanted if "::" not in name and is_code(name))
        return cls(files, tuple(sorted(set(wanted).difference(files))))

    def __bool__(self) -> bool:
        return bool(self.files or self.tests)

    @property
    def all_files(self) -> list[str] | None:
        """The files, and those that hold the tests. None if some id does not tell its file."""
        holders = {test.partition("::")[0] for test in self.tests}
        return sorted(holders.union(self.files)) if all(map(is_code, holders)) else None
