"""Reads files that untrusted code could have written: any of them may be a link, a pipe or huge."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

MAX_TEXT_BYTES = 2_000_000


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
