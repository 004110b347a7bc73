"""A copy of what an install built in the checkout, since test scripts often build it again."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

MAX_FILES = 1000
MAX_BYTES = 20 * 1024**2


class BuildOutput:
    """Of the files and folders `added`, it copies the small ones to `store`.

    Installed packages are seldom small. Whoever alters what has no copy causes a new install.
    """

    def __init__(self, added: Iterable[Path], store: Path) -> None:
        self._copies: dict[Path, Path] = {}
        for path in added:
            with suppress(OSError):  # An install can leave what nobody may read.
                self._keep(list(islice(_regular_files(path), MAX_FILES + 1)), store)

    def _keep(self, files: Sequence[Path], store: Path) -> None:
        if len(files) <= MAX_FILES and sum(each.stat().st_size for each in files) <= MAX_BYTES:
            for file in files:
                self._copies[file] = Path(shutil.copy2(file, store / str(len(self._copies))))

    def put_back(self, paths: Sequence[Path]) -> bool:
        """False unless all are as the install left them.

        A folder has no copy, so nothing is written below one that became a link.
        """
        if not all(path in self._copies for path in paths):
            return False
        try:
            for path in paths:
                path.unlink(missing_ok=True)
                shutil.copy2(self._copies[path], path)
        except OSError:
            return False
        return True


def _regular_files(path: Path) -> Iterator[Path]:
    pending = [path]
    while pending:
        if (found := pending.pop()).is_symlink():
            continue
        if found.is_dir():
            pending += found.iterdir()
        elif found.is_file():
            yield found
