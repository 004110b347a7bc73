"""The committed files of one folder of a checkout."""

import posixpath
from functools import cached_property
from pathlib import Path

from fleet.git.checkout import Checkout


class Folder:
    """`path` is relative to the repository's root. The names in `files` are relative to `path`."""

    def __init__(self, checkout: Checkout, path: str = ".") -> None:
        self.checkout, self.path = checkout, posixpath.normpath(path)
        self._prefix = "" if self.path == "." else f"{self.path}/"
        self._texts: dict[str, str | None] = {}

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(map(self.local, filter(self.holds, self.checkout.files())))

    @property
    def location(self) -> Path:
        """Where the folder is on disk."""
        return self.checkout.path / self.path

    def read(self, name: str) -> str | None:
        if name not in self._texts:
            self._texts[name] = self.checkout.read(self.from_root(name))
        return self._texts[name]

    def holds(self, path: str) -> bool:
        """Whether a path from the repository's root lies in this folder."""
        return path.startswith(self._prefix)

    def local(self, path: str) -> str:
        """A path from the repository's root, as seen from this folder."""
        return path.removeprefix(self._prefix)

    def from_root(self, name: str) -> str:
        return posixpath.normpath(self._prefix + name)
