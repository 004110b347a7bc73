"""Notices what was written to some folders since a known moment."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

Mark = tuple[int, ...]


class WriteDetector:
    """A file is known by its inode's change time, which no program can set back.

    Git's own files are no code, and change whenever git looks at them, so they are left out.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._marks: dict[str, Mark] = {}
        self._marks = dict(self._scan(everything=True))

    def altered(self) -> list[Path]:
        """What was there, and is now different or gone."""
        return self._differences(dict(self._scan(everything=False)))

    def added(self) -> list[Path]:
        """What is new. A new folder stands for all that it holds."""
        return [Path(path) for path, _ in self._scan(everything=False) if path not in self._marks]

    def undo_additions(self, spare: Callable[[str], bool] = lambda _: False) -> list[Path]:
        """Remove whatever is new. Returns what is altered or gone, which it cannot put back."""
        found = dict(self._scan(everything=False))
        for path, mark in found.items():
            if path not in self._marks and not spare(path) and not _remove(path, mark):
                return [Path(path)]
        return self._differences(found)

    def accept_changes(self) -> None:
        """Take the known files as they are now. What was added stays an addition."""
        known = self._marks
        self._marks = {path: mark for path, mark in self._scan(everything=True) if path in known}

    def _differences(self, found: dict[str, Mark]) -> list[Path]:
        return [Path(path) for path, mark in self._marks.items() if found.get(path) != mark]

    def _scan(self, *, everything: bool) -> Iterator[tuple[str, Mark]]:
        pending = [str(folder) for folder in self._folders]
        while pending:
            try:
                with os.scandir(pending.pop()) as listing:
                    entries = [
                        (entry.path, _mark(entry)) for entry in listing if entry.name != ".git"
                    ]
            except OSError:
                continue
            for path, mark in entries:
                yield path, mark
                if stat.S_ISDIR(mark[0]) and (everything or self._marks.get(path) == mark):
                    pending.append(path)


def _mark(entry: os.DirEntry[str]) -> Mark:
    seen = entry.stat(follow_symlinks=False)
    if stat.S_ISDIR(seen.st_mode):
        return (seen.st_mode,)
    return (seen.st_mode, seen.st_ino, seen.st_size, seen.st_ctime_ns)


def _remove(path: str, mark: Mark) -> bool:
    try:
        if stat.S_ISDIR(mark[0]):
            shutil.rmtree(path)
        else:
            Path(path).unlink()
    except OSError:
        return False
    return True
