"""Reads and removes what untrusted code could have written: any file may be a link or a pipe."""

import os
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import BinaryIO

MAX_TEXT_BYTES = 2_000_000
_REMOVERS = 12
_SOON_S = 0.1


def open_regular(folder: Path, relative: Path | str) -> BinaryIO | None:
    """The regular file at `relative`, if neither `folder` nor anything below it is a link."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    opened = []
    try:
        opened.append(os.open(folder, flags))
        for part in Path(relative).parts:
            opened.append(os.open(part, flags, dir_fd=opened[-1]))
        if stat.S_ISREG(os.fstat(opened[-1]).st_mode):
            return os.fdopen(opened.pop(), "rb")
        return None
    except OSError:
        return None
    finally:
        for descriptor in opened:
            os.close(descriptor)


def read_bytes(folder: Path, relative: Path | str, limit: int) -> bytes | None:
    """The first `limit` bytes of a regular file. None if there is no such file."""
    file = open_regular(folder, relative)
    if file is None:
        return None
    with file:
        return file.read(limit)


def read_text(folder: Path, relative: Path | str) -> str | None:
    """A regular file's text, cut at MAX_TEXT_BYTES. None if there is no such file."""
    content = read_bytes(folder, relative, MAX_TEXT_BYTES)
    return None if content is None else content.decode("utf-8-sig", errors="replace")


def remove_tree(path: Path) -> None:
    """Remove `path`, however deep or read-only its contents are. No symlink is followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        for tool in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*tool, path.absolute()], capture_output=True, check=False)


def remove_large_tree(path: Path) -> None:
    """A disk may take milliseconds to free each file, and can free many at once."""
    with ThreadPoolExecutor(_REMOVERS) as pool:
        first = pool.submit(shutil.rmtree, path, ignore_errors=True)
        if wait([first], _SOON_S).not_done:
            for _ in range(_REMOVERS - 1):
                pool.submit(shutil.rmtree, path, ignore_errors=True)
    remove_tree(path)
